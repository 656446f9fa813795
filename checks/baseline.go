package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pep508"
	"github.com/skillgate/skillgate/checks/internal/platform"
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
		check:   eachBaselinePair(checkBaselineModules), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-dependencies", Severity: Warning,
		Summary: "New dependencies are pointed out",
		Doc:     "The release requires a package that the baseline did not, or that only an extra did. Users will install and trust it too.",
		Fix:     "check that the dependency is meant, and that its name is spelled right",
		check:   eachBaselinePair(checkBaselineDependencies), needs: needs(baselinePairs), skip: withoutBaseline,
	}, {
		ID: "baseline-size", Severity: Warning,
		Summary: "No file is far larger or smaller than in the baseline",
		Doc:     "A file is more than twice or less than half the size of the baseline's file with the same tags, and differs by more than 100 KiB.",
		Fix:     "list the archive, and look for files that were packed or left out by mistake",
		check:   eachBaselinePair(checkBaselineSizes), needs: needs(baselinePairs), skip: withoutBaseline,
	}}
}

func withoutBaseline(r *release) string { return skipIf(r.Baseline == nil, "no baseline was given") }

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

func checkBaselineModules(before, now build) []Finding {
	kept := baselineModules(now)
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(baselineModules(before))), func(name string) bool { return kept[name] })
	return findingIf(kept != nil && len(lost) > 0,
		found("%s no longer installs %s, as %s did", showPackage(now.Package), listOf(lost, text.Word), text.Word(before.Version)))
}

// baselineDependencies maps each dependency to whether it is needed without an
// extra. It is nil if no file says: an older sdist need not list any.
func baselineDependencies(b build) map[string]bool {
	var all map[string]bool
	for _, a := range b.archives {
		lines := a.Metadata.All("Requires-Dist")
		if all == nil && a.Metadata != nil && (a.Kind == dist.Wheel || len(lines) > 0) {
			all = map[string]bool{}
		}
		for _, line := range lines {
			if req, err := pep508.ParseRequirement(strings.TrimSpace(line)); err == nil {
				name := pep440.NormalName(req.Name)
				all[name] = all[name] || !baselineNeedsExtra(req.Marker)
			}
		}
	}
	return all
}

func baselineNeedsExtra(m *pep508.Marker) bool {
	return m != nil && (m.Left.Variable == "extra" || m.Right.Variable == "extra" || slices.ContainsFunc(m.Terms, baselineNeedsExtra))
}

func checkBaselineDependencies(before, now build) []Finding {
	old := baselineDependencies(before)
	var added []string
	for name, always := range baselineDependencies(now) {
		if wasAlways, was := old[name]; name != now.key().Name && (!was || always && !wasAlways) {
			added = append(added, name)
		}
	}
	slices.Sort(added)
	return findingIf(old != nil && len(added) > 0,
		found("%s requires %s, which %s did not", showPackage(now.Package), listOf(added, text.Word), text.Word(before.Version)))
}

func checkBaselineSizes(before, now build) []Finding {
	ending := func(a *dist.Archive) string { return strings.TrimPrefix(a.Name, a.Project+"-"+a.Version) }
	earlier := map[string]*dist.Archive{}
	for _, a := range before.archives {
		earlier[ending(a)] = a
	}
	var findings []Finding
	for _, a := range now.archives {
		old := earlier[ending(a)]
		if old == nil {
			continue
		}
		if small, large := min(a.Size, old.Size), max(a.Size, old.Size); large > small*baselineSizeFactor && large-small > baselineSizeFloor {
			findings = append(findings, found("the file has %d KiB, where %s had %d KiB", a.Size>>10, text.Word(old.Name), old.Size>>10).inFile(a.Name, 0))
		}
	}
	return findings
}

// An installTarget is a Python and a system, of any version, that can install a file.
type installTarget struct{ python, system string }

func installTargets(b build) map[installTarget]string {
	all := map[installTarget]string{}
	for _, a := range b.archives {
		name, err := parseFilename(a)
		if a.Kind == dist.Sdist {
			all[installTarget{}] = "an sdist"
		} else if err == nil && name.Tags.Count() <= maxWheelTags {
			for _, tag := range name.Tags.Expand() {
				parts := strings.Split(tag, "-")
				for _, system := range baselineSystems(parts[2]) {
					all[installTarget{parts[0] + "-" + parts[1], system}] = tag
				}
			}
		}
	}
	return all
}

func baselineSystems(tag string) []string {
	systems := each.Map(platform.Targets(tag), func(t platform.Target) string { return t.Family + " " + t.Machine })
	if systems == nil {
		return []string{tag}
	}
	return systems
}

func (a installTarget) includes(old installTarget) bool {
	if a == old || a.system == "" || old.system == "" || a.system != old.system && a.system != "any" {
		return a == old
	}
	python, abi, _ := strings.Cut(a.python, "-")
	oldPython, _, _ := strings.Cut(old.python, "-")
	switch {
	case abi == "abi3" && strings.HasPrefix(oldPython, "cp") && !strings.HasSuffix(old.python, "t"):
		return len(python) < len(oldPython) || len(python) == len(oldPython) && python <= oldPython
	case abi == "none" && python == "py3":
		return !strings.HasPrefix(oldPython, "py2") && !strings.HasPrefix(oldPython, "cp2")
	}
	return a.python == old.python
}

func checkBaselinePlatforms(before, now build) []Finding {
	served := slices.Collect(maps.Keys(installTargets(now)))
	lost := map[string]bool{}
	for old, tag := range installTargets(before) {
		if !slices.ContainsFunc(served, func(a installTarget) bool { return a.includes(old) }) {
			lost[tag] = true
		}
	}
	shown := listOf(slices.Sorted(maps.Keys(lost)), func(tag string) string {
		if tag == "an sdist" {
			return tag
		}
		return text.Word(tag)
	})
	return findingIf(len(lost) > 0, found("%s lacks what %s had: %s", showPackage(now.Package), text.Word(before.Version), shown))
}
