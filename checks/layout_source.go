package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// A sourceTree is the files of an sdist, by their paths below its top folder.
type sourceTree struct {
	paths []string // sorted
	files map[string]*dist.Member
}

func newSourceTree(a *dist.Archive) *sourceTree {
	s := &sourceTree{files: map[string]*dist.Member{}}
	for i := range a.Members {
		m := &a.Members[i]
		if name, ok := strings.CutPrefix(m.Name, a.Root+"/"); ok && m.Type != dist.Directory && s.files[name] == nil {
			s.paths, s.files[name] = append(s.paths, name), m
		}
	}
	slices.Sort(s.paths)
	return s
}

// pathsBelow returns those of the sorted paths that are in a folder.
func pathsBelow(paths []string, folder string) []string {
	from, _ := slices.BinarySearch(paths, folder+"/")
	to, _ := slices.BinarySearch(paths, folder+"0") // the byte after a slash
	return paths[from:to]
}

// sourceFolders maps each top-level folder of the wheel to the sdist's folder
// that it was built from: the one that has the most of its files.
func sourceFolders(r *release, t *siteTree) map[string]string {
	return once(r, "source folders of "+t.wheel.Name, func(*release) map[string]string {
		best, votes := map[string]string{}, map[string]int{}
		if t.source == nil {
			return best
		}
		for _, name := range t.source.paths {
			for rest, nested := name, true; nested; {
				top, below, more := strings.Cut(rest, "/")
				if prefix := name[:len(name)-len(rest)]; more && t.files[rest] != nil && !besideTheCode(prefix) && !strings.HasPrefix(prefix, "build/") {
					folder := prefix + top
					if votes[folder]++; best[top] == "" || votes[folder] > votes[best[top]] {
						best[top] = folder
					}
				}
				rest, nested = below, more
			}
		}
		// A wheel may have only what was compiled, and none of the sdist's files.
		own := strings.ReplaceAll(t.project, "-", "_")
		for _, folder := range []string{own, "src/" + own, "python/" + own} {
			if t.modules[own] != nil && t.modules[own].folder && best[own] == "" && t.source.files[folder+"/__init__.py"] != nil {
				best[own] = folder
			}
		}
		// A build may also install src/ itself under the package's name.
		for _, folder := range []string{"src", "lib", "python"} {
			init := t.source.files[folder+"/__init__.py"]
			if init == nil {
				continue
			}
			for name, m := range t.modules {
				if m.regularPackage && m.source != nil && m.source.SHA256 == init.SHA256 && siteParent(name) == "" && best[name] == "" {
					best[name] = folder
				}
			}
		}
		return best
	})
}

// sourceHas reports whether the sdist has a module's Python source.
func (t *siteTree) sourceHas(r *release, module string) bool {
	top, below, _ := strings.Cut(module, "/")
	folder := sourceFolders(r, t)[top]
	if folder == "" {
		return false
	}
	return t.source.files[folder+"/"+below+".py"] != nil || t.source.files[folder+"/"+below+"/__init__.py"] != nil
}

// leftBehind reports whether a top-level module lies in the sdist where builds
// look for one, and nothing else seems to supply it.
func (t *siteTree) leftBehind(r *release, top string) bool {
	if t.source == nil || t.modules[top] != nil || strings.Contains(top, "/") {
		return false
	}
	inSource := slices.ContainsFunc([]string{top, "src/" + top}, func(stem string) bool {
		return t.source.files[stem+".py"] != nil || t.source.files[stem+"/__init__.py"] != nil
	})
	if !inSource || inStandardLibrary(top) || t.siblingHas(r, top) || slices.ContainsFunc(t.paths, isPathFile) {
		return false
	}
	// A monorepo's sdist may hold the source of the project's other packages.
	module := pep440.NormalName(strings.Trim(top, "_"))
	family, _, _ := strings.Cut(t.project, "-")
	return !t.requires(r, func(name string) bool {
		return couldBeNamedFor(name, module) || name != t.project && strings.HasPrefix(name, family) && strings.HasPrefix(module, family)
	})
}

// couldBeNamedFor reports whether a project's normal name is a module's, as
// pyyaml is yaml's and python-dateutil is dateutil's.
func couldBeNamedFor(project, module string) bool {
	if strings.HasPrefix(module, project) || strings.Contains("-"+project+"-", "-"+module+"-") {
		return true
	}
	before, after, found := strings.Cut(strings.ReplaceAll(project, "-", ""), strings.ReplaceAll(module, "-", ""))
	affixes := []string{"", "py", "python", "lib"}
	return found && slices.Contains(affixes, before) && slices.Contains(affixes, strings.TrimRight(after, "0123456789"))
}

// leftOut returns the files of the sdist's packages that the wheel lacks, sorted,
// by the paths that they would be installed at.
func (t *siteTree) leftOut(r *release) []string {
	var names []string
	for top, folder := range sourceFolders(r, t) {
		for _, source := range pathsBelow(t.source.paths, folder) {
			if name := top + source[len(folder):]; t.files[name] == nil && !t.siblingHas(r, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func checkTypedMarker(r *release, t *siteTree) []Finding {
	var all []Finding
	for _, name := range t.leftOut(r) {
		folder := siteParent(name)
		_, below := t.split(folder)
		if path.Base(name) != "py.typed" || !t.modules[folder].importable() || besideTheCode(below) {
			continue
		}
		marked := false
		for dir := folder; dir != ""; dir = siteParent(dir) {
			marked = marked || t.files[dir+"/py.typed"] != nil
		}
		if !marked && !vendoredPath(below) {
			all = append(all, found("the sdist has %s, but the wheel does not, so type checkers will ignore the package", text.Quote(name)))
		}
	}
	return all
}

func checkLeftOut(r *release, t *siteTree) []Finding {
	names := slices.DeleteFunc(t.leftOut(r), func(name string) bool {
		_, below := t.split(name)
		stem, isModule := strings.CutSuffix(name, ".py")
		compiled := isModule && t.modules[strings.TrimSuffix(stem, "/__init__")] != nil && t.modules[strings.TrimSuffix(stem, "/__init__")].binary
		// What only another platform's wheel has was left out on purpose.
		return compiled || besideTheCode(below) || onlyForBuilding(below) || len(siteSuppliers(r)[name]) > 0 || !t.ownsFolder(siteParent(name))
	})
	if len(names) == 0 {
		return nil
	}
	return []Finding{found("the sdist's package has files that the wheel lacks: %s", listOf(names, text.Quote))}
}

// ownsFolder tells the wheel's own packages from a namespace that it shares.
func (t *siteTree) ownsFolder(folder string) bool {
	for ; folder != ""; folder = siteParent(folder) {
		if m := t.modules[folder]; m != nil && (m.regularPackage || pep440.NormalName(dottedModule(folder)) == t.project) {
			return true
		}
	}
	return false
}

// onlyForBuilding reports whether a file in a package is of no use once installed.
func onlyForBuilding(name string) bool {
	base := strings.ToLower(path.Base(name))
	if strings.Contains("/"+name, "/.") || strings.Contains(name, ".egg-info/") || strings.Contains("/"+name, "/src/") || strings.Contains(name, "node_modules/") {
		return true
	}
	switch path.Ext(base) {
	case ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".m", ".mm", ".cu", ".cuh", ".s", ".asm", ".i", ".def",
		".pyx", ".pxd", ".pxi", ".tp", ".in", ".src", ".f", ".f90", ".f95", ".pyf", ".rs", ".go", ".proto", ".cmake", ".mk",
		".o", ".a", ".so", ".pyd", ".dll", ".dylib", ".pyc", ".pyo", ".po", ".pot", ".md", ".rst", ".orig", ".bak", ".patch":
		return true
	}
	return strings.HasPrefix(base, "readme") || slices.Contains([]string{
		"py.typed", "meson.build", "cmakelists.txt", "makefile", "build", "build.bazel", "cargo.toml", "cargo.lock", "ruff.toml",
	}, base)
}
