package render

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// maxSection is the size past which a section takes no more entries. With four
// sections, a summary stays well under the 1 MiB that GitHub takes.
const maxSection = 100 << 10

// Markdown returns the job summary: the decision, what to fix, the steps and
// the files.
func Markdown(r *gate.Result) string {
	p := &r.Record.Predicate
	m := &markdown{}
	m.decision(r)
	m.findings(groups(p.Findings, p.Omitted, perRule))
	if len(p.Steps) > 0 {
		m.printf("\n### Steps\n\n| step | skill | result | details |\n| --- | --- | --- | --- |\n")
		m.each(len(p.Steps), "step", func(i int) { m.step(p.Steps[i]) })
		m.outputs(stepOutputs(r))
	}
	if len(p.Files) > 0 {
		m.files(&r.Record)
	}
	return m.String()
}

type markdown struct{ strings.Builder }

func (m *markdown) printf(format string, args ...any) { fmt.Fprintf(m, format, args...) }

func (m *markdown) row(cells ...string) {
	for _, cell := range cells {
		// Markdown readers disagree on `\|` after a backslash; this is safe in all.
		m.printf("| %s ", strings.ReplaceAll(cell, "|", `\x7c`))
	}
	m.printf("|\n")
}

// each writes n entries, or as many as a section holds and a count of the rest.
func (m *markdown) each(n int, noun string, write func(i int)) {
	start := m.Len()
	for i := range n {
		if m.Len()-start > maxSection {
			m.printf("\nAnd %s: see the evidence.\n", words.Count(n-i, "more "+noun))
			return
		}
		write(i)
	}
}

// icon returns the sign for a decision, a step's status or a severity.
func icon(state string) string {
	switch state {
	case string(evidence.Accepted), string(evidence.StepPassed):
		return "✅"
	case string(evidence.Blocked), string(evidence.StepFailed), string(checks.Error):
		return "❌"
	case string(evidence.ReportOnly), string(evidence.StepSkipped), string(checks.Waived):
		return "ℹ️"
	}
	return "⚠️"
}

func (m *markdown) decision(r *gate.Result) {
	p := &r.Record.Predicate
	decision, reason := verdict(p)
	m.printf("## %s skillgate: %s\n\n%s.\n\n", icon(string(decision)), decision, strings.ToUpper(reason[:1])+reason[1:])
	expected := code(p.Expected.Version)
	if p.Expected.From == "none" {
		expected = "none"
	}
	m.fact("Packages", packages(p.Packages, code))
	m.fact("Tag", code(p.Source.Tag))
	m.fact("Expected version", expected)
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Approved", approvals(p.Approval, code))
	m.fact("Digest", code(r.Digest))
	m.fact("Staged in", code(r.Staged))
}

func (m *markdown) fact(name, value string) {
	if value != "" {
		m.printf("- **%s:** %s\n", name, value)
	}
}

func (m *markdown) findings(all []*group) {
	if len(all) > 0 {
		m.printf("\n### Findings\n")
		m.each(len(all), "rule", func(i int) { m.group(all[i]) })
	}
}

func (m *markdown) group(g *group) {
	m.printf("\n#### %s %s (%s)\n\n", icon(string(g.severity)), code(g.rule), g.severity)
	for i, f := range g.findings {
		parts := mapEach(location(f, nil), code)
		m.printf("- %s\n", strings.Join(append(parts, prose(f.Message)), ": "))
		if hint := g.hint(i); hint != "" {
			m.printf("  - **Fix:** %s\n", prose(hint))
		}
	}
	if g.more() > 0 {
		m.printf("- and %d more\n", g.more())
	}
}

func (m *markdown) step(s evidence.Step) {
	status := string(s.Status)
	m.row(code(s.Name), code(s.Skill.Source), icon(status)+" "+prose(status), prose(outcome(s)))
}

func (m *markdown) outputs(all []stepOutput) {
	m.each(len(all), "failed step", func(i int) {
		m.printf("\nOutput of %s:\n\n```text\n%s\n```\n", code(all[i].step), breakFences(strings.Join(all[i].lines, "\n")))
	})
}

func (m *markdown) files(r *evidence.Record) {
	const unfolded = 10
	files := r.Predicate.Files
	sums := map[string]string{}
	for _, s := range r.Subject {
		sums[s.Name] = s.Digest.SHA256[:min(len(s.Digest.SHA256), 16)]
	}
	m.printf("\n### Files\n\n")
	if len(files) > unfolded {
		m.printf("<details><summary>%s</summary>\n\n", words.Count(len(files), "file"))
		defer m.printf("\n</details>\n")
	}
	m.printf("| file | size | SHA-256 begins |\n| --- | ---: | --- |\n")
	m.each(len(files), "file", func(i int) {
		m.row(code(files[i].Name), size(files[i].Size), code(sums[files[i].Name]))
	})
}
