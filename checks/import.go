package checks

import (
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
)

func importRules() []Rule {
	return []Rule{{
		ID: "import-missing", Severity: Error,
		Summary: "A package ships every module that it always imports from itself",
		Doc: "Fires when a top-level import statement names a module of the wheel's own package that the wheel does not have, " +
			"or a top-level module that was left behind in the sdist and that no dependency is named after. " +
			"An import of `src.NAME` counts too. Imports in any block (`try`, `if`, `with`, a function) do not count, nor do modules that a namespace package, an import hook, " +
			"an extension or another project's wheel of this release can supply, unless that wheel is only another flavour of the package. " +
			"It only warns when the importing module is not loaded by the top-level package or an entry point, and is a test, an example, " +
			"vendored code, itself imported optionally, or a private or deeply nested module that no public module imports. No code is run, so imports by computed name are not seen. " +
			"With no sdist to show the module, it also only warns in a package that loads an import hook, and of a private module that only the Python fallback of a private extension needs. " +
			"A relative import that leads outside any package blocks too, and a module too large to parse warns. An sdist that is released alone only warns, since its build may make the module.",
		Fix:   "add the module to the wheel (is its folder listed in the build's packages?), or remove the import",
		check: checkImports, needs: needs(programs, facts.Python),
		skip: withoutContents,
	}, {
		ID: "import-conditional", Severity: Warning,
		Summary: "A package ships the modules that it sometimes imports from itself",
		Doc: "Fires when an import under an `if` or in a function names a module of the package that no file of the release has. " +
			"An import whose `ImportError` is caught does not count, nor does one in a test, in vendored code or for a type checker, nor a module that may be an extension or another platform's.",
		Fix:   "add the module to the build (does its folder have an __init__.py?), or remove the import",
		check: eachGraph(checkConditionalImports), needs: needs(programs), skip: withoutContents,
	}, {
		ID: "import-name", Severity: Error,
		Summary: "A name that a package imports from its own module is defined there",
		Doc: "Fires when a reachable module always runs `from .x import name`, or its absolute form, and `x` binds no such name under any condition. Star imports are followed. " +
			"An extension, and a module that may make names as it runs (`__getattr__`, `globals()`, `exec`), is trusted. " +
			"It warns of a module that is not reachable, but that users can import. A name that is missing from a package's `__init__.py` is reported by `import-missing`.",
		Fix:   "correct the import, or define the name",
		check: eachGraph(checkImportedNames), needs: needs(programs), skip: withoutContents,
	}, {
		ID: "import-undeclared", Severity: Warning,
		Summary: "A package declares what it always imports",
		Doc: "Fires when a reachable module always imports something that is not in the wheel or the standard library, and that no dependency, an extra's included, seems to supply. " +
			"Names are matched loosely, and a required dependency that matches no import may supply anything. For another package of the release, its modules and `Import-Name` decide. " +
			"A plug-in need not declare its host, and modules that only the host loads are left out.",
		Fix:   "add the project that has the module to the dependencies",
		check: eachGraph(checkUndeclaredImports), needs: needs(programs, dependencyLines, droppedImports), skip: withoutContents,
	}}
}

func checkImports(r *release) []Finding {
	if facts.Python.Full(r.scope) {
		return []Finding{found("the wheels' imports are past the limit of %d MiB, so none was checked", facts.Python.MaxKept>>20).
			withHint("check fewer packages at a time, or turn this rule off")}
	}
	return slices.Concat(eachGraph(checkSelfImports)(r), eachGraph(checkUnparsed)(r))
}

// checkSelfImports gives one finding for each missing module, at the first of
// its most severe imports.
func checkSelfImports(_ *release, g *site.Graph) []Finding {
	if g.Unbuilt != nil && g.Unbuilt.MayCompile() {
		return nil
	}
	var all faultList
	for _, importer := range g.Names {
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			if !g.Always(imp) {
				continue
			}
			if f, ok := escapingImport(g, importer, imp); ok {
				all.add(f)
			}
			for _, absent := range g.Missing(importer, imp) {
				severity := severityOf(g, site.Origin{Module: importer, Line: imp.Line}, absent)
				f := found("%s imports %s, which the wheel does not have", showModule(importer), showModule(absent))
				if g.SourceHas(absent) || g.LeftBehind(absent) {
					f.Message += ", though the sdist does"
				} else if g.Unbuilt != nil && severity != "" {
					f, severity = found("%s imports %s, which the sdist does not have; its build must make it", showModule(importer), showModule(absent)), Warning
				}
				all.report(absent, severity, f.inModule(g, importer, imp.Line))
			}
		}
	}
	return all.list()
}

func checkConditionalImports(_ *release, g *site.Graph) []Finding {
	if g.Unbuilt != nil && g.Unbuilt.MayCompile() {
		return nil
	}
	var all faultList
	reported := sync.OnceValue(func() map[string]bool { return alwaysMissing(g) })
	for _, importer := range g.Names {
		for _, imp := range g.Scan(g.Modules[importer]).Imports {
			if g.Always(imp) || imp.When&(pyparse.Caught|pyparse.IfTypeChecking|pyparse.IfMain) != 0 || imp.Minors&g.Pythons == 0 {
				continue
			}
			for _, absent := range g.Missing(importer, imp) {
				// By the time that a function runs, so has all of its module.
				from := site.Origin{Module: importer, Line: math.MaxInt}
				_, below := g.Split(absent)
				elsewhere := g.SourceHas(absent) || len(g.Suppliers()[absent]) > 0 || g.Modules[absent].HasStub()
				if !elsewhere && !site.IsTestOrDoc(below) && !site.IsPlatformSpecific(below) && severityOf(g, from, absent) == Error && !reported()[absent] {
					all.report(absent, Warning, found("%s may import %s, which no file of the release has", showModule(importer), showModule(absent)).inModule(g, importer, imp.Line))
				}
			}
		}
	}
	return all.list()
}

// alwaysMissing returns the modules that are left to checkSelfImports.
func alwaysMissing(g *site.Graph) map[string]bool {
	missing := map[string]bool{}
	for _, importer := range g.Names {
		for _, imp := range each.Filter(g.Scan(g.Modules[importer]).Imports, g.Always) {
			for _, absent := range g.Missing(importer, imp) {
				missing[absent] = missing[absent] || severityOf(g, site.Origin{Module: importer, Line: imp.Line}, absent) != ""
			}
		}
	}
	return missing
}

// escapingImport finds a relative import that leaves the top-level package, in a module
// that is sure to be loaded.
func escapingImport(g *site.Graph, importer string, imp pyparse.Import) (Finding, bool) {
	if imp.Level == 0 || !g.Needed[importer] || importer == "__init__" || g.Target(importer, imp) != "" {
		return Finding{}, false
	}
	f := found("%s has a relative import that leads outside any package, which Python refuses", showModule(importer))
	f.Severity = Error
	return f.inMember(g.Modules[importer].Source.Name, imp.Line).withHint("ship the package that holds the module, or import by the full name"), true
}

// severityOf rates a missing module by what imports it. It is "" for no fault.
func severityOf(g *site.Graph, from site.Origin, absent string) Severity {
	importer := from.Module
	_, absentBelow := g.Split(absent)
	_, below := g.Split(importer)
	inSource := g.SourceHas(absent)
	mayBeExtension := g.Compiled && !inSource && strings.HasPrefix(path.Base(absent), "_")
	severity := Error
	switch {
	case g.Needed[importer] && (!mayBeExtension || g.Certain()[importer]):
	case site.IsPlatformSpecific(below) && site.IsPlatformSpecific(absentBelow), !inSource && (site.IsPlatformSpecific(below) || site.IsPlatformSpecific(absentBelow) || g.IsData(importer, below)):
		return ""
	case site.IsTestOrDoc(below), site.IsVendored(below), g.Optional()[importer] && !inSource:
		severity = Warning
	case !g.Named()[importer] && !inSource:
		severity = Warning // dead code, too deep or too private for users to import
	case mayBeExtension:
		severity = Warning // one that not every build has
	}
	if inSource {
		return severity
	}
	if from.Follows(importer, g.Scan(g.Modules[importer])) {
		return ""
	}
	top, _, _ := strings.Cut(absent, "/")
	hooked := slices.ContainsFunc(g.Hooked[top], func(module string) bool { return module != importer })
	if hooked || g.DependsOnPart(absent) || g.HasStartupHook() {
		return Warning
	}
	return severity
}

func checkUnparsed(_ *release, g *site.Graph) []Finding {
	var all []Finding
	for _, m := range g.Modules {
		if file := g.Scan(m); file.Error != nil && !file.Broken() && file.Error.Message != "" {
			all = append(all, found("the module's imports were not checked: %s", file.Error.Message).inMember(m.Source.Name, 0).
				withHint("import the module in a test of the built wheel, and waive this").asWarning())
		}
	}
	slices.SortFunc(all, func(a, b Finding) int { return strings.Compare(a.Member, b.Member) })
	return all
}
