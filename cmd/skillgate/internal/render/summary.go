package render

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// Markdown returns a check's job summary: the decision, what to fix, the
// checklist and what changed; then, folded, the files and the details.
func Markdown(r *gate.Result) string {
	p := &r.Record.Predicate
	m := &markdown{}
	decision, reason := verdict(p)
	m.printf("## %s skillgate: %s\n\n", icon(decision), decision)
	m.printf("%s.\n", capital(strings.Join(nonEmpty(fewPackages(p), prose(reason)), ": ")))
	if mode := modes(p); mode != "" {
		m.printf("\n%s.\n", capital(mode))
	}
	if why := versionNotChecked(p); why != "" {
		m.printf("\n**No version was checked:** %s.\n", prose(why))
	}
	m.findingsBySeverity(p, "What to fix")
	m.outputs(slices.Concat(stepOutputs(r), deepOutputs(r)))
	m.checklist(p)
	m.whatChanged(p.Changes)
	m.files(r)

	m.printf("\n### Details\n\n")
	m.fact("Tag", code(p.Source.Tag))
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Digest", code(r.Digest))
	m.fact("Staged in", code(r.Staged))
	m.fact("Assets staged in", code(r.StagedAssets))
	if len(p.Steps) > 0 {
		m.fold("Steps", func() { m.steps(p) })
	}
	if p.Deep != nil {
		m.fold("Deep checks", func() { m.deep(p.Deep) })
	}
	m.fold("How it was judged", func() { m.judgement(p) })
	return m.String()
}

// fewPackages names as many packages as fit on a first line.
func fewPackages(p *evidence.Predicate) string {
	return strings.Join(first(5, mapEach(p.Packages, func(p checks.Package) string { return code(p.Name + " " + p.Version) })), ", ")
}

// findingsBySeverity gives errors, warnings and waived findings a heading each.
func (m *markdown) findingsBySeverity(p *evidence.Predicate, ofErrors string) {
	titles := map[checks.Severity]string{checks.Error: ofErrors, checks.Warning: "Warnings", checks.Waived: "Waived"}
	var last checks.Severity
	each(m, groups(p.Findings, p.Omitted, perRule), "rule", func(g *group) {
		if g.severity != last {
			m.printf("\n### %s\n", titles[g.severity])
			last = g.severity
		}
		m.group(g)
	})
}

func (m *markdown) steps(p *evidence.Predicate) {
	m.printf("| Step | Skill | Result | Details |\n| --- | --- | --- | --- |\n")
	each(m, p.Steps, "step", func(s evidence.Step) {
		m.row(strings.TrimPrefix(stepTitle(p, s, code), "step "), code(s.Skill.Source), icon(s.Status)+" "+prose(string(s.Status)), prose(outcome(s)))
	})
}

// judgement lists how strictly the release was judged, and the rules that were skipped.
func (m *markdown) judgement(p *evidence.Predicate) {
	all := topicsOf(p.Judgement(), code, prose)
	for i, topic := range all {
		switch {
		case topic.name == "steps" && slices.ContainsFunc(p.Steps, func(s evidence.Step) bool { return onlyComparesNames(p, s) }):
			all[i].lines = append(all[i].lines, code(bundledStep)+" is the "+bundledStepInWords)
		case topic.name == "rules":
			all[i].lines = append(all[i].lines, skippedRules(p)...)
		}
	}
	m.topics(all)
}

// skippedRules gives a line for each reason.
func skippedRules(p *evidence.Predicate) []string {
	return mapEach(skipsOf(p, func(string) bool { return true }), func(s skip) string {
		return words.Count(len(s.rules), "rule") + " skipped (" + prose(s.reason) + "): " + strings.Join(first(4, mapEach(s.rules, code)), ", ")
	})
}
