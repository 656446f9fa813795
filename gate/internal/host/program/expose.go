package program

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/internal/fsx"
)

// add exposes a host program with what it needs, and returns the path by which
// to start it.
func (r *resolver) add(ctx context.Context, path string, depth int) (string, error) {
	const maxScripts = 4 // as the kernel allows
	if depth > maxScripts {
		return "", fmt.Errorf("%s: too many scripts name each other in their #! lines", path)
	}
	interpreter := interpreterOf(path)
	isPython := interpreter == "" && kindOf(path) == python
	if depth == 0 && !isSystemPath(path) {
		path = filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
		if target := realPath(path); isPython && !isVenv(path) && filepath.Dir(target) != filepath.Dir(path) {
			// The link's own folder has no python3 or pip.
			r.addFile(path)
			hops := linkChain(path)
			path = hops[len(hops)-1]
			if i := slices.IndexFunc(hops, isVenv); i >= 0 {
				path = hops[i]
			}
		}
	}
	r.addFile(path)
	if interpreter != "" {
		if err := r.addInterpreter(ctx, interpreter, depth); err != nil {
			return "", fmt.Errorf("the interpreter of %s: %w", path, err)
		}
	}
	if isPython {
		r.addPython(path)
	} else if prefix := prefixOf(realPath(path)); exists(prefix, "conda-meta") ||
		kindOf(path) == node && (exists(prefix, "include", "node") || exists(prefix, "lib", "node_modules")) {
		r.addInstallation(path)
	}
	if dir := filepath.Dir(path); !slices.Contains(system.StandardPath(), dir) && !slices.Contains(r.program.Bin, dir) {
		r.program.Bin = append(r.program.Bin, dir)
	}
	return path, nil
}

func (r *resolver) addInterpreter(ctx context.Context, name string, depth int) error {
	var err error
	if filepath.IsAbs(name) {
		err = r.checkRunnable(name)
	} else {
		name, err = r.lookup(ctx, filepath.Base(name), true)
	}
	if err == nil {
		_, err = r.add(ctx, name, depth+1)
	}
	return err
}

func isVenv(path string) bool { return exists(prefixOf(path), "pyvenv.cfg") }

func (r *resolver) addPython(path string) {
	r.hasPython = true
	if isVenv(path) {
		r.addPrefix(prefixOf(path))
		path = basePython(path)
		r.addFile(path)
	}
	prefix := prefixOf(realPath(path))
	if isSystemPath(prefix) && filepath.Dir(prefix) == "/" || len(libraries(prefix)) == 0 {
		return
	}
	r.addInstallation(path)
	if lib := filepath.Join(prefix, "lib"); r.program.Env == nil && needsLibraryPath(realPath(path), lib) {
		r.program.Env = map[string]string{"LD_LIBRARY_PATH": lib}
	}
}

// basePython returns the interpreter that a venv was made from. A venv made
// with --copies has no link to it.
func basePython(path string) string {
	if !isVenv(realPath(path)) {
		return path
	}
	for line := range strings.Lines(readHead(filepath.Join(prefixOf(path), "pyvenv.cfg"))) {
		key, home, _ := strings.Cut(line, "=")
		if home = strings.TrimSpace(home); strings.TrimSpace(key) != "home" || !filepath.IsAbs(home) {
			continue
		}
		for _, name := range append(libraries(prefixOf(path)), "python3", "python") {
			if base := filepath.Join(home, filepath.Base(name)); readHead(base) != "" {
				return base
			}
		}
	}
	return path
}

// libraries lists a prefix's folders of Python modules.
func libraries(prefix string) []string {
	const pattern = "py*[0-9].[0-9]*" // python3.12, pypy3.10
	return append(globDir(filepath.Join(prefix, "lib"), pattern), globDir(filepath.Join(prefix, "lib64"), pattern)...)
}

// addInstallation exposes the prefix of a program, under each name by which
// the program's links reach it.
func (r *resolver) addInstallation(path string) {
	prefix := prefixOf(realPath(path))
	for _, hop := range linkChain(path) {
		if realPath(prefixOf(hop)) == prefix {
			r.addPrefix(prefixOf(hop))
		}
	}
}

// addPrefix exposes the parts of an installation that run. The rest can hold
// credentials (pip.conf, .condarc, etc/npmrc) and other environments.
func (r *resolver) addPrefix(prefix string) {
	if isSystemPath(prefix) && isSystemPath(realPath(prefix)) {
		return
	}
	parts := []string{"bin", "lib", "lib64", "libexec", "include", "share", "ssl"}
	if isVenv(filepath.Join(prefix, "bin", "python")) {
		parts = []string{"bin", "lib", "lib64"}
	}
	r.addFile(filepath.Join(prefix, "pyvenv.cfg"))
	if !r.isPersonal(prefix) {
		for _, part := range parts {
			r.addFolder(prefix, filepath.Join(prefix, part))
		}
		return
	}
	// Here even bin and lib hold the user's other files.
	for _, dir := range libraries(prefix) {
		r.addFolder(prefix, dir)
	}
	for _, file := range globDir(filepath.Join(prefix, "lib"), "libpython*.so*") {
		r.addFile(file)
	}
}

// isPersonal reports whether dir is, or holds, the home folder, ~/.local, the
// workspace or one of the sandbox's folders.
func (r *resolver) isPersonal(dir string) bool {
	dir = realPath(dir)
	places := append([]string{"/", realPath(filepath.Join(r.home, ".local"))}, r.program.Private...)
	return slices.ContainsFunc(places, func(place string) bool { return fsx.Below(place, dir) })
}

// addFolder exposes a folder of a prefix, unless it is a link that leads out.
func (r *resolver) addFolder(prefix, dir string) {
	target := realPath(dir)
	if exists(dir) && fsx.Below(target, realPath(prefix)) && !r.isPersonal(target) {
		r.expose(dir, target)
	}
}

// addFile exposes a regular file and the links on the way to it.
func (r *resolver) addFile(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		r.expose(linkChain(path)...)
	}
}

func (r *resolver) expose(paths ...string) {
	for _, path := range paths {
		if !isSystemPath(path) {
			r.program.Expose = append(r.program.Expose, path)
		}
	}
}

// needsLibraryPath reports whether an interpreter links to a libpython in lib
// without saying where that is, as one moved since it was built does.
func needsLibraryPath(path, lib string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	for _, tag := range []elf.DynTag{elf.DT_RUNPATH, elf.DT_RPATH} {
		lists, _ := f.DynString(tag)
		for _, dir := range filepath.SplitList(strings.Join(lists, ":")) {
			if filepath.Clean(strings.ReplaceAll(dir, "$ORIGIN", filepath.Dir(path))) == lib {
				return false
			}
		}
	}
	needed, _ := f.ImportedLibraries()
	return slices.ContainsFunc(needed, func(name string) bool {
		return strings.HasPrefix(name, "libpython") && exists(lib, name)
	})
}
