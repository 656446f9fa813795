package site

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/pyscan"
)

// A State says whether a module can be imported once a wheel is installed.
type State uint8

// The states of a module.
const (
	Shipped State = iota
	Foreign       // outside the wheel's own packages
	Dynamic       // code that runs first may make it
	Missing
)

// An Origin is the statement that asks for a module. The zero one is outside the wheel.
type Origin struct {
	Module string
	Line   int
}

// A Scan returns what a module's source says. It is Unsure if there is no
// source, or that was not scanned.
type Scan func(*Module) *pyscan.File

// Resolve follows a module's path as Python would. If the module is not
// shipped, it also returns the first part of the path that is not.
func (t *Tree) Resolve(scan Scan, module string, from Origin) (state State, absent string) {
	if pkg, ok := strings.CutSuffix(module, "/__init__"); ok && t.Modules[pkg] != nil && t.Modules[pkg].RegularPackage {
		module = pkg
	}
	state = Foreign
	extended := false // the package just above takes in other projects' modules
	for end := 0; end <= len(module); end++ {
		if end < len(module) && module[end] != '/' {
			continue
		}
		name := module[:end]
		m := t.Modules[name]
		switch {
		case !m.Importable() && t.companionHas(name, from):
			if t.siblingHas(module) {
				return Shipped, ""
			}
		case !m.Importable():
			if extended || m != nil && t.Compiled { // or a stub of what an extension registers
				return Dynamic, name
			}
			return state, name
		case m.Source == nil && !m.Binary:
		case m.Binary && !m.RegularPackage && end < len(module):
			return Shipped, "" // only the extension knows its submodules
		case m.Binary || scan(m).Unsure || from.Follows(name, scan(m)):
			state = Dynamic
		default:
			if extended = scan(m).Extends; state == Foreign {
				state = Missing
			}
		}
	}
	return Shipped, ""
}

// Follows reports whether a module's import hook may have run by then.
func (o Origin) Follows(module string, f *pyscan.File) bool {
	return f.HooksFrom > 0 && (module != o.Module || f.HooksFrom <= o.Line)
}

// A Graph says how a wheel's modules come to be imported.
type Graph struct {
	*Tree
	Scan   Scan
	Names  []string        // of the modules that have source, sorted
	Needed map[string]bool // what importing a top-level package or an entry point loads
	// Optional is what a guarded import loads, Named what a public module can come
	// to import in any way, and Certain what is needed through no fallback. They
	// matter only if a module is missing.
	Optional, Named, Certain func() map[string]bool
	Hooked                   map[string][]string // by top-level package, the modules with an import hook that it loads
	assigned                 map[string]bool     // attributes that some module sets on something
	patched                  map[string]bool     // packages whose attributes another module may compute
	HasStartupHook           func() bool         // a .pth file could install an import hook
}

// NewGraph follows the imports of a wheel's modules.
func NewGraph(t *Tree, scan Scan) *Graph {
	g := &Graph{Tree: t, Scan: scan, Hooked: map[string][]string{}, assigned: map[string]bool{}, patched: map[string]bool{}}
	var roots, guarded, public []string
	for _, name := range slices.Sorted(maps.Keys(t.Modules)) {
		if t.Modules[name].Source == nil || !IsImportable(name) {
			continue
		}
		g.Names = append(g.Names, name)
		top, below := t.Split(name)
		if below == "" || below == "__main__" {
			roots = append(roots, top, name)
		}
		file := scan(t.Modules[name])
		for _, attribute := range file.Assigned {
			g.assigned[attribute] = true
		}
		if IsTestOrDoc(below) {
			continue
		}
		if !strings.Contains(name, "/_") && (strings.Count(below, "/") < 2 || t.Modules[name].RegularPackage) {
			public = append(public, name)
		}
		for _, imp := range file.Imports {
			if imp.When == pyscan.Guarded {
				guarded = g.appendLoaded(guarded, name, imp)
			}
			if file.Patches && imp.Names == nil {
				g.patched[ModulePath(imp.Module)] = true
			}
		}
	}
	points, _ := t.EntryPoints()
	for _, e := range points.Entries {
		if module, _, ok := e.Reference(); ok {
			roots = append(roots, ModulePath(module))
		}
	}
	g.Optional = sync.OnceValue(func() map[string]bool { return g.closure(guarded, false, nil) })
	g.Named = sync.OnceValue(func() map[string]bool { return g.closure(append(public, roots...), true, nil) })
	g.Certain = sync.OnceValue(func() map[string]bool { return g.closure(slices.Clone(roots), false, g.isFallback) })
	g.HasStartupHook = sync.OnceValue(g.findStartupHook)
	g.Needed = g.closure(slices.Clone(roots), false, nil)
	for name := range g.Needed {
		if top, _, _ := strings.Cut(name, "/"); g.makesModules(name) {
			g.Hooked[top] = append(g.Hooked[top], name)
		}
	}
	return g
}

// Target returns the path of the module that an import names, or "" if a
// relative import leaves the top-level package.
func (g *Graph) Target(importer string, imp pyscan.Import) string {
	if imp.Level == 0 {
		return ModulePath(imp.Module)
	}
	up := imp.Level
	if IsPackageInit(g.Modules[importer].Source) {
		up--
	}
	for range up {
		importer = Parent(importer)
	}
	if importer == "" || imp.Module == "" {
		return importer
	}
	return importer + "/" + ModulePath(imp.Module)
}

// appendLoaded adds the wheel's modules that an import names.
func (g *Graph) appendLoaded(names []string, importer string, imp pyscan.Import) []string {
	target := g.Target(importer, imp)
	m := g.Modules[target]
	if m == nil {
		return names
	}
	names = append(names, target)
	for _, name := range imp.Names {
		if m.folder && g.Modules[target+"/"+name] != nil {
			names = append(names, target+"/"+name)
		}
	}
	return names
}

// closure returns the modules that importing these is sure to load or, with
// possibly, may load. It leaves out those that skip, if any, accepts.
func (g *Graph) closure(queue []string, possibly bool, skip func(string) bool) map[string]bool {
	seen := make(map[string]bool, len(queue))
	for len(queue) > 0 {
		name := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if seen[name] || g.Modules[name] == nil || skip != nil && skip(name) {
			continue
		}
		seen[name] = true
		queue = append(queue, Parent(name))
		for _, imp := range g.Scan(g.Modules[name]).Imports {
			if possibly || imp.When == pyscan.Always {
				queue = g.appendLoaded(queue, name, imp)
			}
		}
	}
	return seen
}

// isFallback reports whether a private module has an extension of its name,
// which Python takes instead. The source is then often meant for another build.
func (g *Graph) isFallback(module string) bool {
	return g.Compiled && g.Modules[module].Binary && strings.HasPrefix(path.Base(module), "_")
}

// makesModules reports whether a module has an import hook that could serve its
// whole package. A copy of six or of another library makes modules only below itself.
func (g *Graph) makesModules(name string) bool {
	return g.Scan(g.Modules[name]).HooksFrom > 0 && !IsVendored(name) && strings.Trim(path.Base(name), "_") != "six"
}

// mayDefine reports whether a package could have an attribute by the time that
// an import asks for it.
func (g *Graph) mayDefine(pkg, name string, from Origin) bool {
	m := g.Modules[pkg]
	if m == nil || !m.folder || m.Binary || m.Source != nil && !m.RegularPackage || name == "*" {
		return true
	}
	if slices.Contains([]string{"__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__", "__loader__", "__dict__", "__cached__", "__builtins__"}, name) {
		return true
	}
	file := &pyscan.File{}
	if m.Source != nil {
		file = g.Scan(m)
	}
	// In the package's own __init__.py, only the lines above have run.
	hasRun := func(line int) bool { return line > 0 && (from.Module != pkg || line < from.Line) }
	if file.Unsure || hasRun(file.Names[name]) {
		return true
	}
	// A module of that name in the sdist is stronger evidence than a possible definition.
	return (hasRun(file.OpenFrom) || g.assigned[name] || g.patched[pkg]) && !g.SourceHas(pkg+"/"+name)
}

// Missing returns the package's own modules that an import needs but the wheel lacks.
func (g *Graph) Missing(importer string, imp pyscan.Import) []string {
	if imp.When != pyscan.Always {
		return nil
	}
	target := g.Target(importer, imp)
	if target == "" {
		return nil
	}
	top, below, _ := strings.Cut(target, "/")
	// The folder src is on the path in a checkout, but is not installed.
	fromCheckout := top == "src" && g.Modules[top] == nil && g.Modules[below].Importable()
	if fromCheckout || g.Needed[importer] && g.LeftBehind(top) {
		return []string{top}
	}
	var absent []string
	from := Origin{importer, imp.Line}
	shipped := func(module string) bool {
		state, name := g.Resolve(g.Scan, module, from)
		if state == Missing || state != Shipped && g.SourceHas(name) && (state == Dynamic || g.OwnsFolder(Parent(name))) {
			absent = append(absent, name)
		}
		return state == Shipped
	}
	if shipped(target) {
		for _, name := range imp.Names {
			if !g.mayDefine(target, name, from) {
				shipped(target + "/" + name)
			}
		}
	}
	return absent
}

// IsData reports whether a module is there to be read or copied, and not imported.
func (g *Graph) IsData(module, below string) bool {
	folder := Parent(below)
	return HasWord(folder, "template", "templates", "testdata", "fixtures") || HasWord(folder, "data") && !g.Modules[Parent(module)].RegularPackage
}

// findStartupHook reports whether a .pth file could install an import hook of the
// wheel's. Those that setuptools writes for a namespace do not.
func (g *Graph) findStartupHook() bool {
	return slices.ContainsFunc(g.Paths, func(name string) bool { return IsPthFile(name) && !strings.HasSuffix(name, "-nspkg.pth") }) &&
		slices.ContainsFunc(g.Names, g.makesModules)
}
