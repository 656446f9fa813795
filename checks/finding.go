package checks

import "slices"

// A Severity says what a finding does to the decision.
type Severity string

// The severities. Anything that is not Warning or Waived blocks.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Waived  Severity = "waived"
)

// A Finding is one thing wrong with a release. It is a result, not an error:
// errors mean that the gate could not do its job.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// File is a distribution's file name, or the name of another input. It is
	// never a host path, and is empty if the finding concerns the whole release.
	File   string `json:"file,omitempty"`
	Member string `json:"member,omitempty"`
	// Line is in Member if there is one, and otherwise in File.
	Line int `json:"line,omitempty"`
	// Message says what was found and what was expected; Hint, what to do.
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Blocks reports whether the finding blocks a release.
func (f Finding) Blocks() bool { return f.Severity != Warning && f.Severity != Waived }

// maxListed bounds the findings of one rule and severity for one archive.
const maxListed = 1000

// A findingList is a bounded list of findings. What it leaves out is counted under
// its own rule and severity, with no member, so that neither warnings nor waived
// findings can hide an error.
type findingList struct {
	listed []Finding
	kinds  []findingCount
}

type findingCount struct {
	rule     string
	severity Severity
	n        int
}

// hasRoomFor counts a finding, and reports whether there is room to list it.
func (c *findingList) hasRoomFor(f Finding) bool {
	i := slices.IndexFunc(c.kinds, func(k findingCount) bool { return k.rule == f.Rule && k.severity == f.Severity })
	if i < 0 {
		i, c.kinds = len(c.kinds), append(c.kinds, findingCount{f.Rule, f.Severity, 0})
	}
	c.kinds[i].n++
	return c.kinds[i].n <= maxListed
}

// list returns the listed findings, and then those that count the rest.
func (c *findingList) list() []Finding {
	all := c.listed
	for _, k := range c.kinds {
		if k.n > maxListed {
			f := found("%d more findings of this kind are not listed", k.n-maxListed).under(k.rule)
			f.Severity = k.severity
			all = append(all, f)
		}
	}
	return all
}

// add appends the findings that there is room for.
func (c *findingList) add(findings ...Finding) {
	for _, f := range findings {
		if c.hasRoomFor(f) {
			c.listed = append(c.listed, f)
		}
	}
}
