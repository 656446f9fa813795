package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/pep440"
	"github.com/skillgate/skillgate/checks/internal/pyscan"
	"github.com/skillgate/skillgate/checks/internal/text"
)

func importRules() []Rule {
	return []Rule{{
		ID:      "import-missing",
		Summary: "A package ships every module that it always imports from itself",
		Doc: "Fires when a top-level import statement names a module of the wheel's own package that the wheel does not have. " +
			"Imports in any block (`try`, `if`, `with`, a function) do not count, nor do modules that a namespace package, an import hook, " +
			"an extension or another project's wheel of this release can supply. " +
			"It only warns when the importing module is not loaded by the top-level package or an entry point, and is a test, an example, " +
			"vendored code, itself imported optionally, or a private or deeply nested module that no public module imports. No code is run, so imports by computed name are not seen.",
		Fix:      "add the module to the wheel (is its folder listed in the build's packages?), or remove the import",
		Severity: Error,
		check:    eachSiteTree(checkSelfImports),
		skip:     withoutImportFacts,
	}}
}

// checkSelfImports gives one finding for each missing module, at the first of
// its gravest imports.
func checkSelfImports(r *release, t *siteTree) []Finding {
	const most = 1000 // warnings and errors, each
	g := newImportGraph(r, t)
	var all []Finding
	index, count := map[string]int{}, map[Severity]int{}
	for _, importer := range g.names {
		for _, imp := range scanOf(r, t.modules[importer]).Imports {
			for _, absent := range g.missing(importer, imp) {
				severity := g.gravity(importer, absent)
				at, reported := index[absent]
				if severity == "" || count[severity] >= most || reported && (severity == Warning || all[at].Severity == Error) {
					continue
				}
				f := found("%s imports %s, which the wheel does not have", text.Word(dottedModule(importer)), text.Word(dottedModule(absent)))
				if t.sourceHas(r, absent) {
					f.Message += ", though the sdist does"
				}
				f = f.inMember(t.modules[importer].source.Name, imp.Line)
				f.Severity = severity
				count[severity]++
				if reported {
					all[at] = f
				} else {
					index[absent], all = len(all), append(all, f)
				}
			}
		}
	}
	return all
}

// missing returns the modules of its own that an import is sure to need in vain.
func (g *importGraph) missing(importer string, imp pyscan.Import) []string {
	if imp.When != pyscan.Always {
		return nil
	}
	target := g.target(importer, imp)
	if target == "" {
		return nil
	}
	var absent []string
	shipped := func(module string) bool {
		state, name := g.resolve(g.r, module)
		if state == moduleMissing || state != moduleShipped && g.sourceHas(g.r, name) && (state == moduleDynamic || g.ownsFolder(siteParent(name))) {
			absent = append(absent, name)
		}
		return state == moduleShipped
	}
	if shipped(target) {
		for _, name := range imp.Names {
			if !g.mayDefine(target, name, importer, imp.Line) {
				shipped(target + "/" + name)
			}
		}
	}
	return absent
}

// gravity weighs a missing module by who imports it. It is "" for no fault.
func (g *importGraph) gravity(importer, absent string) Severity {
	top, absentBelow, _ := strings.Cut(absent, "/")
	_, below, _ := strings.Cut(importer, "/")
	inSource := g.sourceHas(g.r, absent)
	severity := Error
	switch {
	case g.needed[importer]:
	case platformPath(below), !inSource && platformPath(absentBelow), pathHasWord(siteParent(below), "template", "templates", "testdata", "fixtures", "data") && !inSource:
		return ""
	case besideTheCode(below), vendoredPath(below), g.optional[importer] && !inSource:
		severity = Warning
	case !g.named[importer] && !inSource:
		severity = Warning // dead code, too deep or too private for users to import
	case g.compiled && !inSource && strings.HasPrefix(path.Base(absent), "_"):
		severity = Warning // perhaps an extension that not every build has
	}
	if inSource {
		return severity
	}
	if scanOf(g.r, g.modules[importer]).Hooks {
		return ""
	}
	if g.hooked[top] || g.dependsOnPart(absent) {
		return Warning
	}
	return severity
}

// dependsOnPart reports whether a dependency is named after a module, as
// demo-forge is after demo.forge, and so may install into this package.
func (t *siteTree) dependsOnPart(module string) bool {
	want := pep440.NormalName(dottedModule(module))
	return slices.ContainsFunc(t.wheel.Metadata.All("Requires-Dist"), func(requirement string) bool {
		requirement = strings.TrimSpace(requirement) + " "
		name := pep440.NormalName(requirement[:strings.IndexAny(requirement, " \t\n[(<>=!~;@")])
		return name == want || strings.HasPrefix(name, want+"-")
	})
}
