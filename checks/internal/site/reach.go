package site

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/internal/pep440"
)

// Sure returns the Pythons in which a module cannot be imported unless this import
// succeeds. A guard before it changes nothing: that fails the module too.
func Sure(imp pyparse.Import) pyparse.Minors {
	if imp.When&^(pyparse.IfVersion|pyparse.AfterGuard) != 0 {
		return 0
	}
	return imp.Minors
}

// Always reports whether an import is sure to run in every Python that the wheel is for.
func (g *Graph) Always(imp pyparse.Import) bool {
	return Sure(imp) != 0 && (imp.Minors == pyparse.AllMinors || g.Pythons != 0 && g.Pythons&^imp.Minors == 0)
}

// optional are the conditions by which a module may choose not to import another.
const optional = pyparse.Caught | pyparse.InTry | pyparse.IfOther

func (g *Graph) guarded(imp pyparse.Import) bool {
	return imp.When&(optional|pyparse.IfMain) != 0 || g.Pythons&^imp.Minors != 0
}

// NamedForProject reports whether a module has the project's name.
func (t *Tree) NamedForProject(module string) bool {
	return pep440.NormalName(Dotted(strings.Trim(module, "_"))) == t.Project
}

// TopPackages returns the outermost packages and the top-level modules, but for
// those that are private or are not there to be imported.
func (g *Graph) TopPackages() []string {
	var tops []string
	for _, name := range g.Names {
		outermost := Parent(name) == "" || g.Modules[name].RegularPackage
		for dir := Parent(name); dir != "" && outermost; dir = Parent(dir) {
			outermost = !g.Modules[dir].RegularPackage || g.Scan(g.Modules[dir]).Extends
		}
		if name == g.Home || outermost && (g.NamedForProject(name) || g.isPublic(name, name) && !IsPlatformSpecific(name) && (g.Home == "" || Parent(name) == "")) {
			tops = append(tops, name)
		}
	}
	return tops
}

func (g *Graph) isPublic(name, below string) bool {
	return !strings.Contains("/"+below, "/_") && !IsTestOrDoc(below) && !IsVendored(below) && !g.IsTemplate(name, below)
}

// IsTemplate reports whether a module is there to be filled in, or to be read by a test.
func (g *Graph) IsTemplate(module, below string) bool {
	return g.IsData(module, below) || strings.ContainsAny(module, "{}$%+") ||
		HasWord(strings.ReplaceAll(below, "-", "_"), "template", "templates", "tmpl", "tpl", "skel", "skeleton", "scaffold", "scaffolds", "cookiecutter", "boilerplate") ||
		InTestFolder(module) && (!strings.HasPrefix(path.Base(module), "test_") || !g.Modules[Parent(module)].RegularPackage)
}

// ReachedAlone is Reached less what only a plug-in's host loads.
func (g *Graph) ReachedAlone() map[string]pyparse.Minors { return g.findReached(false) }

func (g *Graph) findReached(plugins bool) map[string]pyparse.Minors {
	roots := g.entryModules(plugins)
	for _, top := range g.TopPackages() {
		roots = append(roots, top, top+"/__main__")
	}
	return g.spread(roots, Sure)
}

// findUsable starts from the public modules that no guarded import leads to.
func (g *Graph) findUsable() map[string]pyparse.Minors {
	var roots []string
	for _, name := range g.Names {
		top, below := g.Split(name)
		if g.Reached()[name] == pyparse.AllMinors || !g.Optional()[name] && !IsTestOrDoc(top) && g.isPublic(name, below) {
			roots = append(roots, name)
		}
	}
	return g.spread(roots, func(imp pyparse.Import) pyparse.Minors {
		if imp.When&(optional|pyparse.IfTypeChecking) != 0 {
			return 0
		}
		return imp.Minors
	})
}

// ImportedIn returns, for each module that an import names, the Pythons in which one can run.
func (g *Graph) ImportedIn() map[string]pyparse.Minors {
	in := map[string]pyparse.Minors{}
	for _, name := range g.Names {
		for _, imp := range g.Scan(g.Modules[name]).Imports {
			for _, module := range g.appendLoaded(nil, name, imp) {
				in[module] |= imp.Minors
			}
		}
	}
	return in
}

// spread returns the Pythons in which the roots lead to each module.
func (g *Graph) spread(roots []string, runsIn func(pyparse.Import) pyparse.Minors) map[string]pyparse.Minors {
	reached := make(map[string]pyparse.Minors, len(roots))
	var queue, loaded []string
	reach := func(name string, pythons pyparse.Minors) {
		if pythons&^reached[name] != 0 && g.Modules[name] != nil && !g.isFallback(name) {
			reached[name] |= pythons
			queue = append(queue, name)
		}
	}
	for _, name := range slices.Backward(roots) {
		reach(name, pyparse.AllMinors)
	}
	for len(queue) > 0 {
		name := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		from := reached[name]
		reach(Parent(name), from)
		for _, imp := range g.Scan(g.Modules[name]).Imports {
			if pythons := from & runsIn(imp); pythons != 0 {
				loaded = g.appendLoaded(loaded[:0], name, imp)
				for _, module := range loaded {
					reach(module, pythons)
				}
			}
		}
	}
	return reached
}
