package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/generated"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/sametext"
	"github.com/skillgate/skillgate/internal/text"
)

func moduleRules() []Rule {
	return []Rule{{
		ID: "module-differs", Severity: Error,
		Summary: "A pure wheel and the sdist have the same code",
		Doc: "Fires when a module of a pure wheel differs from the sdist's, so that users get different code from each. " +
			"Line ends do not count, nor does a literal such as `__version__` that the build set to the release's version, " +
			"nor a module that the sdist's build files declare as generated.",
		Fix:    "remove build/ and dist/, and build the wheel from the sdist, as python -m build does",
		shared: moduleFindings, skip: withoutContents,
	}, {
		ID: "module-not-in-sdist", Severity: Warning,
		Summary: "A wheel's modules are in the sdist",
		Doc: "Fires when a wheel has modules that the sdist lacks: they are left from an earlier build, or the sdist is incomplete. " +
			"Version modules, the output of protobuf, SWIG and templates, and what the sdist's build files declare as generated do not count.",
		Fix:    "remove build/ if they are stale, or else include them in the sdist",
		shared: moduleFindings, skip: withoutContents,
	}}
}

var moduleFindings = derive(func(r *release) (all []Finding) {
	indexes := map[*site.Source]*sdistModules{}
	for _, t := range siteTrees.get(r) {
		if t.Source == nil || len(checkEmptyWheel(r, t)) > 0 {
			continue
		}
		if indexes[t.Source] == nil {
			indexes[t.Source] = indexSdistModules(r, t.Source)
		}
		all = append(all, inArchive(t.Wheel, indexes[t.Source].compare(r, t))...)
	}
	return all
}, siteTrees, facts.ModuleText, facts.Generated)

// sdistModules finds a wheel's modules in an sdist of any layout.
type sdistModules struct {
	*site.Source
	build       generated.Project
	byInstalled map[string][]string // from where a module could be installed to its paths
	hashes      map[[32]byte]bool
}

// anySdist stands for an sdist where a fact asks only for the archive's kind.
var anySdist = &dist.Archive{Kind: dist.Sdist}

func indexSdistModules(r *release, source *site.Source) *sdistModules {
	s := &sdistModules{Source: source, byInstalled: map[string][]string{}, hashes: map[[32]byte]bool{}}
	s.build.Has = func(name string) bool { return source.Files[name] != nil }
	for _, name := range generated.BuildFiles {
		if m := source.Files[name]; m != nil {
			if declared, status := facts.Generated.Of(r.scope, anySdist, m); status == facts.Computed {
				s.build.Declared = append(s.build.Declared, *declared)
			}
		}
	}
	for _, name := range source.Paths {
		if path.Ext(name) != ".py" || strings.HasPrefix(name, "build/lib") {
			continue
		}
		s.hashes[source.Files[name].SHA256] = true
		for rest, nested, depth := name, true, 0; nested && depth < maxNamedDepth; depth++ {
			// Packages are installed from a folder that is not itself a package.
			if root := strings.TrimSuffix(name, rest); root == "" || root == "src/" || !site.IsTestOrDoc(root) && !s.build.Has(root+"__init__.py") {
				s.byInstalled[rest] = append(s.byInstalled[rest], name)
			}
			_, rest, nested = strings.Cut(rest, "/")
		}
	}
	return s
}

func (s *sdistModules) compare(r *release, t *site.Tree) []Finding {
	var differing findingList
	var absent []string
	for _, name := range t.Paths {
		m, sources := t.Files[name], s.byInstalled[name]
		// A build may install a module under another name.
		if path.Ext(name) != ".py" || !m.Read || m.Size > 0 && s.hashes[m.SHA256] {
			continue
		}
		if len(sources) == 0 {
			if m.Size > 0 && !s.generates(name) {
				absent = append(absent, name)
			}
		} else if !slices.ContainsFunc(sources, func(source string) bool { return s.couldGive(r, t, m, source) }) {
			source := slices.MinFunc(sources, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			differing.add(found("the module (%d bytes) differs from the sdist's %s (%d bytes); expected the same code",
				m.Size, text.Quote(source), s.Files[source].Size).inMember(m.Name, 0).under("module-differs"))
		}
	}
	return append(differing.list(), findingIf(len(absent) > 0,
		found("the wheel has modules that the sdist lacks: %s", listOf(absent, text.Quote)).under("module-not-in-sdist"))...)
}

// generates reports whether the build writes a module that the sdist lacks.
func (s *sdistModules) generates(installed string) bool {
	return slices.ContainsFunc([]string{"", "src/", "python/", "lib/"}, func(root string) bool { return s.build.Writes(root + installed) })
}

// couldGive is also true where the two cannot be compared, as in a compiled
// wheel, whose modules the tools that bundle libraries patch.
func (s *sdistModules) couldGive(r *release, t *site.Tree, m *dist.Member, name string) bool {
	source := s.Files[name]
	built, status := facts.ModuleText.Of(r.scope, t.Wheel, m)
	if status == facts.Absent || source.Type != dist.Regular || !source.Read || source.SHA256 == m.SHA256 || s.build.Writes(name) {
		return true
	}
	original, _ := facts.ModuleText.Of(r.scope, anySdist, source)
	return built != nil && original != nil && sametext.Same(
		sametext.File{SHA256: m.SHA256, Summary: *built}, sametext.File{SHA256: source.SHA256, Summary: *original}, identity(t.Wheel).Version)
}
