package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/pep508"
	"github.com/skillgate/skillgate/internal/text"
)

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

// addedDependencies returns, sorted, what is new or no longer optional. It is nil if the baseline does not say.
func addedDependencies(before, now build) (added []string) {
	old := baselineDependencies(before)
	for name, always := range baselineDependencies(now) {
		if wasAlways, was := old[name]; old != nil && name != now.key().Name && (!was || always && !wasAlways) {
			added = append(added, name)
		}
	}
	slices.Sort(added)
	return added
}

func checkBaselineDependencies(before, now build) []Finding {
	added := addedDependencies(before, now)
	return findingIf(len(added) > 0,
		found("%s requires %s, which %s did not", showPackage(now.Package), listOf(added, text.Word), text.Word(before.Version)))
}

// droppedImports has, for a package's code, a finding for each top-level module whose
// dependency was dropped. It is empty if baseline-dependency-dropped does not run.
var droppedImports = derive(func(r *release) map[*site.Graph]map[string]Finding {
	all := map[*site.Graph]map[string]Finding{}
	if r.Baseline == nil || r.Contents.isOff("baseline-dependency-dropped") {
		return all
	}
	pairs := map[string]baselinePair{}
	for _, pair := range baselinePairs.get(r) {
		pairs[pair.now.key().Name] = pair
	}
	for _, p := range programs.get(r) {
		if pair, ok := pairs[p.graph.Project]; ok && all[p.graph] == nil {
			all[p.graph] = findDroppedImports(pair, p.graph)
		}
	}
	return all
}, baselinePairs, programs)

func findDroppedImports(pair baselinePair, g *site.Graph) map[string]Finding {
	all := map[string]Finding{}
	old, now := baselineDependencies(pair.before), baselineDependencies(build{archives: []*dist.Archive{g.Wheel}})
	dropped := each.Filter(slices.Sorted(maps.Keys(old)), func(name string) bool { return old[name] && !now[name] })
	if len(dropped) == 0 || !g.DeclaresAll() {
		return all
	}
	required := each.Filter(slices.Sorted(maps.Keys(now)), func(name string) bool { return now[name] })
	// Such as a project's new name, or its fork.
	replacements := g.Unexplained(each.Filter(required, func(name string) bool { return !old[name] }))
	for _, imp := range outsideImports(g) {
		supplies := func(project string) bool { return site.NamedAfter(project, imp.top) }
		at := slices.IndexFunc(dropped, supplies)
		if at < 0 || slices.ContainsFunc(required, supplies) {
			continue
		}
		f := found("%s imports %s, but the dependency %s that %s had is gone", showModule(imp.module), text.Word(imp.top), text.Word(dropped[at]), text.Word(pair.before.Version))
		switch _, optional := now[dropped[at]]; {
		case optional:
			f.Message = strings.TrimSuffix(f.Message, "gone") + "now only an extra's"
			f = f.asWarning()
		case g.Declared(imp.top):
			continue
		case len(replacements) > 0:
			f.Message += "; the new dependency " + text.Word(replacements[0]) + " may supply it"
			f = f.asWarning()
		case g.IsHost(imp.top):
			f.Message += "; a plug-in may leave that to its host"
			f = f.asWarning()
		}
		all[imp.top] = f.inModule(g, imp.module, imp.line)
	}
	return all
}

func checkDroppedDependencies(r *release, g *site.Graph) []Finding {
	all := droppedImports.get(r)[g]
	return each.Map(slices.Sorted(maps.Keys(all)), func(top string) Finding { return all[top] })
}
