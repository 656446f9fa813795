package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/pyscan"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func importRules() []Rule {
	return []Rule{{
		ID:      "import-missing",
		Summary: "A package ships every module that it always imports from itself",
		Doc: "Fires when a top-level import statement names a module of the wheel's own package that the wheel does not have, " +
			"or a top-level module that was left behind in the sdist and that no dependency is named after. " +
			"An import of `src.NAME` counts too. Imports in any block (`try`, `if`, `with`, a function) do not count, nor do modules that a namespace package, an import hook, " +
			"an extension or another project's wheel of this release can supply, unless that wheel is only another flavour of the package. " +
			"It only warns when the importing module is not loaded by the top-level package or an entry point, and is a test, an example, " +
			"vendored code, itself imported optionally, or a private or deeply nested module that no public module imports. No code is run, so imports by computed name are not seen. " +
			"With no sdist to show the module, it also only warns in a package that loads an import hook, and of a private module that only the Python fallback of a private extension needs. " +
			"A relative import that leads outside any package blocks too, and a module too large to scan warns.",
		Fix:      "add the module to the wheel (is its folder listed in the build's packages?), or remove the import",
		Severity: Error,
		check:    checkImports,
		skip:     withoutContents,
	}}
}

func checkImports(r *release) []Finding {
	if r.Contents.imports.full() {
		return []Finding{found("the wheels' imports are past the limit of %d MiB, so none was checked", maxImportFacts>>20).
			withHint("check fewer packages at a time, or turn this rule off")}
	}
	return slices.Concat(eachSiteTree(checkSelfImports)(r), eachSiteTree(checkUnscanned)(r))
}

func checkUnscanned(r *release, t *siteTree) []Finding {
	var all []Finding
	for _, name := range t.paths {
		if m := t.files[name]; strings.HasSuffix(name, ".py") && scanOf(r, &siteModule{source: m}).Limited {
			all = append(all, found("the module's imports were not checked: they are past the limit of 4 MiB, or of 128 KiB in one statement").
				inMember(m.Name, 0).withHint("import the module in a test of the built wheel, and waive this").asWarning())
		}
	}
	return all
}

// checkSelfImports gives one finding for each missing module, at the first of
// its gravest imports.
func checkSelfImports(r *release, t *siteTree) []Finding {
	g := newImportGraph(r, t)
	var all []Finding
	var limit findingCap
	index := map[string]int{}
	for _, importer := range g.names {
		for _, imp := range scanOf(r, t.modules[importer]).Imports {
			if f, ok := g.escapes(importer, imp); ok && limit.admits(f) {
				all = append(all, f)
			}
			for _, absent := range g.missing(importer, imp) {
				severity := g.gravity(origin{importer, imp.Line}, absent)
				at, reported := index[absent]
				if severity == "" || reported && (severity == Warning || all[at].Severity == Error) || !limit.admits(Finding{Severity: severity}) {
					continue
				}
				f := found("%s imports %s, which the wheel does not have", text.Word(dottedModule(importer)), text.Word(dottedModule(absent)))
				if t.sourceHas(r, absent) || t.leftBehind(r, absent) {
					f.Message += ", though the sdist does"
				}
				f = f.inMember(t.modules[importer].source.Name, imp.Line)
				f.Severity = severity
				if reported {
					all[at] = f
				} else {
					index[absent], all = len(all), append(all, f)
				}
			}
		}
	}
	return append(all, limit.rest()...)
}

// escapes finds a relative import that leaves the top-level package, in a module
// that is sure to be loaded.
func (g *importGraph) escapes(importer string, imp pyscan.Import) (Finding, bool) {
	if imp.When != pyscan.Always || imp.Level == 0 || !g.needed[importer] || importer == "__init__" || g.target(importer, imp) != "" {
		return Finding{}, false
	}
	f := found("%s has a relative import that leads outside any package, which Python refuses", text.Word(dottedModule(importer)))
	f.Severity = Error
	return f.inMember(g.modules[importer].source.Name, imp.Line).withHint("ship the package that holds the module, or import by the full name"), true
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
	top, below, _ := strings.Cut(target, "/")
	// The folder src is on the path in a checkout, but is not installed.
	fromCheckout := top == "src" && g.modules[top] == nil && g.modules[below].importable()
	if fromCheckout || g.needed[importer] && g.leftBehind(g.r, top) {
		return []string{top}
	}
	var absent []string
	from := origin{importer, imp.Line}
	shipped := func(module string) bool {
		state, name := g.resolve(g.r, module, from)
		if state == moduleMissing || state != moduleShipped && g.sourceHas(g.r, name) && (state == moduleDynamic || g.ownsFolder(siteParent(name))) {
			absent = append(absent, name)
		}
		return state == moduleShipped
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

// gravity weighs a missing module by who imports it. It is "" for no fault.
func (g *importGraph) gravity(from origin, absent string) Severity {
	importer := from.module
	_, absentBelow := g.split(absent)
	_, below := g.split(importer)
	inSource := g.sourceHas(g.r, absent)
	mayBeExtension := g.compiled && !inSource && strings.HasPrefix(path.Base(absent), "_")
	severity := Error
	switch {
	case g.needed[importer] && (!mayBeExtension || g.certain()[importer]):
	case platformPath(below) && platformPath(absentBelow), !inSource && (platformPath(below) || platformPath(absentBelow) || g.isData(importer, below)):
		return ""
	case besideTheCode(below), vendoredPath(below), g.optional()[importer] && !inSource:
		severity = Warning
	case !g.named()[importer] && !inSource:
		severity = Warning // dead code, too deep or too private for users to import
	case mayBeExtension:
		severity = Warning // one that not every build has
	}
	if inSource {
		return severity
	}
	if from.follows(importer, scanOf(g.r, g.modules[importer])) {
		return ""
	}
	top, _, _ := strings.Cut(absent, "/")
	hooked := slices.ContainsFunc(g.hooked[top], func(module string) bool { return module != importer })
	if hooked || g.dependsOnPart(g.r, absent) || g.startsCode() {
		return Warning
	}
	return severity
}

// isData reports whether a module is there to be read or copied, and not imported.
func (g *importGraph) isData(module, below string) bool {
	folder := siteParent(below)
	return pathHasWord(folder, "template", "templates", "testdata", "fixtures") || pathHasWord(folder, "data") && !g.modules[siteParent(module)].regularPackage
}

// startsCode reports whether a .pth file could install an import hook of the
// wheel's. Those that setuptools writes for a namespace do not.
func (g *importGraph) startsCode() bool {
	return once(g.r, "start-up hooks of "+g.wheel.Name, func(*release) bool {
		return slices.ContainsFunc(g.paths, func(name string) bool { return isPathFile(name) && !strings.HasSuffix(name, "-nspkg.pth") }) &&
			slices.ContainsFunc(g.names, g.makesModules)
	})
}

// dependsOnPart reports whether a dependency is named after a module, as
// demo-forge is after demo.forge, and so may install into this package.
func (t *siteTree) dependsOnPart(r *release, module string) bool {
	want := pep440.NormalName(dottedModule(module))
	return t.requires(r, func(name string) bool { return name == want || strings.HasPrefix(name, want+"-") })
}

// requiredName returns the normal name that a requirement starts with.
func requiredName(requirement string) string {
	requirement = strings.TrimSpace(requirement) + " "
	return pep440.NormalName(requirement[:strings.IndexAny(requirement, " \t\n[(<>=!~;@")])
}
