package checks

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

// maxListed is how many findings of one rule and severity an archive gets in full.
const maxListed = 1000

// A findingList grows with an archive's members, however many faults they hold.
// Past maxListed it lists each member's first finding and counts the rest. The
// count has their rule, severity and member, so a waiver treats it as it would them.
type findingList struct {
	listed  []Finding
	total   map[findingKind]int // with no member
	omitted map[findingKind]int // has an entry for each member with a finding
	cut     []findingKind       // the kinds with an omitted finding, in order
}

type findingKind struct {
	rule     string
	severity Severity
	member   string
}

// hasRoomFor counts a finding, and reports whether there is room to list it.
func (c *findingList) hasRoomFor(f Finding) bool {
	if c.total == nil {
		c.total, c.omitted = map[findingKind]int{}, map[findingKind]int{}
	}
	all, own := findingKind{f.Rule, f.Severity, ""}, findingKind{f.Rule, f.Severity, f.Member}
	c.total[all]++
	n, seen := c.omitted[own]
	if !seen || c.total[all] <= maxListed {
		c.omitted[own] = 0
		return true
	}
	if c.omitted[own]++; n == 0 {
		c.cut = append(c.cut, own)
	}
	return false
}

// list returns the listed findings, and then those that count the rest.
func (c *findingList) list() []Finding {
	all := c.listed
	for _, k := range c.cut {
		f := found("%d more findings of this kind are not listed", c.omitted[k]).under(k.rule).inMember(k.member, 0)
		f.Severity = k.severity
		all = append(all, f)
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
