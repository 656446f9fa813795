package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// perRule is how many findings of one rule are shown. The record has the rest.
const perRule = 5

// A group is the findings of one rule at one severity.
type group struct {
	rule     string
	severity checks.Severity
	findings []checks.Finding
	total    int // with those that are not in findings
}

// groups sorts findings by severity, most severe first, and then by rule, in order
// of appearance. It keeps at most limit findings in each group.
func groups(findings []checks.Finding, omitted map[string]int, limit int) []*group {
	var all []*group
	index := map[[2]string]*group{}
	for _, f := range findings {
		severity := f.Severity
		if f.Blocks() {
			severity = checks.Error
		}
		key := [2]string{f.Rule, string(severity)}
		if index[key] == nil {
			index[key] = &group{rule: f.Rule, severity: severity}
			all = append(all, index[key])
		}
		g := index[key]
		if g.total++; g.total <= limit {
			g.findings = append(g.findings, f)
		}
	}
	order := []checks.Severity{checks.Error, checks.Warning, checks.Waived}
	slices.SortStableFunc(all, func(a, b *group) int {
		return cmp.Compare(slices.Index(order, a.severity), slices.Index(order, b.severity))
	})
	// The record lists a rule's most severe findings, so those that it omits are
	// no more severe than the last.
	omitted = maps.Clone(omitted)
	for _, g := range slices.Backward(all) {
		g.total += omitted[g.rule]
		delete(omitted, g.rule)
	}
	return all
}

// hint returns the hint to show after finding i. A run of findings with one
// hint shows it once, at the end.
func (g *group) hint(i int) string {
	if i+1 < len(g.findings) && g.findings[i+1].Hint == g.findings[i].Hint {
		return ""
	}
	return g.findings[i].Hint
}

// location returns where a finding is, from the outside in: file, then member.
func location(f checks.Finding, paths map[string]string) []string {
	parts := nonEmpty(field(cmp.Or(paths[f.File], f.File)), field(f.Member))
	if f.Line > 0 && len(parts) > 0 {
		parts[len(parts)-1] += ":" + strconv.Itoa(f.Line)
	}
	return parts
}

// verdict returns the decision and, in a few words, its reason.
func verdict(p *evidence.Predicate) (decision evidence.Decision, reason string) {
	totals := map[checks.Severity]int{}
	var causes []string
	for _, g := range groups(p.Findings, p.Omitted, 1) {
		if g.severity == checks.Error && (g.rule == ruleid.SandboxUnavailable || g.rule == ruleid.GateIncomplete) {
			causes = append(causes, g.rule)
		}
		totals[g.severity] += g.total
	}
	var parts []string
	if p.Decision == evidence.Accepted || p.Decision == evidence.Trial {
		parts = append(parts, words.Count(len(p.Files), "file"))
	}
	for _, severity := range []checks.Severity{checks.Error, checks.Warning} {
		if n := totals[severity]; n > 0 {
			parts = append(parts, words.Count(n, string(severity)))
		}
	}
	if n := totals[checks.Waived]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d waived", n))
	}
	reason = cmp.Or(strings.Join(parts, ", "), "no findings")

	switch p.Decision {
	case evidence.Accepted, evidence.Blocked:
		return p.Decision, reason
	case evidence.Trial:
		return p.Decision, reason + "; passed, but nothing is accepted for publishing"
	case evidence.ReportOnly:
		return p.Decision, reason + "; nothing is accepted or blocked"
	}
	reason = "the gate could not finish, so nothing is accepted"
	if len(causes) > 0 {
		reason += " (see " + strings.Join(causes, " and ") + ")"
	}
	return evidence.Unverified, reason
}

// modes says how the check differed from an ordinary one, if it did.
func modes(p *evidence.Predicate) string {
	var all []string
	if p.Trial {
		all = append(all, "trial: local and placeholder versions and the tag were not judged")
	}
	if p.Strict {
		all = append(all, "strict: warnings count as errors")
	}
	if p.RulesOnly {
		all = append(all, "rules only: no helper ran")
	}
	return strings.Join(all, "; ")
}

// policyName identifies the check's policy, if it had one.
func policyName(p *evidence.Predicate, show func(string) string) string {
	if p.Policy == nil {
		return ""
	}
	return show(p.Policy.Name) + ", " + show(fmt.Sprintf("sha256:%.12s", p.Policy.SHA256))
}

// versionNotChecked says why no version was expected, and how to give one. It is
// empty for a trial, whose mode says so.
func versionNotChecked(p *evidence.Predicate) string {
	switch {
	case p.Expected.Version != "" || p.Trial || len(p.Packages) == 0:
		return ""
	case p.Source.Tag != "":
		return "the tag gives none; give it with --release-version"
	}
	return "there is no tag; give --tag or --release-version"
}

const bundledStep, bundledStepInWords = "release-manifest", "built-in check that file names match their metadata"

// onlyComparesNames reports whether a step is the bundled one, in a project with no manifest.
func onlyComparesNames(p *evidence.Predicate, s evidence.Step) bool {
	return s.Name == bundledStep && s.Skill.Source == "builtin:"+bundledStep && p.Manifest.Original.Path == ""
}

// stepTitle names a step. To a project with no manifest the bundled step's name
// means nothing, so that one is described, and named only where findings name it too.
func stepTitle(p *evidence.Predicate, s evidence.Step, show func(string) string) string {
	switch {
	case !onlyComparesNames(p, s):
		return "step " + show(s.Name)
	case s.Status == evidence.StepPassed || s.Status == evidence.StepSkipped:
		return bundledStepInWords
	}
	return bundledStepInWords + " (step " + show(s.Name) + ")"
}

// A skip is the rules that did not run for one reason.
type skip struct {
	reason string
	rules  []string
}

func skipsOf(p *evidence.Predicate, keep func(rule string) bool) []skip {
	byReason := map[string][]string{}
	for _, rule := range slices.Sorted(maps.Keys(p.Rules.Skipped)) {
		if reason := p.Rules.Skipped[rule]; keep(rule) {
			byReason[reason] = append(byReason[reason], rule)
		}
	}
	return mapEach(slices.Sorted(maps.Keys(byReason)), func(reason string) skip { return skip{reason, byReason[reason]} })
}

// outcome says how a step went, beyond its status.
func outcome(s evidence.Step) string {
	parts := nonEmpty(s.Reason)
	if s.ExitCode != nil {
		if s.Status != evidence.StepPassed {
			parts = append(parts, fmt.Sprintf("exit %d", *s.ExitCode))
		}
		parts = append(parts, duration(s.DurationMS))
	}
	if s.Policy {
		parts = append(parts, "from the policy")
	}
	if s.Runs > 1 {
		parts = append(parts, words.Count(s.Runs, "run"))
	}
	if len(s.Controls) > 0 {
		rejected := slices.DeleteFunc(slices.Clone(s.Controls), func(c evidence.Control) bool { return !c.Rejected })
		parts = append(parts, fmt.Sprintf("%d of %s rejected", len(rejected), words.Count(len(s.Controls), "control")))
	}
	if s.Sandbox.Backend != "" {
		parts = append(parts, s.Sandbox.Backend+" sandbox")
	}
	if s.Sandbox.Cleanup == evidence.CleanupUnconfirmed {
		parts = append(parts, "cleanup unconfirmed")
	}
	return strings.Join(parts, ", ")
}

// A stepOutput is the last lines that a step printed.
type stepOutput struct {
	step  string
	lines []string
}

func appendOutput(all []stepOutput, step, output string) []stepOutput {
	if lines := tail(output); len(lines) > 0 {
		return append(all, stepOutput{step, lines})
	}
	return all
}

func stepOutputs(r *gate.Result) (all []stepOutput) {
	for _, s := range r.Record.Predicate.Steps {
		all = appendOutput(all, s.Name, r.Output[s.Name])
	}
	return all
}

// packages lists the first packages, each formatted by show.
func packages(all []checks.Package, show func(string) string) string {
	names := mapEach(all, func(p checks.Package) string { return show(p.Name + " " + p.Version) })
	return strings.Join(first(30, names), ", ")
}

// first returns at most n items, and then a count of the rest.
func first(n int, items []string) []string {
	if len(items) > n {
		return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
	}
	return items
}

// approvals names the pull request that approved each file, with names formatted by show.
func approvals(a *evidence.Approval, show func(string) string) string {
	if a == nil {
		return ""
	}
	var files []string
	for _, f := range a.Files {
		pull := fmt.Sprintf("%s#%d", a.Repository, f.PullRequest)
		files = append(files, show(f.Path)+" in "+show(pull)+" by "+show(strings.Join(f.Approvers, ", ")))
	}
	return strings.Join(files, "; ")
}
