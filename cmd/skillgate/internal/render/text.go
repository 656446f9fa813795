package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// Options says how to write text.
type Options struct {
	// Color turns ANSI colors on.
	Color bool
	// Evidence is the evidence folder, as the user knows it.
	Evidence string
}

// ANSI styles.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	cyan   = "36"
)

// Text writes the findings, the output of failed steps, the steps and the decision.
func Text(w io.Writer, r *gate.Result, opts Options) {
	t := steps(r, opts)
	p := &r.Record.Predicate
	decision, reason := verdict(p)
	t.line(t.paint(styleOf(decision), string(decision)), ": ", reason)
	t.fact("mode", modes(p))
	t.fact("policy", policyName(p, field))
	t.fact("packages", packages(p.Packages, field))
	if why := versionNotChecked(p); why != "" {
		t.fact("version", "not checked: "+why)
	}
	t.fact("source", field(p.Comparison.Summary()))
	t.fact("deep", deepSources(p.Deep, field))
	t.fact("approved", approvals(p.Approval, field))
	if r.Digest != "" {
		t.fact("evidence", Plain(t.Evidence))
		t.fact("digest", Plain(r.Digest))
	} else {
		t.fact("evidence", "none was written")
	}
	for _, staged := range Staged(p, r.Staged, r.StagedAssets) {
		t.fact("staged", Plain(staged))
	}
	fmt.Fprint(w, t.String())
}

// Staged says what went into each stage folder that was made.
func Staged(p *evidence.Predicate, stage, assetStage string) (lines []string) {
	assets := 0
	for _, file := range p.Files {
		if file.Asset {
			assets++
		}
	}
	if stage != "" {
		lines = append(lines, words.Count(len(p.Files)-assets, "file")+" in "+stage)
	}
	if assetStage != "" {
		lines = append(lines, words.Count(assets, "asset")+" in "+assetStage)
	}
	return lines
}

// Steps is Text without the decision.
func Steps(w io.Writer, r *gate.Result, opts Options) { fmt.Fprint(w, steps(r, opts).String()) }

func steps(r *gate.Result, opts Options) *text {
	p := &r.Record.Predicate
	t := &text{Options: opts}
	t.findings(groups(p.Findings, p.Omitted, perRule), r.Paths)
	t.outputs("step ", stepOutputs(r))
	t.outputs("", deepOutputs(r))
	t.whatChanged(p.Changes)
	t.gap()
	for _, s := range p.Steps {
		details := outcome(s)
		if details != "" {
			details = " (" + field(details) + ")"
		}
		t.line(stepTitle(p, s, field), ": ", t.paint(styleOf(s.Status), field(string(s.Status))), details)
	}
	t.deep(p.Deep)
	return t
}

// Findings writes findings alone. It leaves none out, as no record holds them.
func Findings(w io.Writer, findings []checks.Finding, paths map[string]string, opts Options) {
	t := &text{Options: opts}
	t.findings(groups(findings, nil, len(findings)), paths)
	fmt.Fprint(w, t.String())
}

type text struct {
	strings.Builder
	Options
}

func (t *text) line(parts ...string) { t.WriteString(strings.Join(parts, "") + "\n") }

// gap writes a blank line, unless nothing has been written yet.
func (t *text) gap() {
	if t.Len() > 0 {
		t.line()
	}
}

func (t *text) paint(style, s string) string {
	if !t.Color {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func (t *text) findings(all []*group, paths map[string]string) {
	for _, g := range all {
		label, style := "", red
		switch g.severity {
		case checks.Warning:
			label, style = t.paint(yellow, "warning")+": ", yellow
		case checks.Waived:
			label, style = t.paint(faint, "waived")+": ", faint
		}
		rule := t.paint(style, "["+field(g.rule)+"]")
		for i, f := range g.findings {
			var where string
			for _, part := range location(f, paths) {
				where += t.paint(bold, part) + ": "
			}
			t.line(where, label, field(f.Message), " ", rule)
			if hint := g.hint(i); hint != "" {
				t.line("  ", t.paint(cyan, "hint:"), " ", field(hint))
			}
		}
		if more := g.total - len(g.findings); more > 0 {
			t.line(fmt.Sprintf("  and %d more ", more), rule)
		}
	}
}

func (t *text) outputs(label string, all []stepOutput) {
	for _, output := range all {
		t.gap()
		t.line("output of ", label, t.paint(bold, field(output.step)), ":")
		for _, line := range output.lines {
			t.line("  ", t.paint(faint, "|"), " ", line)
		}
	}
}

// styleOf returns the color for a decision, or the status of a step or an audit.
func styleOf[State ~string](state State) string {
	switch string(state) {
	case string(evidence.Accepted), string(evidence.Trial), string(evidence.StepPassed):
		return green
	case string(evidence.Blocked), string(evidence.StepFailed):
		return red
	}
	return yellow
}

func (t *text) fact(name, value string) {
	if value != "" {
		t.line("  ", t.paint(faint, fmt.Sprintf("%-8s", name)), "  ", value)
	}
}
