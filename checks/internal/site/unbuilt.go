package site

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// ownPackage finds the folder or module that is named for the project in the path
// of an sdist's file. It also returns the folder that a build would take it from.
func ownPackage(project, name string) (base, pkg string, ok bool) {
	for _, base = range []string{"src/", "lib/", "python/", ""} {
		rest, inBase := strings.CutPrefix(name, base)
		if !inBase || len(rest) <= len(project) {
			continue
		}
		pkg, rest = rest[:len(project)], rest[len(project):]
		if (rest[0] == '/' || rest == ".py") && IsImportable(pkg) && pep440.NormalName(Dotted(pkg)) == project {
			return base, pkg, true
		}
	}
	return "", "", false
}

// InOwnPackage reports whether an sdist's member is in a package of the project's name.
func InOwnPackage(a *dist.Archive, m *dist.Member) bool {
	_, name, _ := strings.Cut(m.Name, "/")
	_, _, ok := ownPackage(pep440.NormalName(a.Project), name)
	return ok
}

// UnbuiltTree returns the package that an sdist would install, or nil unless just
// one package or module of the project's name lies where builds look for one.
func UnbuiltTree(a *dist.Archive) *Tree {
	if a.Partial || a.Root == "" || a.Metadata == nil {
		return nil
	}
	t := newTree(a, pep440.NormalName(a.Project))
	t.Unbuilt, t.Suppliers = newSourceTree(a), func() map[string][]string { return nil }
	var homes []string
	for _, name := range t.Unbuilt.Paths {
		if base, pkg, ok := ownPackage(t.Project, name); ok && (name == base+pkg+".py" || name == base+pkg+"/__init__.py") {
			homes = append(homes, name)
		}
	}
	if len(homes) != 1 {
		return nil
	}
	base, pkg, _ := ownPackage(t.Project, homes[0])
	if IsPackageInit(t.Unbuilt.Files[homes[0]]) {
		homes = pathsBelow(t.Unbuilt.Paths, base+pkg)
	}
	for _, name := range homes {
		at, m := name[len(base):], t.Unbuilt.Files[name]
		t.Paths, t.Files[at] = append(t.Paths, at), m
		t.addModule(at, m)
	}
	t.findHome()
	return t
}

// MayCompile reports whether the sdist has the source of an extension.
func (s *Source) MayCompile() bool {
	return slices.ContainsFunc(s.Paths, func(name string) bool {
		return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".cu", ".f", ".f90", ".go", ".i", ".m", ".proto", ".pyx", ".rs", ".zig"}, path.Ext(name))
	})
}
