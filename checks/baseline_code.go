package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// codeGone reports whether the baseline had code, and neither the release nor a dependency can have it now.
func (c wheelChange) codeGone() bool {
	if slices.ContainsFunc(c.wheels, installsCode) || slices.ContainsFunc(c.now.archives, func(a *dist.Archive) bool {
		return a.Partial || a.Metadata == nil || len(c.wheels) == 0 && slices.ContainsFunc(a.Members, func(m dist.Member) bool {
			return m.Type != dist.Directory && isSdistContent(memberPath(a, m.Name), c.now.key().Name)
		})
	}) {
		return false
	}
	old := baselineDependencies(c.before)
	for name, always := range baselineDependencies(c.now) {
		// Code may also move to a dependency that was already there, such as demo-core.
		if always && (!old[name] || strings.Contains(name, c.now.key().Name)) {
			return false
		}
	}
	return slices.ContainsFunc(c.earlierTrees(), func(t *site.Tree) bool {
		return slices.ContainsFunc(t.Paths, func(name string) bool {
			_, below := t.Split(name)
			return isCode(t, name) && !site.IsTestOrDoc(below) && !site.InTestFolder(name) &&
				!slices.ContainsFunc(c.all, func(other *site.Tree) bool { return other.Project != t.Project && other.Files[name] != nil }) &&
				// A package of data may only have emptied its __init__.py.
				!slices.ContainsFunc(c.wheels, func(now *site.Tree) bool { return now.Files[name] != nil && strings.HasSuffix(name, "/__init__.py") })
		})
	})
}

func installsCode(t *site.Tree) bool {
	return slices.ContainsFunc(t.Paths, func(name string) bool { return isCode(t, name) }) ||
		slices.ContainsFunc(t.Elsewhere, func(name string) bool { return strings.Contains(name, ".data/scripts/") })
}

func checkBaselineCode(r *release) []Finding {
	said := map[string]bool{} // the files that another rule blocks for being empty
	for rule, findings := range map[string][]Finding{"wheel-empty": eachSiteTree(checkEmptyWheel)(r), "release-empty": checkEmptyReleases(r)} {
		for _, f := range findings {
			said[f.File] = said[f.File] || f.Blocks() && !r.Contents.isOff(rule)
		}
	}
	return each.FlatMap(baselineWheels.get(r), func(c wheelChange) []Finding {
		return findingIf(c.codeGone() && !slices.ContainsFunc(c.now.archives, func(a *dist.Archive) bool { return said[a.Name] }),
			found("%s has no code, where %s had, and no new dependency could supply it", showPackage(c.now.Package), text.Word(c.before.Version)).inFile(c.now.archives[0].Name, 0))
	})
}

func checkBaselineCompiled(_ *release, c wheelChange) []Finding {
	extensions := func(t *site.Tree) []string {
		return each.Filter(t.Paths, func(name string) bool {
			_, ok := site.ParseExtensionName(name)
			return ok && !isSharedLibrary(name) && !site.InTestFolder(name)
		})
	}
	compiled := func(t *site.Tree) bool { return len(extensions(t)) > 0 }
	allPure := !slices.ContainsFunc(c.wheels, compiled)
	var all []Finding
	for _, t := range c.wheels {
		earlier, samePlatform := c.counterparts(t)
		if allPure {
			earlier = c.oldWheels
		}
		if at := slices.IndexFunc(earlier, compiled); at >= 0 && !compiled(t) && (allPure || samePlatform) {
			all = append(all, found("the wheel has no extension module, where %s had %s", text.Word(c.before.Version), listOf(extensions(earlier[at]), text.Quote)).inFile(t.Wheel.Name, 0))
		}
	}
	return all
}

func checkBaselineNames(r *release, c wheelChange) []Finding {
	earlier := c.earlierTrees()
	at := slices.IndexFunc(programs.get(r), func(p program) bool { return slices.Contains(c.now.archives, p.archive) })
	if at < 0 || len(earlier) == 0 || !isPatchRelease(c.before.Version, c.now.Version) {
		return nil
	}
	g := programs.get(r)[at].graph
	if like, _ := c.counterparts(g.Tree); len(like) > 0 {
		earlier = like
	}
	var all []Finding
	for _, top := range g.TopPackages() {
		m := earlier[0].Modules[top]
		if m == nil || m.Source == nil {
			continue
		}
		if old, status := facts.Python.Of(r.scope, earlier[0].Wheel, m.Source); status == facts.Computed {
			gone := each.Filter(publicNames(old, site.Dotted(top)), func(name string) bool { return g.Lacks(top, name) })
			all = append(all, findingIf(len(gone) > 0, found("%s no longer has %s, as it did in %s, though this is a patch release",
				showModule(top), listOf(gone, text.Word), text.Word(c.before.Version)).inModule(g, top, 0))...)
		}
	}
	return inArchive(g.Wheel, all)
}

// isPatchRelease reports whether two versions have one major and minor version, the first being final.
func isPatchRelease(before, now string) bool {
	a, okA := pep440.Parse(before)
	b, okB := pep440.Parse(now)
	series := func(v pep440.Version) []pep440.Number {
		return slices.Concat([]pep440.Number{v.Epoch}, v.Release, []pep440.Number{"0"})[:3]
	}
	return okA && okB && !a.IsPrerelease() && slices.Equal(series(a), series(b))
}

// publicNames is __all__ or, failing that, the names without an underscore that do not come from another package.
func publicNames(m *pyparse.Module, module string) []string {
	if m.AllKnown {
		return slices.Compact(slices.Sorted(slices.Values(m.All)))
	}
	foreignNames, foreignLines := map[string]bool{}, map[int]bool{}
	for _, imp := range m.Imports {
		if own := imp.Level > 0 || strings.HasPrefix(imp.Module+".", module+"."); !own || imp.Names == nil || imp.When&pyparse.IfTypeChecking != 0 {
			foreignLines[imp.Line] = true // which covers an alias
			for _, name := range imp.Names {
				foreignNames[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Names)), func(name string) bool {
		return strings.HasPrefix(name, "_") || foreignNames[name] || foreignLines[m.Names[name]]
	})
}
