package checks

import "slices"

// siteSuppliers maps each module and file to the projects whose wheels have it,
// of which two are enough to show that any one has a sibling.
func siteSuppliers(r *release) map[string][]string {
	return once(r, "site suppliers", func(r *release) map[string][]string {
		all := map[string][]string{}
		if len(siteTrees(r)) == 1 {
			return all
		}
		for _, t := range siteTrees(r) {
			add := func(name string) {
				if known := all[name]; len(known) < 2 && !slices.Contains(known, t.project) {
					all[name] = append(known, t.project)
				}
			}
			for name, m := range t.modules {
				if m.importable() {
					add(name)
				}
			}
			for _, name := range t.paths {
				add(name)
			}
		}
		return all
	})
}

// siblingHas reports whether another project's wheel has a module or a file.
// This project's other wheels are never installed along with this one.
func (t *siteTree) siblingHas(r *release, name string) bool {
	return slices.ContainsFunc(siteSuppliers(r)[name], func(project string) bool { return project != t.project })
}

// requirements returns the normal names of the projects that the wheel depends on.
func (t *siteTree) requirements(r *release) map[string]bool {
	return once(r, "requirements of "+t.wheel.Name, func(*release) map[string]bool {
		names := map[string]bool{}
		for _, requirement := range t.wheel.Metadata.All("Requires-Dist") {
			names[requiredName(requirement)] = true
		}
		return names
	})
}

// requires reports whether the wheel depends on a project whose normal name fits.
func (t *siteTree) requires(r *release, fits func(name string) bool) bool {
	for name := range t.requirements(r) {
		if fits(name) {
			return true
		}
	}
	return false
}

// treeOf returns one of a project's wheels, or nil if the release has none.
func treeOf(r *release, project string) *siteTree {
	return once(r, "trees by project", func(r *release) map[string]*siteTree {
		trees := map[string]*siteTree{}
		for _, t := range siteTrees(r) {
			trees[t.project] = t
		}
		return trees
	})[project]
}

// bringsIn reports whether installing the wheel installs this sibling, directly
// or through another.
func (t *siteTree) bringsIn(r *release, sibling string) bool {
	return once(r, "siblings brought in by "+t.wheel.Name, func(r *release) map[string]bool {
		reached := map[string]bool{}
		for queue := []*siteTree{t}; len(queue) > 0; queue = queue[1:] {
			for name := range queue[0].requirements(r) {
				if next := treeOf(r, name); next != nil && name != t.project && !reached[name] {
					reached[name], queue = true, append(queue, next)
				}
			}
		}
		return reached
	})[sibling]
}

// companionHas is siblingHas for an import. A sibling that ships the importing
// module too is another flavour of this wheel, unless it is installed with it.
func (t *siteTree) companionHas(r *release, module string, from origin) bool {
	return slices.ContainsFunc(siteSuppliers(r)[module], func(project string) bool {
		twin := treeOf(r, project).modules[from.module]
		return project != t.project && (twin == nil || twin.source == nil || t.bringsIn(r, project))
	})
}
