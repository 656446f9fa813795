package checks

import (
	"strings"

	"github.com/skillgate/skillgate/checks/internal/cpython"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func checkImportedNames(_ *release, g *site.Graph) []Finding {
	var all faultList
	for _, importer := range g.Names {
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			if site.Sure(imp) == 0 || imp.Names == nil {
				continue
			}
			target := g.Target(importer, imp)
			// The standard library comes first on the path.
			if top, _, _ := strings.Cut(target, "/"); g.Modules[target] == nil || g.Modules[target].IsPackage() || imp.Level == 0 && site.IsStdlib(top) {
				continue
			}
			for _, name := range imp.Names {
				if g.Lacks(target, name) {
					f := found("%s imports %s from %s, which does not define it", showModule(importer), text.Word(name), showModule(target))
					all.report(target+"."+name, severityIn(g, importer, g.Pythons&imp.Minors), f.inModule(g, importer, imp.Line))
				}
			}
		}
	}
	return all.list()
}

func checkUndeclaredImports(r *release, g *site.Graph) []Finding {
	if !g.DeclaresAll() || g.Unbuilt != nil && g.Unbuilt.MayCompile() {
		return nil
	}
	var all faultList
	for _, imp := range outsideImports(g) {
		// import-missing reports src, and what was left in the sdist.
		_, dropped := droppedImports.get(r)[g][imp.top]
		if dropped || strings.HasPrefix(imp.top, "_") || imp.top == "src" || g.Declared(imp.top) || g.IsHost(imp.top) || g.LeftBehind(imp.top) {
			continue
		}
		all.report(imp.top, Warning, found("%s imports %s, which no declared dependency seems to supply", showModule(imp.module), text.Word(imp.top)).inModule(g, imp.module, imp.line))
	}
	if len(all.listed) == 0 {
		return nil
	}
	var required []string
	for _, l := range dependencyLines.get(r)[g.Wheel] {
		if l.required() && l.err == nil && l.Marker == nil {
			required = append(required, pep440.NormalName(l.Name))
		}
	}
	if len(g.Unexplained(required)) > 0 {
		return nil
	}
	return all.list()
}

// An outsideImport is the first sure import of a top-level module by a reachable one.
type outsideImport struct {
	top, module string
	line        int
}

// outsideImports leaves out the standard library, and what the wheel has a vendored copy of.
func outsideImports(g *site.Graph) (all []outsideImport) {
	seen, reached := map[string]bool{}, g.ReachedAlone()
	for _, importer := range g.Names {
		loadedIn := reached[importer] & g.Pythons
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			top, _, _ := strings.Cut(imp.Module, ".")
			if imp.Level > 0 || loadedIn&site.Sure(imp) == 0 || seen[top] || len(seen) > maxListed {
				continue
			}
			seen[top] = true
			if _, _, standard := cpython.Module(top); !standard && !g.Modules[top].Importable() && !g.Vendors(top) {
				all = append(all, outsideImport{top, importer, imp.Line})
			}
		}
	}
	return all
}
