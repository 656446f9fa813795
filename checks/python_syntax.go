package checks

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/cpython"
	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func pythonRules() []Rule {
	return []Rule{{
		ID: "python-syntax", Severity: Error,
		Summary: "Every module is valid Python",
		Doc: "Fires when a reachable module does not parse, or any module has a merge's conflict markers. A module is reachable if a top-level package or an entry point " +
			"imports it with no condition but a test of `sys.version_info`. Any other module warns, templates and test data aside. " +
			"So does one that only Pythons newer than 3.15 load, since its syntax may be newer than the gate knows. " +
			"This rule and the others that read Python source also apply to an sdist that is released alone, if it has one package of the project's name.",
		Fix:   "correct the module, and build again",
		check: eachProgram(checkSyntax), needs: needs(programs), skip: withoutContents,
	}, {
		ID: "python-too-old", Severity: Error,
		Summary: "Every Python that may install a package can import it",
		Doc: "Fires when a reachable module uses syntax, or always imports a standard module, that is newer than a Python which `Requires-Python` and the wheel's tags admit. " +
			"A floor below 3.8, or none, counts as 3.8. Code behind a test of `sys.version_info` is judged for the versions that pass it, and a declared backport supplies its module. " +
			"It warns of a module that is not reachable, but that users can import.",
		Fix:   "raise requires-python, or import the newer code only under a test of sys.version_info",
		check: eachProgram(checkOldestPython), needs: needs(programs), skip: withoutContents,
	}, {
		ID: "python-module-removed", Severity: Warning,
		Summary: "A package imports no standard module that Python has removed",
		Doc:     "Fires when a reachable module always imports a standard module, such as `cgi` or `distutils`, that a newer Python which may install the package no longer has. A declared backport supplies its module.",
		Fix:     "use the module's replacement, or depend on a backport of it",
		check:   eachProgram(checkRemovedModules), needs: needs(programs), skip: withoutContents,
	}, versionAttributeRule()}
}

func checkSyntax(_ *release, g *site.Graph, pythons pyparse.Minors) []Finding {
	broken := map[string]*pyparse.Error{}
	for name, m := range g.Modules {
		if file := g.Scan(m); file.Broken() {
			broken[name] = file.Error
		}
	}
	var all findingList
	importedIn := sync.OnceValue(g.ImportedIn)
	forOthers := func(name string) bool {
		in, imported := importedIn()[name]
		return g.Reached()[name] != 0 || imported && in&pythons == 0
	}
	for _, name := range slices.Sorted(maps.Keys(broken)) {
		f := found("the module is not valid Python: %s", broken[name].Message).inModule(g, name, broken[name].Line)
		_, below := g.Split(name)
		loadedIn := g.Reached()[name] & pythons
		switch {
		case broken[name].Kind == pyparse.Conflict:
			f.Message, f.Hint = "the module has a merge's conflict markers", "finish the merge, and build again"
		case loadedIn == 0 && strings.Contains(name, "/site-packages/"):
			continue // packed-venv reports the folder
		case pythons == 0, loadedIn == 0 && (forOthers(name) || g.IsTemplate(name, below)):
			continue // it is for other Pythons, or is not run
		case loadedIn == 0 || g.Modules[name].Binary:
			f = f.asWarning()
		case loadedIn&^pythonsFrom(pyparse.Newest+1) == 0:
			f = found("the module is not valid in Python 3.%d, the newest that the gate knows: %s", pyparse.Newest, broken[name].Message).
				inMember(f.Member, f.Line).withHint("if the syntax is newer, update skillgate; otherwise correct the module").asWarning()
		}
		all.add(f)
	}
	return all.list()
}

func checkOldestPython(_ *release, g *site.Graph, pythons pyparse.Minors) []Finding {
	requires := g.Wheel.Metadata.Get("Requires-Python")
	stated := "Requires-Python is " + text.Quote(requires)
	if requires == "" {
		if stated = "there is no Requires-Python"; g.IsDynamic("Requires-Python") {
			return nil
		}
	}
	var all faultList
	for _, name := range g.Names {
		use := g.Scan(g.Modules[name]).Syntax
		if older := pythons &^ pythonsFrom(use.Minor); older != 0 && !g.Modules[name].Binary {
			all.report(use.Name, severityIn(g, name, older), found("the module has %s, which needs Python 3.%d, but %s", use.Name, use.Minor, stated).inModule(g, name, use.Line))
		}
	}
	eachStandardImport(g, func(importer string, imp pyparse.Import, module string, first, _ int) {
		older := pythons & site.Sure(imp) &^ pythonsFrom(first)
		if older == 0 {
			return
		}
		top, _, _ := strings.Cut(module, ".")
		declared, sameName := g.HasBackport(top)
		f := found("%s imports %s, which needs Python 3.%d, but %s", showModule(importer), text.Word(module), first, stated).inModule(g, importer, imp.Line)
		severity := severityIn(g, importer, older)
		switch {
		case sameName && top == module, severity == Warning && imp.When&pyparse.AfterGuard != 0:
			return
		case severity == Error && declared && !sameName:
			severity, f.Hint = Warning, "import the declared backport by its own name, which begins with backports., in older Pythons"
		case severity == Error && !g.DeclaresAll():
			severity = Warning
		}
		all.report(module, severity, f)
	})
	return all.list()
}

func checkRemovedModules(_ *release, g *site.Graph, pythons pyparse.Minors) []Finding {
	var all faultList
	eachStandardImport(g, func(importer string, imp pyparse.Import, module string, _, last int) {
		if last >= cpython.Newest || pythons&site.Sure(imp)&pythonsFrom(last+1)&g.Reached()[importer] == 0 {
			return
		}
		top, _, _ := strings.Cut(module, ".")
		if _, supplied := g.HasBackport(top); !supplied {
			all.report(module, Warning, found("%s imports %s, which Python 3.%d removed", showModule(importer), text.Word(module), last+1).inModule(g, importer, imp.Line))
		}
	})
	return all.list()
}

// eachStandardImport visits the imports of standard modules that only some Pythons have.
// It gives the outermost such module of each.
func eachStandardImport(g *site.Graph, visit func(importer string, imp pyparse.Import, module string, first, last int)) {
	for _, importer := range g.Names {
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			if imp.Level > 0 || site.Sure(imp) == 0 || len(imp.Module) > 100 { // no standard name is that long
				continue
			}
			everywhere := func(module string) bool {
				first, last, ok := cpython.Module(module)
				if ok && (first > cpython.Oldest || last < cpython.Newest) {
					visit(importer, imp, module, first, last)
					return false
				}
				return ok
			}
			inAll := true
			for end := 1; end <= len(imp.Module) && inAll; end++ {
				inAll = end < len(imp.Module) && imp.Module[end] != '.' || everywhere(imp.Module[:end])
			}
			for i := 0; i < len(imp.Names) && inAll; i++ {
				everywhere(imp.Module + "." + imp.Names[i])
			}
		}
	}
}

func showModule(path string) string { return text.Word(site.Dotted(path)) }
