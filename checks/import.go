package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/pyscan"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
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
			"A relative import that leads outside any package blocks too, and a module too large to scan warns.",
		Fix:   "add the module to the wheel (is its folder listed in the build's packages?), or remove the import",
		check: checkImports, needs: needs(siteTrees, facts.Python),
		skip: withoutContents,
	}}
}

func checkImports(r *release) []Finding {
	if facts.Python.Full(r.scope) {
		return []Finding{found("the wheels' imports are past the limit of %d MiB, so none was checked", facts.Python.MaxKept>>20).
			withHint("check fewer packages at a time, or turn this rule off")}
	}
	return slices.Concat(eachSiteTree(checkSelfImports)(r), eachSiteTree(checkUnscanned)(r))
}

// checkSelfImports gives one finding for each missing module, at the first of
// its most severe imports.
func checkSelfImports(r *release, t *site.Tree) []Finding {
	g := site.NewGraph(t, pythonScan(r, t))
	var all findingList
	index := map[string]int{}
	for _, importer := range g.Names {
		for _, imp := range g.Scan(t.Modules[importer]).Imports {
			if f, ok := escapingImport(g, importer, imp); ok {
				all.add(f)
			}
			for _, absent := range g.Missing(importer, imp) {
				severity := severityOf(g, site.Origin{Module: importer, Line: imp.Line}, absent)
				at, reported := index[absent]
				if severity == "" || reported && (severity == Warning || all.listed[at].Severity == Error) ||
					!all.hasRoomFor(Finding{Severity: severity, Member: t.Modules[importer].Source.Name}) {
					continue
				}
				f := found("%s imports %s, which the wheel does not have", text.Word(site.Dotted(importer)), text.Word(site.Dotted(absent)))
				if t.SourceHas(absent) || t.LeftBehind(absent) {
					f.Message += ", though the sdist does"
				}
				f = f.inMember(t.Modules[importer].Source.Name, imp.Line)
				f.Severity = severity
				if reported {
					all.listed[at] = f
				} else {
					index[absent], all.listed = len(all.listed), append(all.listed, f)
				}
			}
		}
	}
	return all.list()
}

// escapingImport finds a relative import that leaves the top-level package, in a module
// that is sure to be loaded.
func escapingImport(g *site.Graph, importer string, imp pyscan.Import) (Finding, bool) {
	if imp.When != pyscan.Always || imp.Level == 0 || !g.Needed[importer] || importer == "__init__" || g.Target(importer, imp) != "" {
		return Finding{}, false
	}
	f := found("%s has a relative import that leads outside any package, which Python refuses", text.Word(site.Dotted(importer)))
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

func checkUnscanned(r *release, t *site.Tree) []Finding {
	var all []Finding
	for _, name := range t.Paths {
		var f Finding
		switch file, status := facts.Python.Of(r.scope, t.Wheel, t.Files[name]); {
		case status == facts.TooLarge:
			f = found("the module's imports were not checked: it is past the limit of %d MiB", facts.Python.MaxSize>>20)
		case status == facts.Computed && file.Limited:
			f = found("the module's imports were not checked: they are past the limit of 4 MiB, or of 128 KiB in one statement")
		default:
			continue
		}
		all = append(all, f.inMember(t.Files[name].Name, 0).withHint("import the module in a test of the built wheel, and waive this").asWarning())
	}
	return all
}

// pythonScan looks up a wheel's modules in facts.Python, which the rule must need.
func pythonScan(r *release, t *site.Tree) site.Scan {
	unsure, empty := &pyscan.File{Unsure: true}, &pyscan.File{}
	return func(m *site.Module) *pyscan.File {
		if m.Source == nil {
			return unsure
		}
		if file, status := facts.Python.Of(r.scope, t.Wheel, m.Source); status == facts.Computed {
			return file
		}
		if m.Source.Read && m.Source.Size == 0 && r.Contents != nil && !facts.Python.Full(r.scope) {
			return empty
		}
		return unsure
	}
}
