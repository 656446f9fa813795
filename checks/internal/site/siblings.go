package site

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
)

// findSuppliers maps each module and file to the projects whose wheels have it.
// Two are enough to show that any one has a sibling.
func findSuppliers(trees []*Tree) map[string][]string {
	all := map[string][]string{}
	if len(trees) == 1 {
		return all
	}
	for _, t := range trees {
		add := func(name string) {
			if known := all[name]; len(known) < 2 && !slices.Contains(known, t.Project) {
				all[name] = append(known, t.Project)
			}
		}
		for name, m := range t.Modules {
			if m.Importable() {
				add(name)
			}
		}
		for _, name := range t.Paths {
			add(name)
		}
	}
	return all
}

// siblingHas reports whether another project's wheel has a module or a file.
// This project's other wheels are never installed along with this one.
func (t *Tree) siblingHas(name string) bool {
	return slices.ContainsFunc(t.Suppliers()[name], func(project string) bool { return project != t.Project })
}

// readRequirements returns the normal names of the projects that the wheel depends on.
func (t *Tree) readRequirements() map[string]bool {
	names := map[string]bool{}
	for _, requirement := range t.Wheel.Metadata.All("Requires-Dist") {
		requirement = strings.TrimSpace(requirement) + " "
		names[pep440.NormalName(requirement[:strings.IndexAny(requirement, " \t\n[(<>=!~;@")])] = true
	}
	return names
}

// requires reports whether the wheel depends on a project whose normal name fits.
func (t *Tree) requires(fits func(name string) bool) bool {
	for name := range t.Requirements() {
		if fits(name) {
			return true
		}
	}
	return false
}

// BringsIn reports whether installing the wheel installs this sibling, directly
// or through another.
func (t *Tree) BringsIn(sibling string) bool { return t.installedWith()[sibling] }

func (t *Tree) findInstalledWith() map[string]bool {
	reached := map[string]bool{}
	for queue := []*Tree{t}; len(queue) > 0; queue = queue[1:] {
		for name := range queue[0].Requirements() {
			if next := t.byProject[name]; next != nil && name != t.Project && !reached[name] {
				reached[name], queue = true, append(queue, next)
			}
		}
	}
	return reached
}

// companionHas is siblingHas for an import. A sibling that ships the importing
// module too is another flavour of this wheel, unless it is installed with it.
func (t *Tree) companionHas(module string, from Origin) bool {
	return slices.ContainsFunc(t.Suppliers()[module], func(project string) bool {
		twin := t.byProject[project].Modules[from.Module]
		return project != t.Project && (twin == nil || twin.Source == nil || t.BringsIn(project))
	})
}

// DependsOnPart reports whether a dependency is named after a module, as
// demo-forge is after demo.forge, and so may install into this package.
func (t *Tree) DependsOnPart(module string) bool {
	want := pep440.NormalName(Dotted(module))
	return t.requires(func(name string) bool { return name == want || strings.HasPrefix(name, want+"-") })
}
