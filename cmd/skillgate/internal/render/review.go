package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/words"
)

// maxDifferences is how many differences from the lock are shown.
const maxDifferences = 10

// Review writes what was compared, the changes, the state of the lock and a count.
func Review(w io.Writer, r *gate.Review, opts Options) {
	t := &text{Options: opts}
	t.line(comparedWith(r.Base, field))
	t.changes(r.Changes)
	t.line(lockSentence(r.Lock, field))
	for _, difference := range first(maxDifferences, r.Lock.Differences) {
		t.line("  ", field(difference))
	}
	t.line(changeCount(r.Changes))
	fmt.Fprint(w, t.String())
}

// Changes writes changes alone.
func Changes(w io.Writer, changes []gate.Change, opts Options) {
	t := &text{Options: opts}
	t.changes(changes)
	t.line(changeCount(changes))
	fmt.Fprint(w, t.String())
}

func (t *text) changes(changes []gate.Change) {
	for _, g := range changeGroups(changes) {
		t.gap()
		style := map[gate.Risk]string{gate.RiskHigh: red, gate.RiskMedium: yellow, gate.RiskLow: green}[g[0].Risk]
		t.line(t.paint(style, string(g[0].Risk)+" risk"), ": ", g[0].Reason)
		for i, c := range g {
			if steps := affected(c, field); steps != "" && (i == 0 || steps != affected(g[i-1], field)) {
				t.line("  ", t.paint(faint, "in "+steps))
			}
			t.change(c)
		}
	}
	t.gap()
}

func (t *text) change(c gate.Change) {
	// A value is not cut: what follows the cut would be approved unseen.
	t.line("  ", changeTitle(c, Plain, field))
	for _, flag := range c.Flags {
		t.line("    ", t.paint(red, flagName(flag)), ": ", field(flag.Reason))
	}
	for _, line := range c.Code {
		t.line("    ", t.paint(cyan, fmt.Sprintf("%s:%d", field(line.File), line.Line)), ": ", field(line.Text))
	}
	for _, line := range diffLines(c) {
		if style, ok := map[byte]string{'+': green, '-': red, '@': cyan}[line[0]]; ok {
			line = t.paint(style, line)
		}
		t.line("    | ", line)
	}
}

// ReviewMarkdown returns a review as a job summary, or a comment for a pull request.
func ReviewMarkdown(r *gate.Review) string {
	m := &markdown{}
	m.printf("## %s skillgate review\n\n%s\n\n%s\n\n%s\n\n", riskIcon(r.Risk), changeCount(r.Changes), comparedWith(r.Base, code), lockSentence(r.Lock, code))
	for _, difference := range first(maxDifferences, r.Lock.Differences) {
		m.printf("- %s\n", code(difference))
	}
	left := len(r.Changes)
	for _, g := range changeGroups(r.Changes) {
		for i, c := range g {
			if m.Len() > 4*maxSection {
				m.printf("\nAnd %s, of %s risk or less: the text and JSON formats have them all.\n", words.Count(left, "more change"), c.Risk)
				return m.String()
			}
			if left--; i == 0 {
				m.printf("\n### %s %s risk: %s\n\n", riskIcon(c.Risk), capital(string(c.Risk)), c.Reason)
			}
			m.change(c)
		}
	}
	return m.String()
}

func (m *markdown) change(c gate.Change) {
	m.printf("- %s", changeTitle(c, code, prose))
	if steps := affected(c, code); steps != "" {
		m.printf(", in %s", steps)
	}
	m.printf("\n")
	for _, flag := range c.Flags {
		m.printf("  - **%s:** %s\n", flagName(flag), prose(flag.Reason))
	}
	for _, line := range c.Code {
		m.printf("  - %s: %s\n", code(fmt.Sprintf("%s:%d", line.File, line.Line)), code(line.Text))
	}
	if lines := diffLines(c); len(lines) > 0 {
		m.printf("\n  ```diff\n  %s\n  ```\n", breakFences(strings.Join(lines, "\n  ")))
	}
}

func riskIcon(risk gate.Risk) string {
	return map[gate.Risk]string{gate.RiskHigh: "🔴", gate.RiskMedium: "🟡", gate.RiskLow: "🟢", gate.RiskNone: "✅"}[risk]
}

// changeGroups gathers the changes that have one risk for one reason.
func changeGroups(changes []gate.Change) (all [][]gate.Change) {
	place := map[string]int{}
	for _, c := range changes {
		key := string(c.Risk) + c.Reason
		if len(c.Steps) == 0 {
			key += "\n" // so that it is not listed under another change's steps
		}
		if _, ok := place[key]; !ok {
			place[key], all = len(all), append(all, nil)
		}
		all[place[key]] = append(all[place[key]], c)
	}
	return all
}

// changeTitle describes a change. quote and sentence make a branch's text safe.
func changeTitle(c gate.Change, quote, sentence func(string) string) string {
	title := quote(c.Name) + " " + c.Action
	switch {
	case c.Kind == "file":
	case c.Action == "moved":
		title += " from " + quote(c.Old)
	case c.Old != "" && c.New != "":
		title += " from " + quote(c.Old) + " to " + quote(c.New)
	case c.Old != "" && c.Action == "changed":
		title += " from " + quote(c.Old) + " to nothing"
	case c.Old+c.New != "":
		title += ": " + quote(c.Old+c.New)
	}
	if c.Kind == "step" && c.Action != "reordered" {
		title = "step " + title
	}
	if c.Note != "" {
		title += " (" + sentence(c.Note) + ")"
	}
	return title
}

func affected(c gate.Change, quote func(string) string) string {
	if len(c.Steps) == 0 || c.Kind == "step" {
		return ""
	}
	if len(c.Steps) == 1 {
		return "step " + quote(c.Steps[0])
	}
	return "steps " + strings.Join(mapEach(c.Steps, quote), ", ")
}

func flagName(flag gate.GrantFlag) string { return strings.ReplaceAll(flag.Kind, "-", " ") }

func diffLines(c gate.Change) (lines []string) {
	lines = mapEach(c.Diff, outputLine)
	if c.DiffOmitted > 0 {
		lines = append(lines, "… and "+words.Count(c.DiffOmitted, "more line")+" of diff")
	}
	return lines
}

func comparedWith(base gate.ReviewBase, quote func(string) string) string {
	commit := quote(base.Commit[:min(len(base.Commit), 12)])
	if base.MergeBase {
		return fmt.Sprintf("Compared the working tree with %s, its merge base with %s.", commit, quote(base.Ref))
	}
	return fmt.Sprintf("Compared the working tree with %s, the tip of %s, as they share no history.", commit, quote(base.Ref))
}

func lockSentence(lock gate.ReviewLock, quote func(string) string) string {
	if lock.Matches {
		return "The lock matches the working tree. That proves no review: a branch can change both."
	}
	return "The lock does not match the working tree; " + quote("skillgate lock") + " updates it."
}

func changeCount(changes []gate.Change) string {
	if len(changes) == 0 {
		return "No changes to the gate."
	}
	n := map[gate.Risk]int{}
	for _, c := range changes {
		n[c.Risk]++
	}
	return fmt.Sprintf("%s: %d high, %d medium, %d low.", words.Count(len(changes), "change"), n[gate.RiskHigh], n[gate.RiskMedium], n[gate.RiskLow])
}
