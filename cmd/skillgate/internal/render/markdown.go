package render

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

const (
	// maxSection is the size past which a section takes no more entries.
	maxSection = 100 << 10
	// maxPage is the same for all sections together. GitHub takes a summary of 1 MiB.
	maxPage = 640 << 10
)

type markdown struct{ strings.Builder }

func (m *markdown) printf(format string, args ...any) { fmt.Fprintf(m, format, args...) }

func (m *markdown) row(cells ...string) {
	for _, cell := range cells {
		// Markdown readers disagree on `\|` after a backslash; this is safe in all.
		m.printf("| %s ", strings.ReplaceAll(cell, "|", `\x7c`))
	}
	m.printf("|\n")
}

// each writes the entries, or as many as a section holds and a count of the rest.
func each[T any](m *markdown, entries []T, noun string, write func(T)) {
	start := m.Len()
	for i, entry := range entries {
		if m.Len()-start > maxSection || m.Len() > maxPage {
			m.printf("\nAnd %s: see the evidence.\n", words.Count(len(entries)-i, "more "+noun))
			return
		}
		write(entry)
	}
}

// icon returns the sign for a decision, a step's status or a severity.
func icon[State ~string](state State) string {
	switch string(state) {
	case string(evidence.Accepted), string(evidence.Trial), string(evidence.StepPassed):
		return "✅"
	case string(evidence.Blocked), string(evidence.StepFailed), string(checks.Error):
		return "❌"
	case string(evidence.ReportOnly), string(evidence.StepSkipped), string(checks.Waived):
		return "ℹ️"
	}
	return "⚠️"
}

func (m *markdown) fact(name, value string) {
	if value != "" {
		m.printf("- **%s:** %s\n", name, value)
	}
}

func (m *markdown) findings(all []*group) {
	if len(all) > 0 {
		m.printf("\n### Findings\n")
		each(m, all, "rule", m.group)
	}
}

// group writes a rule's findings. The place of a lone one goes beside the rule.
func (m *markdown) group(g *group) {
	place := func(f checks.Finding) []string { return mapEach(location(f, nil), code) }
	title, hintIndent := icon(g.severity)+" **"+code(g.rule)+"**", "  "
	if g.total == 1 {
		title, hintIndent = strings.Join(nonEmpty(title, strings.Join(place(g.findings[0]), ", ")), " in "), ""
		place = func(checks.Finding) []string { return nil }
	}
	m.printf("\n%s\n\n", title)
	for i, f := range g.findings {
		m.printf("- %s\n", strings.Join(append(place(f), prose(f.Message)), ": "))
		if hint := g.hint(i); hint != "" && g.severity == checks.Waived {
			m.printf("%s- %s\n", hintIndent, prose(hint))
		} else if hint != "" {
			m.printf("%s- **Fix:** %s\n", hintIndent, prose(hint))
		}
	}
	if more := g.total - len(g.findings); more > 0 {
		m.printf("- and %d more\n", more)
	}
}

func (m *markdown) outputs(all []stepOutput) {
	each(m, all, "failed step", func(output stepOutput) {
		m.printf("\nOutput of %s:\n", code(output.step))
		m.block("text", output.lines)
	})
}

// block writes plain lines as a code block, if there are any.
func (m *markdown) block(language string, lines []string) {
	if len(lines) > 0 {
		m.printf("\n```%s\n%s\n```\n", language, breakFences(strings.Join(lines, "\n")))
	}
}

// fold hides what write writes behind a title, which is HTML.
func (m *markdown) fold(title string, write func()) {
	m.printf("\n<details><summary>%s</summary>\n\n", title)
	write()
	m.printf("\n</details>\n")
}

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
		m.printf("## %s skillgate: refused\n\n", icon(evidence.Blocked))
	} else {
		m.printf("## %s skillgate: verified, %s\n\n", icon(evidence.Accepted), v.Proof)
	}
	var p evidence.Predicate
	if v.Record != nil {
		p = v.Record.Predicate
	}
	m.fact("Release", prose(v.Release))
	m.fact("Page", code(v.URL))
	m.fact("Mode", modes(&p))
	m.fact("Policy", policyName(&p, code))
	m.fact("Packages", packages(p.Packages, code))
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Digest", code(v.Digest))
	m.fact("Staged in", code(v.Staged))
	m.fact("Assets staged in", code(v.StagedAssets))
	if len(v.Refusals) > 0 {
		m.printf("\n### Why the release was refused\n\n")
		each(m, v.Refusals, "reason", func(reason string) { m.printf("- %s\n", prose(reason)) })
	}
	m.findings(groups(v.Findings, nil, perRule))
	return m.String()
}
