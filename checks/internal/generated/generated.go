// Package generated tells which files a build writes: those that backends
// always write, those that the project's build files declare, and the output
// of well-known generators. Paths have slashes and start at the project's folder.
package generated

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Project is a source tree, such as an sdist or a commit.
type Project struct {
	// Declared is what Parse found in each of the BuildFiles.
	Declared []Declared
	// Has reports whether the source tree has a file.
	Has func(name string) bool
}

// Writes reports whether the build writes or rewrites the file at this path.
func (p Project) Writes(name string) bool {
	if byBackend(name) || slices.ContainsFunc(sourcesOf(name), p.Has) {
		return true
	}
	matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }
	absent := !p.Has(name)
	return absent && isUsuallyAdded(name) || slices.ContainsFunc(p.Declared, func(d Declared) bool {
		return slices.ContainsFunc(d.written, matches) || absent && slices.ContainsFunc(d.added, matches)
	})
}

func byBackend(name string) bool {
	folder := path.Dir(name)
	return name == "PKG-INFO" || strings.HasSuffix(folder, ".egg-info") || strings.HasSuffix(name, "-nspkg.pth")
}

// isUsuallyAdded is true of version modules, and of protobuf's output, whose
// sources are often kept elsewhere.
func isUsuallyAdded(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".pyi"), ".py")
	return stem != path.Base(name) && (strings.Trim(stem, "_") == "version" || strings.HasSuffix(stem, "_pb2") || strings.HasSuffix(stem, "_pb2_grpc"))
}

// generators has the end of each output's name, and the ends of its possible sources'.
var generators = []struct {
	output  string
	sources []string
}{
	{"", []string{".in", ".tp", ".src"}}, // templates of CMake, Meson and Tempita
	{".c", []string{".pyx", ".py"}}, {".cpp", []string{".pyx", ".py"}}, {".h", []string{".pyx"}}, {"_api.h", []string{".pyx"}},
	{"_pb2.py", []string{".proto"}}, {"_pb2.pyi", []string{".proto"}}, {"_pb2_grpc.py", []string{".proto"}},
	{".py", []string{".i"}}, {"_wrap.c", []string{".i"}}, {"_wrap.cpp", []string{".i"}}, {"_wrap.cxx", []string{".i"}},
	{".mo", []string{".po"}},
}

// sourcesOf returns the files beside name that a generator would make it from.
func sourcesOf(name string) (sources []string) {
	for _, g := range generators {
		if stem, ok := strings.CutSuffix(name, g.output); ok {
			for _, suffix := range g.sources {
				sources = append(sources, stem+suffix)
			}
		}
	}
	return sources
}
