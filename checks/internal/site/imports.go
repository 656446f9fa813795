package site

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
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

// A Scan returns what a module's source says. It has an Error if there is no
// source, or that was not parsed.
type Scan func(*Module) *pyparse.Module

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
		case m.Binary || scan(m).Error != nil || from.Follows(name, scan(m)):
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
func (o Origin) Follows(module string, f *pyparse.Module) bool {
	return f.HooksFrom > 0 && (module != o.Module || f.HooksFrom <= o.Line)
}

// A Graph says how a wheel's modules come to be imported.
type Graph struct {
	*Tree
	Scan    Scan
	Pythons pyparse.Minors  // those that may install the wheel, or one with the same code
	Names   []string        // of the modules that have source, sorted
	Needed  map[string]bool // what importing a top-level package or an entry point loads
	// Optional is what a guarded import loads, Named what a public module can come
	// to import in any way, and Certain what is needed through no fallback. They
	// matter only if a module is missing.
	Optional, Named, Certain func() map[string]bool
	// Reached has the Pythons in which a top-level package or an entry point is sure to
	// load each module, and Usable those in which nothing keeps a user from loading it.
	Reached, Usable func() map[string]pyparse.Minors
	Hooked          map[string][]string // by top-level package, the modules with an import hook that it loads
	assigned        map[string]bool     // attributes that some module sets on something
	patched         map[string]bool     // modules whose attributes another module may compute
	HasStartupHook  func() bool         // a .pth file could install an import hook
}

// NewGraph follows the imports of a wheel's modules.
func NewGraph(t *Tree, scan Scan, pythons pyparse.Minors) *Graph {
	g := &Graph{Tree: t, Scan: scan, Pythons: pythons, Hooked: map[string][]string{}, assigned: map[string]bool{}, patched: map[string]bool{}}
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
			if g.guarded(imp) {
				guarded = g.appendLoaded(guarded, name, imp)
			}
			if file.Patches && imp.Names == nil {
				g.patched[ModulePath(imp.Module)] = true
			} else if file.Patches {
				for _, module := range g.submodules(nil, g.Target(name, imp), imp) {
					g.patched[module] = true
				}
			}
		}
	}
	roots = append(roots, t.entryModules(true)...)
	g.Reached = sync.OnceValue(func() map[string]pyparse.Minors { return g.findReached(true) })
	g.Usable = sync.OnceValue(g.findUsable)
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
func (g *Graph) Target(importer string, imp pyparse.Import) string {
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
func (g *Graph) appendLoaded(names []string, importer string, imp pyparse.Import) []string {
	target := g.Target(importer, imp)
	if g.Modules[target] == nil {
		return names
	}
	return g.submodules(append(names, target), target, imp)
}

// submodules adds those of an import's names that are modules below its target.
func (g *Graph) submodules(names []string, target string, imp pyparse.Import) []string {
	if m := g.Modules[target]; m == nil || !m.folder {
		return names
	}
	for _, name := range imp.Names {
		if g.Modules[target+"/"+name] != nil {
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
			if possibly || g.Always(imp) {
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

// Missing returns the package's own modules that an import names but the wheel lacks.
func (g *Graph) Missing(importer string, imp pyparse.Import) []string {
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
			if !g.packageMayDefine(target, name, from) {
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
