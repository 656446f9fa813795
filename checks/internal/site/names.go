package site

import (
	"slices"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
)

// maxStars bounds the star imports that are followed for one name.
const maxStars = 500

// everyModuleHas reports whether Python gives any module this attribute.
func everyModuleHas(name string) bool {
	switch name {
	case "*", "__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__", "__loader__", "__dict__", "__class__",
		"__cached__", "__builtins__", "__annotations__":
		return true
	}
	return false
}

// Lacks reports whether a module of the wheel surely has no such attribute or submodule.
func (g *Graph) Lacks(module, name string) bool {
	m := g.Modules[module]
	if m == nil || m.Source == nil || everyModuleHas(name) {
		return false
	}
	stars := maxStars
	return !g.mayExport(module, name, nil, &stars) && !g.assigned[name] && !g.siblingHas(module+"/"+name)
}

// mayExport follows star imports. Path has the modules that led here.
func (g *Graph) mayExport(module, name string, path []string, stars *int) bool {
	m := g.Modules[module]
	if *stars--; *stars < 0 || m == nil || m.Source == nil || m.Binary {
		return true
	}
	if slices.Contains(path, module) {
		return false
	}
	file := g.Scan(m)
	if len(path) > 0 && file.AllKnown && !slices.Contains(file.All, name) {
		return false
	}
	if file.Error != nil || file.Names[name] > 0 || file.OpenFrom > 0 || file.HooksFrom > 0 || file.Extends || g.patched[module] ||
		m.folder && g.Modules[module+"/"+name] != nil {
		return true
	}
	return slices.ContainsFunc(file.Imports, func(imp pyparse.Import) bool {
		return imp.Star() && g.mayExport(g.Target(module, imp), name, append(path, module), stars)
	})
}

// packageMayDefine reports whether a package could have an attribute by the time
// that an import asks for it. It is true of what is no package.
func (g *Graph) packageMayDefine(pkg, name string, from Origin) bool {
	m := g.Modules[pkg]
	if m == nil || !m.folder || m.Binary || m.Source != nil && !m.RegularPackage || everyModuleHas(name) {
		return true
	}
	file := &pyparse.Module{}
	if m.Source != nil {
		file = g.Scan(m)
	}
	// In the package's own __init__.py, only the lines above have run.
	hasRun := func(line int) bool { return line > 0 && (from.Module != pkg || line < from.Line) }
	if file.Error != nil || hasRun(file.Names[name]) || g.Modules[pkg+"/"+name].Importable() {
		return true
	}
	stars := maxStars
	byStar := slices.ContainsFunc(file.Imports, func(imp pyparse.Import) bool {
		return imp.Star() && hasRun(imp.Line) && g.mayExport(g.Target(pkg, imp), name, []string{pkg}, &stars)
	})
	// A module of that name in the sdist is stronger evidence than a possible definition.
	return (byStar || hasRun(file.OpenFrom) || g.assigned[name] || g.patched[pkg]) && !g.SourceHas(pkg+"/"+name)
}

// IsPackage reports whether a module can have submodules.
func (m *Module) IsPackage() bool {
	return m != nil && (m.RegularPackage || m.folder && m.Source == nil)
}

// HasStub reports whether a type checker would find m, which may be nil.
func (m *Module) HasStub() bool { return m != nil && m.stub }
