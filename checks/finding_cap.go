package checks

import "slices"

// maxListed bounds the findings of one rule and severity for one archive.
const maxListed = 1000

// A findingCap bounds a list of findings. What it leaves out is counted under
// its own rule and severity, with no member, so that neither warnings nor waived
// findings can hide an error.
type findingCap struct{ kinds []findingCount }

type findingCount struct {
	rule     string
	severity Severity
	n        int
}

// admits counts a finding, and reports whether there is room to list it.
func (c *findingCap) admits(f Finding) bool {
	i := slices.IndexFunc(c.kinds, func(k findingCount) bool { return k.rule == f.Rule && k.severity == f.Severity })
	if i < 0 {
		i, c.kinds = len(c.kinds), append(c.kinds, findingCount{f.Rule, f.Severity, 0})
	}
	c.kinds[i].n++
	return c.kinds[i].n <= maxListed
}

// rest returns the findings that count what was not admitted.
func (c *findingCap) rest() []Finding {
	var all []Finding
	for _, k := range c.kinds {
		if k.n > maxListed {
			f := found("%d more findings of this kind are not listed", k.n-maxListed).under(k.rule)
			f.Severity = k.severity
			all = append(all, f)
		}
	}
	return all
}
