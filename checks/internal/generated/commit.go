package generated

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rewrites reports whether a build file names this file as one that the build
// writes, even over a tracked one. Nearly all are version files.
func (p Project) Rewrites(name string) bool {
	return slices.ContainsFunc(p.Declared, func(d Declared) bool {
		return slices.ContainsFunc(d.written, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	})
}

// Guesses reports whether a build script names this file, which it may only read.
func (p Project) Guesses(name string) bool {
	return slices.ContainsFunc(p.Declared, func(d Declared) bool {
		return slices.ContainsFunc(d.guessed, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	})
}

// IsVersionModule reports whether a module's name says that it holds the version.
func IsVersionModule(name string) bool {
	return strings.Trim(strings.TrimSuffix(path.Base(name), ".py"), "_") == "version" && path.Ext(name) == ".py"
}

var compiled = regexp.MustCompile(`\.(?:so(?:\.[\d.]+)?|pyd|dll|dylib|a|lib|exe|pdb|wasm|pc)$|(?:^|/)(?:lib|lib64|share)/cmake/.*\.cmake$`)

// IsCompiled reports whether a name is that of a compiler's output, or of what
// CMake and Meson install to describe it.
func IsCompiled(name string) bool { return compiled.MatchString(name) }
