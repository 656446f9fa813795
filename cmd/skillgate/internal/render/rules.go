package render

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// RuleList returns every rule on a line of its own.
func RuleList() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, rule := range checks.Rules() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", rule.ID, rule.Severity, rule.Summary)
	}
	_ = table.Flush() // a strings.Builder takes every write
	return out.String()
}

// StepRule describes a helper's rule, STEP/RULE, of which the gate knows only the name.
func StepRule(id string) (rule checks.Rule, ok bool) {
	step := field(ruleid.StepOf(id))
	return checks.Rule{
		ID:      field(id),
		Summary: "The helper of step " + step + " reports " + field(id),
		Doc:     "This rule is the helper's, not skillgate's, and the step's skill documents it. Give this ID in `rules` or in a waiver to change its level or to waive it.",
		Fix:     "do what the finding says",
	}, step != ""
}

// Rule documents one rule, in Markdown that also reads as plain text.
func Rule(rule checks.Rule) string {
	level := "It blocks"
	switch rule.Severity {
	case checks.Warning:
		level = "It warns"
	case "":
		level = "The helper says whether it blocks"
	}
	if checks.Integrity(rule.ID) {
		level += ", and cannot be lowered or waived"
	}
	return fmt.Sprintf("## %s\n\n%s\n\n%s\n\n%s\n", rule.ID, wrap(rule.Summary+". "+level+"."), wrap(rule.Doc), wrap("Fix: "+rule.Fix+"."))
}

// wrap breaks long lines of prose and of lists, and leaves tables whole.
func wrap(text string) string {
	const width = 100
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		indent := ""
		if strings.HasPrefix(line, "- ") {
			indent = "  "
		}
		for len(line) > width && !strings.HasPrefix(line, "|") {
			cut := strings.LastIndexByte(line[:width], ' ')
			if cut <= len(indent) {
				break
			}
			lines, line = append(lines, line[:cut]), indent+line[cut+1:]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
