package checks

import (
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/site"
)

// InspectBaseline is the [dist.Options] Inspect function for the baseline. It
// gathers only what the baseline's rules need, and shares the results for
// members that the candidate has too.
func (c *Contents) InspectBaseline(a *dist.Archive, m *dist.Member) dist.Inspector {
	if !c.isOff("baseline-names") && mayBeTopLevel(a, m) {
		return facts.Python.Inspect(c.facts(), a, m)
	}
	if !c.isOff("baseline-startup-hook") {
		return facts.PthCode.Inspect(c.facts(), a, m)
	}
	return nil
}

// mayBeTopLevel reports whether a member could be a top-level module, or the
// __init__.py of a top-level package, which may lie below two namespaces.
func mayBeTopLevel(a *dist.Archive, m *dist.Member) bool {
	name, _ := site.InstallPath(memberPath(a, m.Name))
	depth := strings.Count(name, "/")
	return strings.HasSuffix(name, ".py") && (depth == 0 || depth == 1 && a.Kind == dist.Sdist || depth <= 3 && site.IsPackageInit(m))
}
