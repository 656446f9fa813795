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
	seen, reached := map[string]bool{}, g.ReachedAlone()
	for _, importer := range g.Names {
		loadedIn := reached[importer] & g.Pythons
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			top, _, _ := strings.Cut(imp.Module, ".")
			if imp.Level > 0 || loadedIn&site.Sure(imp) == 0 || seen[top] || len(seen) > maxListed {
				continue
			}
			seen[top] = true
			_, _, standard := cpython.Module(top)
			// import-missing reports src, and what was left in the sdist.
			if standard || strings.HasPrefix(top, "_") || top == "src" || g.Declared(top) || g.IsHost(top) || g.LeftBehind(top) || g.Vendors(top) {
				continue
			}
			all.report(top, Warning, found("%s imports %s, which no declared dependency seems to supply", showModule(importer), text.Word(top)).inModule(g, importer, imp.Line))
		}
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
