package site

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A Source is the files of an sdist, by their paths below its top folder.
type Source struct {
	Paths []string // sorted
	Files map[string]*dist.Member
}

func newSourceTree(a *dist.Archive) *Source {
	s := &Source{Files: map[string]*dist.Member{}}
	for i := range a.Members {
		m := &a.Members[i]
		if name, ok := strings.CutPrefix(m.Name, a.Root+"/"); ok && m.Type != dist.Directory && s.Files[name] == nil {
			s.Paths, s.Files[name] = append(s.Paths, name), m
		}
	}
	slices.Sort(s.Paths)
	return s
}

// pathsBelow returns those of the sorted paths that are in a folder.
func pathsBelow(paths []string, folder string) []string {
	from, _ := slices.BinarySearch(paths, folder+"/")
	to, _ := slices.BinarySearch(paths, folder+"0") // the byte after a slash
	return paths[from:to]
}

// findSourceFolders maps each top-level folder of the wheel to the sdist's folder
// that it was built from: the one that has the most of its files.
func (t *Tree) findSourceFolders() map[string]string {
	best, votes := map[string]string{}, map[string]int{}
	if t.Source == nil {
		return best
	}
	for _, name := range t.Source.Paths {
		for rest, nested := name, true; nested; {
			top, below, more := strings.Cut(rest, "/")
			if prefix := name[:len(name)-len(rest)]; more && t.Files[rest] != nil && !IsTestOrDoc(prefix) && !strings.HasPrefix(prefix, "build/") {
				folder := prefix + top
				if votes[folder]++; best[top] == "" || votes[folder] > votes[best[top]] {
					best[top] = folder
				}
			}
			rest, nested = below, more
		}
	}
	// A wheel may have only what was compiled, and none of the sdist's files.
	own := strings.ReplaceAll(t.Project, "-", "_")
	for _, folder := range []string{own, "src/" + own, "python/" + own} {
		if t.Modules[own] != nil && t.Modules[own].folder && best[own] == "" && t.Source.Files[folder+"/__init__.py"] != nil {
			best[own] = folder
		}
	}
	// A build may also install src/ itself under the package's name.
	for _, folder := range []string{"src", "lib", "python"} {
		init := t.Source.Files[folder+"/__init__.py"]
		if init == nil {
			continue
		}
		for name, m := range t.Modules {
			if m.RegularPackage && m.Source != nil && m.Source.SHA256 == init.SHA256 && Parent(name) == "" && best[name] == "" {
				best[name] = folder
			}
		}
	}
	return best
}

// SourceHas reports whether the sdist has a module's Python source.
func (t *Tree) SourceHas(module string) bool {
	top, below, _ := strings.Cut(module, "/")
	folder := t.sourceFolders()[top]
	return folder != "" && t.Source.hasModule(folder+"/"+below)
}

func (s *Source) hasModule(name string) bool {
	return s.Files[name+".py"] != nil || s.Files[name+"/__init__.py"] != nil
}

// LeftBehind reports whether a top-level module lies in the sdist where builds
// look for one, and nothing else seems to supply it.
func (t *Tree) LeftBehind(top string) bool {
	if t.Source == nil || t.Modules[top] != nil || strings.Contains(top, "/") {
		return false
	}
	inSource := t.Source.hasModule(top) || t.Source.hasModule("src/"+top)
	if !inSource || IsStdlib(top) || t.siblingHas(top) || slices.ContainsFunc(t.Paths, IsPthFile) {
		return false
	}
	// A monorepo's sdist may hold the source of the project's other packages.
	module := pep440.NormalName(strings.Trim(top, "_"))
	family, _, _ := strings.Cut(t.Project, "-")
	return !t.requires(func(name string) bool {
		return couldBeNamedFor(name, module) || name != t.Project && strings.HasPrefix(name, family) && strings.HasPrefix(module, family)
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

// LeftOut returns the files of the sdist's packages that the wheel lacks, sorted,
// by the paths that they would be installed at.
func (t *Tree) LeftOut() []string {
	var names []string
	for top, folder := range t.sourceFolders() {
		for _, source := range pathsBelow(t.Source.Paths, folder) {
			if name := top + source[len(folder):]; t.Files[name] == nil && !t.siblingHas(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}
