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
	for _, fact := range [][2]string{
		{"Release", prose(v.Release)},
		{"Page", code(v.URL)},
		{"Packages", packages(p.Packages, code)},
		{"Commit", code(p.Source.Commit)},
		{"Digest", code(v.Digest)},
		{"Staged in", code(v.Staged)},
	} {
		if fact[1] != "" {
			m.printf("- **%s:** %s\n", fact[0], fact[1])
		}
	}
	if len(v.Refusals) > 0 {
		m.printf("\n### In the way of the release\n\n")
		m.each(len(v.Refusals), "reason", func(i int) { m.printf("- %s\n", prose(v.Refusals[i])) })
	}
	if all := groups(v.Findings, nil, perRule); len(all) > 0 {
		m.printf("\n### Findings\n")
		m.each(len(all), "rule", func(i int) { m.group(all[i]) })
	}
	return m.String()
}
