package render

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// maxSection is the size past which a section takes no more entries. With eight
// sections, a summary stays well under the 1 MiB that GitHub takes.
const maxSection = 100 << 10

// Markdown returns the job summary: the decision, what to fix, the steps and
// the files.
func Markdown(r *gate.Result) string {
	p := &r.Record.Predicate
	m := &markdown{}
	decision, reason := verdict(p)
	m.printf("## %s skillgate: %s\n\n%s.\n\n", icon(decision), decision, strings.ToUpper(reason[:1])+reason[1:])
	expected := code(p.Expected.Version)
	if p.Expected.From == "none" {
		expected = "none"
	}
	m.fact("Mode", modes(p))
	m.fact("Policy", policyName(p, code))
	m.fact("Packages", packages(p.Packages, code))
	m.fact("Tag", code(p.Source.Tag))
	m.fact("Expected version", expected)
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Source", prose(p.Comparison.Summary()))
	m.fact("Deep", deepSources(p.Deep, code))
	m.fact("Approved", approvals(p.Approval, code))
	m.fact("Digest", code(r.Digest))
	m.fact("Staged in", code(r.Staged))
	m.fact("Assets staged in", code(r.StagedAssets))
	m.findings(groups(p.Findings, p.Omitted, perRule))
	m.whatChanged(p.Changes)
	if len(p.Steps) > 0 {
		m.printf("\n### Steps\n\n| step | skill | result | details |\n| --- | --- | --- | --- |\n")
		each(m, p.Steps, "step", func(s evidence.Step) {
			m.row(code(s.Name), code(s.Skill.Source), icon(s.Status)+" "+prose(string(s.Status)), prose(outcome(s)))
		})
		m.outputs(stepOutputs(r))
	}
	m.deep(r)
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

// each writes the entries, or as many as a section holds and a count of the rest.
func each[T any](m *markdown, entries []T, noun string, write func(T)) {
	start := m.Len()
	for i, entry := range entries {
		if m.Len()-start > maxSection {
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

func (m *markdown) group(g *group) {
	m.printf("\n#### %s %s (%s)\n\n", icon(g.severity), code(g.rule), g.severity)
	for i, f := range g.findings {
		parts := mapEach(location(f, nil), code)
		m.printf("- %s\n", strings.Join(append(parts, prose(f.Message)), ": "))
		if hint := g.hint(i); hint != "" {
			m.printf("  - **Fix:** %s\n", prose(hint))
		}
	}
	if more := g.total - len(g.findings); more > 0 {
		m.printf("- and %d more\n", more)
	}
}

func (m *markdown) outputs(all []stepOutput) {
	each(m, all, "failed step", func(output stepOutput) {
		m.printf("\nOutput of %s:\n\n```text\n%s\n```\n", code(output.step), breakFences(strings.Join(output.lines, "\n")))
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
	each(m, files, "file", func(f evidence.Distribution) { m.row(code(f.Name), size(f.Size), code(sums[f.Name])) })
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
