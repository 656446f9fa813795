package render

import (
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

// Verified is the outcome of verify, or of publish.
type Verified struct {
	*gate.Verification
	// Release says what became of the release, URL where it is, and Refusals
	// why it was not made.
	Release, URL string
	Refusals     []string
}

// Markdown returns a short job summary.
func (v Verified) Markdown() string {
	m := &markdown{}
	if v.Proof == "" || len(v.Refusals) > 0 {
		m.printf("## %s skillgate: refused\n\n", icon(string(evidence.Blocked)))
	} else {
		m.printf("## %s skillgate: verified, %s\n\n", icon(string(evidence.Accepted)), v.Proof)
	}
	var p evidence.Predicate
	if v.Record != nil {
		p = v.Record.Predicate
	}
	m.fact("Release", prose(v.Release))
	m.fact("Page", code(v.URL))
	m.fact("Packages", packages(p.Packages, code))
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Digest", code(v.Digest))
	m.fact("Staged in", code(v.Staged))
	if len(v.Refusals) > 0 {
		m.printf("\n### Why the release was refused\n\n")
		m.each(len(v.Refusals), "reason", func(i int) { m.printf("- %s\n", prose(v.Refusals[i])) })
	}
	m.findings(groups(v.Findings, nil, perRule))
	return m.String()
}
