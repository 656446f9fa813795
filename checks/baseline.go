package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// A size jumps when it changes by both this factor and this many bytes.
const baselineSizeFactor, baselineSizeFloor = 2, 100 << 10

func baselineRules() []Rule {
	return []Rule{{
		ID: "baseline-unusable", Severity: Warning,
		Summary: "The baseline has an earlier release to compare with",
		Doc:     "`--baseline` is empty, has none of this release's packages, or has a file that cannot be read. That is expected of a first release.",
		Fix:     "put the previous release's files in the baseline folder",
		check:   checkBaselineUsable, needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-version", Severity: Error,
		Summary: "Each package's version is higher than in the baseline",
		Doc: "An index refuses a version that it already has, and installers ignore a lower one. " +
			"If the baseline has several versions of a package, the highest counts.",
		Fix:   "bump the version; for a fix to an older series, use that series' last release as the baseline",
		check: eachBaselinePair(checkBaselineVersion), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-platforms", Severity: Warning,
		Summary: "The release serves every platform that the baseline did",
		Doc: "The baseline had an sdist, or a wheel for some Python and platform, and this release has nothing for those users. " +
			"A higher minimum version of glibc or macOS is no loss, nor is a move to `abi3` or to a pure wheel.",
		Fix:   "check that every build job delivered its files; if support was dropped, say so in the release notes",
		check: eachBaselinePair(checkBaselinePlatforms), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-modules", Severity: Warning,
		Summary: "The wheels have every top-level module that the baseline's had",
		Doc:     "A module or package that the previous release installed is in none of this release's wheels, so importing it will fail.",
		Fix:     "check which packages the build backend finds; if the module was removed, say so in the release notes",
		check:   eachWheelChange(checkBaselineModules), needs: needs(baselineWheels), skip: withoutBaselineWheel,
	}, {
		ID: "baseline-dependencies", Severity: Warning,
		Summary: "New dependencies are pointed out",
		Doc:     "The release requires a package that the baseline did not, or that only an extra did. Users will install and trust it too.",
		Fix:     "check that the dependency is meant, and that its name is spelled right",
		check:   eachBaselinePair(checkBaselineDependencies), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-dependency-dropped", Severity: Error,
		Summary: "A dependency that the package still imports is still declared",
		Doc: "The baseline required a package that this release does not, and a reachable module always imports a module named after it. " +
			"It only warns if the dependency moved to an extra, is a plug-in's host, or may have been replaced by a new one.",
		Fix:   "declare the dependency again, even if another one brings it in, or remove the import",
		check: eachGraph(checkDroppedDependencies), needs: needs(programs, droppedImports),
		skip: func(r *release) string { return cmp.Or(withoutBaseline(r), withoutContents(r)) },
	}, {
		ID: "baseline-code", Severity: Error,
		Summary: "A package that had code still has some",
		Doc: "The baseline had code, and this release installs none. " +
			"It does not fire if the code may have moved: to a new dependency, to one that has the project's name in its own, or to another package of the release.",
		Fix:   "tell the build backend where the package is, and build again",
		check: checkBaselineCode, needs: needs(baselineWheels, siteTrees), skip: withoutBaseline,
	}, {
		ID: "baseline-files", Severity: Error,
		Summary: "A wheel keeps the runtime files that the source still has",
		Doc: "The baseline's wheel had templates, static files, translations, libraries or other data that this wheel lacks, though the sdist or the commit still has them (for a `.mo` file, its `.po`). " +
			"Tests, documentation, build inputs, the files of a removed package, and files that moved within the release do not count. " +
			"It only warns of a lost library that the source does not have, and when a new dependency is named after the project. The baseline needs a wheel.",
		Fix:   "add the files to the package data, and check the ignore patterns; if they are unused, delete them from the source",
		check: eachWheel(checkBaselineFiles), needs: needs(lostFiles), skip: withoutBaselineWheel,
	}, {
		ID: "baseline-entry-points", Severity: Warning,
		Summary: "The wheels have every command and plug-in that the baseline's had",
		Doc:     "A command, script or other entry point of the baseline is in none of the package's wheels, nor in a package of the release that it depends on.",
		Fix:     "restore the entry point; if it was removed or renamed on purpose, say so in the release notes",
		check:   eachWheelChange(checkBaselineEntryPoints), needs: needs(baselineWheels), skip: withoutBaselineWheel,
	}, {
		ID: "baseline-compiled", Severity: Warning,
		Summary: "A compiled package is still compiled",
		Doc:     "The baseline had extension modules, and now no wheel has any, or the wheel for the same platform has none. Some builds fall back to pure Python when the compiler fails.",
		Fix:     "look for a compiler error in the build's log",
		check:   eachWheelChange(checkBaselineCompiled), needs: needs(baselineWheels), skip: withoutBaselineWheel,
	}, {
		ID: "baseline-license", Severity: Warning,
		Summary: "A change of licence is pointed out",
		Doc: "The metadata names another licence than the baseline's did. A move from `License` or classifiers to an SPDX expression for the same licence is no change. " +
			"Licence files are not compared, nor is free text that names no well-known licence.",
		Fix:   "check that the change is meant, and say so in the release notes",
		check: eachBaselinePair(checkBaselineLicence), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-python", Severity: Warning,
		Summary: "A raised Requires-Python is pointed out",
		Doc:     "The lowest minor version of Python 3 that `Requires-Python` admits is higher than in the baseline. Users of the older Pythons stay on the old release.",
		Fix:     "check that the change is meant, and say so in the release notes",
		check:   eachBaselinePair(checkBaselinePython), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-startup-hook", Severity: Warning,
		Summary: "New code that runs when Python starts is pointed out",
		Doc: "A wheel has a `.pth` file whose `import` lines the baseline's wheels did not have, or a new `sitecustomize` or `usercustomize`. " +
			"Python runs these at every start, whether or not the package is imported.",
		Fix:   "read the file, and check that the project's own build made it",
		check: eachWheelChange(checkBaselineHooks), needs: needs(baselineWheels, facts.PthCode),
		skip: func(r *release) string { return cmp.Or(withoutBaselineWheel(r), withoutBaselineContents(r)) },
	}, {
		ID: "baseline-names", Severity: Warning,
		Summary: "A patch release keeps the public names of its top-level modules",
		Doc: "The major and minor version are the baseline's, and a top-level module lacks a name of its old `__all__` or, if it had none, " +
			"a name with no leading underscore that it defined or imported from its own package. A module that may make names as it runs is trusted.",
		Fix:   "restore the name, or raise the minor or major version",
		check: eachWheelChange(checkBaselineNames), needs: needs(baselineWheels, programs, facts.Python), skip: withoutBaselineContents,
	}, {
		ID: "baseline-size", Severity: Warning,
		Summary: "No file is far larger or smaller than in the baseline",
		Doc:     "A file is more than twice or less than half the size of the baseline's file with the same tags, and differs by more than 100 KiB.",
		Fix:     "list the archive, and look for files that were packed or left out by mistake",
		check:   eachBaselinePair(checkBaselineSizes), needs: needs(baselinePairs), skip: withoutBaseline,
	}}
}

func withoutBaseline(r *release) string { return skipIf(r.Baseline == nil, "no baseline was given") }

// An sdist does not say what it installs.
func withoutBaselineWheel(r *release) string {
	return cmp.Or(withoutBaseline(r), skipIf(r.Baseline != nil &&
		!slices.ContainsFunc(r.Baseline.Archives, func(a *dist.Archive) bool { return a.Kind == dist.Wheel }), "the baseline has no wheel"))
}

func withoutBaselineContents(r *release) string {
	return cmp.Or(withoutBaseline(r), withoutContents(r), skipIf(r.Baseline != nil && !r.Baseline.Inspected, "the baseline's members were not inspected"))
}

// A baselinePair is the newest build of one package on each side.
type baselinePair struct{ before, now build }

var baselinePairs = derive(func(r *release) []baselinePair {
	earlier := map[string]build{}
	for _, p := range groupProjects(r.Baseline.Archives) {
		earlier[p.key] = p.builds[len(p.builds)-1]
	}
	var pairs []baselinePair
	for _, p := range r.projects {
		if before, ok := earlier[p.key]; ok {
			pairs = append(pairs, baselinePair{before, p.builds[len(p.builds)-1]})
		}
	}
	return pairs
})

func eachBaselinePair(check func(before, now build) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		return each.FlatMap(baselinePairs.get(r), func(pair baselinePair) []Finding { return check(pair.before, pair.now) })
	}
}

func checkBaselineUsable(r *release) []Finding {
	if len(r.Baseline.Archives) == 0 {
		return []Finding{found("the baseline has no distributions, so nothing was compared")}
	}
	if len(baselinePairs.get(r)) == 0 {
		return []Finding{found("the baseline has none of this release's packages, so nothing was compared; it has %s", listOf(Packages(r.Baseline.Archives), showPackage))}
	}
	unread := each.Filter(r.Baseline.Archives, func(a *dist.Archive) bool {
		return a.Partial || a.Metadata == nil || !pep440.Valid(identity(a).Version)
	})
	return each.Map(unread, func(a *dist.Archive) Finding {
		return found("the baseline's %s cannot be read in full, so not all of it was compared", showArchive(a))
	})
}

func checkBaselineVersion(before, now build) []Finding {
	return findingIf(pep440.Valid(now.Version) && pep440.Compare(now.Version, before.Version) <= 0,
		found("%s is not higher than the baseline's %s", showPackage(now.Package), text.Word(before.Version)).inFile(now.archives[0].Name, 0))
}

// baselineModules returns the top-level modules, or nil if they are not known.
func baselineModules(b build) map[string]bool {
	wheels := each.Filter(b.archives, func(a *dist.Archive) bool { return a.Kind == dist.Wheel })
	if len(wheels) == 0 || slices.ContainsFunc(wheels, func(a *dist.Archive) bool { return a.Partial }) {
		return nil
	}
	modules := map[string]bool{}
	for _, a := range wheels {
		for _, m := range a.Members {
			at, inSite := site.InstallPath(m.Name)
			if n, ok := site.ParseExtensionName(m.Name); ok {
				at = n.Module + ".py"
			}
			module, isCode := strings.CutSuffix(at, ".py")
			if top, _, _ := strings.Cut(module, "/"); inSite && isCode && distname.Identifier(top) {
				modules[top] = true
			}
		}
	}
	return modules
}

func checkBaselineModules(_ *release, c wheelChange) []Finding {
	before, now := c.before, c.now
	kept := baselineModules(now)
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(baselineModules(before))), func(name string) bool { return kept[name] })
	return findingIf(kept != nil && len(lost) > 0,
		found("%s no longer installs %s, as %s did", showPackage(now.Package), listOf(lost, text.Word), text.Word(before.Version)))
}

func checkBaselineSizes(before, now build) []Finding {
	earlier := map[string]*dist.Archive{}
	for _, a := range before.archives {
		earlier[fileEnding(a)] = a
	}
	var findings []Finding
	for _, a := range now.archives {
		old := earlier[fileEnding(a)]
		if old == nil {
			continue
		}
		if small, large := min(a.Size, old.Size), max(a.Size, old.Size); large > small*baselineSizeFactor && large-small > baselineSizeFloor {
			findings = append(findings, found("the file has %d KiB, where %s had %d KiB", a.Size>>10, text.Word(old.Name), old.Size>>10).inFile(a.Name, 0))
		}
	}
	return findings
}
