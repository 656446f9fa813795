package checks

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/pyscan"
)

// A moduleState says whether a module can be imported once a wheel is installed.
type moduleState uint8

const (
	moduleShipped moduleState = iota
	moduleForeign             // outside the wheel's own packages
	moduleDynamic             // code that runs first may make it
	moduleMissing
)

// An origin is the statement that asks for a module. The zero one is outside the wheel.
type origin struct {
	module string
	line   int
}

// resolve follows a module's path as Python would. If the module is not
// shipped, it also returns the first part of the path that is not.
func (t *siteTree) resolve(r *release, module string, from origin) (state moduleState, absent string) {
	if pkg, ok := strings.CutSuffix(module, "/__init__"); ok && t.modules[pkg] != nil && t.modules[pkg].regularPackage {
		module = pkg
	}
	state = moduleForeign
	extended := false // the package just above takes in other projects' modules
	for end := 0; end <= len(module); end++ {
		if end < len(module) && module[end] != '/' {
			continue
		}
		name := module[:end]
		m := t.modules[name]
		switch {
		case !m.importable() && t.companionHas(r, name, from):
			if t.siblingHas(r, module) {
				return moduleShipped, ""
			}
		case !m.importable():
			if extended || m != nil && t.compiled { // or a stub of what an extension registers
				return moduleDynamic, name
			}
			return state, name
		case m.source == nil && !m.binary:
		case m.binary && !m.regularPackage && end < len(module):
			return moduleShipped, "" // only the extension knows its submodules
		case m.binary || scanOf(r, m).Unsure || from.follows(name, scanOf(r, m)):
			state = moduleDynamic
		default:
			if extended = scanOf(r, m).Extends; state == moduleForeign {
				state = moduleMissing
			}
		}
	}
	return moduleShipped, ""
}

// follows reports whether a module's import hook may have run by then.
func (o origin) follows(module string, f *pyscan.File) bool {
	return f.HooksFrom > 0 && (module != o.module || f.HooksFrom <= o.line)
}

// An importGraph says how a wheel's modules come to be imported.
type importGraph struct {
	*siteTree
	r      *release
	names  []string        // of the modules that have source, sorted
	needed map[string]bool // what importing a top-level package or an entry point loads
	// optional is what a guarded import loads, named what a public module can come
	// to import in any way, and certain what is needed through no fallback. They
	// matter only if a module is missing.
	optional, named, certain func() map[string]bool
	hooked                   map[string][]string // by top-level package, the modules with an import hook that it loads
	assigned                 map[string]bool     // attributes that some module sets on something
	patched                  map[string]bool     // packages whose attributes another module may compute
}

func newImportGraph(r *release, t *siteTree) *importGraph {
	g := &importGraph{siteTree: t, r: r, hooked: map[string][]string{}, assigned: map[string]bool{}, patched: map[string]bool{}}
	var roots, guarded, public []string
	for _, name := range slices.Sorted(maps.Keys(t.modules)) {
		if t.modules[name].source == nil || !importablePath(name) {
			continue
		}
		g.names = append(g.names, name)
		top, below := t.split(name)
		if below == "" || below == "__main__" {
			roots = append(roots, top, name)
		}
		file := scanOf(r, t.modules[name])
		for _, attribute := range file.Assigned {
			g.assigned[attribute] = true
		}
		if besideTheCode(below) {
			continue
		}
		if !strings.Contains(name, "/_") && (strings.Count(below, "/") < 2 || t.modules[name].regularPackage) {
			public = append(public, name)
		}
		for _, imp := range file.Imports {
			if imp.When == pyscan.Guarded {
				guarded = g.appendLoaded(guarded, name, imp)
			}
			if file.Patches && imp.Names == nil {
				g.patched[modulePath(imp.Module)] = true
			}
		}
	}
	points, _ := t.entryPoints()
	for _, e := range points.Entries {
		if module, _, ok := e.Reference(); ok {
			roots = append(roots, modulePath(module))
		}
	}
	g.optional = sync.OnceValue(func() map[string]bool { return g.closure(guarded, false, nil) })
	g.named = sync.OnceValue(func() map[string]bool { return g.closure(append(public, roots...), true, nil) })
	g.certain = sync.OnceValue(func() map[string]bool { return g.closure(slices.Clone(roots), false, g.isFallback) })
	g.needed = g.closure(slices.Clone(roots), false, nil)
	for name := range g.needed {
		if top, _, _ := strings.Cut(name, "/"); g.makesModules(name) {
			g.hooked[top] = append(g.hooked[top], name)
		}
	}
	return g
}

// target returns the path of the module that an import names, or "" if a
// relative import leaves the top-level package.
func (g *importGraph) target(importer string, imp pyscan.Import) string {
	if imp.Level == 0 {
		return modulePath(imp.Module)
	}
	up := imp.Level
	if isPackageInit(g.modules[importer].source) {
		up--
	}
	for range up {
		importer = siteParent(importer)
	}
	if importer == "" || imp.Module == "" {
		return importer
	}
	return importer + "/" + modulePath(imp.Module)
}

// appendLoaded adds the wheel's modules that an import names.
func (g *importGraph) appendLoaded(names []string, importer string, imp pyscan.Import) []string {
	target := g.target(importer, imp)
	m := g.modules[target]
	if m == nil {
		return names
	}
	names = append(names, target)
	for _, name := range imp.Names {
		if m.folder && g.modules[target+"/"+name] != nil {
			names = append(names, target+"/"+name)
		}
	}
	return names
}

// closure returns the modules that importing these is sure to load or, with
// possibly, may load. It leaves out those that skip, if any, accepts.
func (g *importGraph) closure(queue []string, possibly bool, skip func(string) bool) map[string]bool {
	seen := make(map[string]bool, len(queue))
	for len(queue) > 0 {
		name := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if seen[name] || g.modules[name] == nil || skip != nil && skip(name) {
			continue
		}
		seen[name] = true
		queue = append(queue, siteParent(name))
		for _, imp := range scanOf(g.r, g.modules[name]).Imports {
			if possibly || imp.When == pyscan.Always {
				queue = g.appendLoaded(queue, name, imp)
			}
		}
	}
	return seen
}

// isFallback reports whether a private module has an extension of its name,
// which Python takes instead. The source is then often meant for another build.
func (g *importGraph) isFallback(module string) bool {
	return g.compiled && g.modules[module].binary && strings.HasPrefix(path.Base(module), "_")
}

// makesModules reports whether a module has an import hook that could serve its
// whole package. A copy of six or of another library makes modules only below itself.
func (g *importGraph) makesModules(name string) bool {
	return scanOf(g.r, g.modules[name]).HooksFrom > 0 && !vendoredPath(name) && strings.Trim(path.Base(name), "_") != "six"
}

// mayDefine reports whether a package could have an attribute by the time that
// an import asks for it.
func (g *importGraph) mayDefine(pkg, name string, from origin) bool {
	m := g.modules[pkg]
	if m == nil || !m.folder || m.binary || m.source != nil && !m.regularPackage || name == "*" {
		return true
	}
	if slices.Contains([]string{"__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__", "__loader__", "__dict__", "__cached__", "__builtins__"}, name) {
		return true
	}
	file := &pyscan.File{}
	if m.source != nil {
		file = scanOf(g.r, m)
	}
	// In the package's own __init__.py, only the lines above have run.
	hasRun := func(line int) bool { return line > 0 && (from.module != pkg || line < from.line) }
	if file.Unsure || hasRun(file.Names[name]) {
		return true
	}
	// A module of that name in the sdist outweighs a mere chance.
	return (hasRun(file.OpenFrom) || g.assigned[name] || g.patched[pkg]) && !g.sourceHas(g.r, pkg+"/"+name)
}

func pathHasWord(name string, words ...string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '/' || r == '_' })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}

func vendoredPath(name string) bool {
	return pathHasWord(name, "vendor", "vendored", "vendors", "extern", "external", "externals", "thirdparty", "third", "bundled")
}

// platformPath reports whether a module's name ties it to an operating system.
func platformPath(name string) bool {
	for _, system := range []string{"windows", "win32", "darwin", "macos", "osx", "cocoa", "linux", "posix", "bsd", "sunos", "solaris", "android", "emscripten"} {
		if strings.Contains(strings.ToLower(name), system) {
			return true
		}
	}
	return pathHasWord(name, "win", "nt", "mac", "unix", "aix", "psaix", "ios", "java", "jython", "pypy")
}
