package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/words"
)

// Audits writes what needs attention in each of several audits, and then one table of them all.
func Audits(w io.Writer, reports []*release.AuditReport, opts Options) {
	t := &text{Options: opts}
	for _, r := range reports {
		rows, findings := notableChecks(r), auditGroups(r)
		if len(rows)+len(findings)+len(r.Changes) == 0 {
			continue
		}
		t.gap()
		t.line(t.paint(bold, field(auditName(r))), ":")
		t.findings(findings, nil)
		t.outputs("step ", auditOutputs(r))
		t.auditRows(rows)
		t.whatChanged(r.Changes)
	}
	t.gap()
	table := auditTable(reports, field)
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range table {
		for i, cell := range row[:len(row)-1] {
			if row[i] = fmt.Sprintf("%-*s", widths[i], cell); i == 1 && n > 0 {
				row[i] = t.paint(styleOf(reports[n-1].Status), row[i])
			}
		}
		t.line(strings.Join(row, "  "))
	}
	t.gap()
	worst := WorstAudit(reports)
	t.line(t.paint(styleOf(worst), string(worst)), ": ", auditTally(reports))
	fmt.Fprint(w, t.String())
}

// AuditsMarkdown returns the job summary of several audits.
func AuditsMarkdown(reports []*release.AuditReport) string {
	m := &markdown{}
	worst := WorstAudit(reports)
	m.printf("## %s skillgate audit: %s\n\n%s.\n\n", icon(worst), worst, auditTally(reports))
	table := auditTable(reports, code)
	m.row(table[0]...)
	m.row(slices.Repeat([]string{"---"}, len(table[0]))...)
	each(m, table[1:], "release", func(row []string) { m.row(row...) })
	each(m, reports, "release", func(r *release.AuditReport) {
		if rows := notableChecks(r); len(rows) > 0 {
			m.printf("\n## %s\n", code(auditName(r)))
			m.auditRows(rows)
			m.findings(auditGroups(r))
		}
	})
	return m.String()
}

// WorstAudit returns the status of several audits together.
func WorstAudit(reports []*release.AuditReport) release.AuditStatus {
	for _, status := range []release.AuditStatus{release.AuditFailed, release.AuditUnverified} {
		if slices.ContainsFunc(reports, func(r *release.AuditReport) bool { return r.Status == status }) {
			return status
		}
	}
	return release.AuditPassed
}

func auditName(r *release.AuditReport) string { return cmp.Or(r.Package, r.Tag) }

func notableChecks(r *release.AuditReport) []release.AuditCheck {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c release.AuditCheck) bool {
		return c.Status == release.AuditPassed || c.Status == release.AuditSkipped
	})
}

func auditTally(reports []*release.AuditReport) string {
	counts := map[release.AuditStatus]int{}
	for _, r := range reports {
		counts[r.Status]++
	}
	tally := fmt.Sprintf("%d of %s passed", counts[release.AuditPassed], words.Count(len(reports), "release"))
	for _, status := range []release.AuditStatus{release.AuditFailed, release.AuditUnverified} {
		if counts[status] > 0 {
			tally += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	if reports[0].Package != "" {
		tally += "; there is no record, so nothing shows that they were gated"
	}
	return tally
}

// auditTable returns a heading and a row for each audit. The second column is the result.
func auditTable(reports []*release.AuditReport, quote func(string) string) [][]string {
	table := [][]string{{"tag", "result", "source", "config", "policy", "steps", "lowered", "waived", "deep", "approved by"}}
	if reports[0].Package != "" {
		table[0] = []string{"package", "result", "hashes", "errors", "warnings", "source", "compared with"}
	} else if !slices.ContainsFunc(reports, func(r *release.AuditReport) bool { return r.Judgement != nil }) {
		table[0] = table[0][:2]
	}
	for _, r := range reports {
		verdict, _ := auditVerdict(r)
		row := []string{quote(auditName(r)), verdict}
		if r.Package != "" {
			row = append(row, packageCells(r, quote)...)
		} else if r.Judgement != nil {
			row = append(row, judgementCells(r, quote)...)
		}
		table = append(table, append(row, slices.Repeat([]string{"-"}, len(table[0])-len(row))...))
	}
	return table
}

func statusOfCheck(r *release.AuditReport, name string) release.AuditStatus {
	if i := slices.IndexFunc(r.Checks, func(c release.AuditCheck) bool { return c.Name == name }); i >= 0 {
		return r.Checks[i].Status
	}
	return ""
}

func sourceCell(r *release.AuditReport, c *evidence.Comparison) string {
	switch status := statusOfCheck(r, "source"); {
	case status == release.AuditFailed || status == release.AuditUnverified:
		return string(status)
	case c == nil || !c.Compared || !c.Claimed:
		return "not compared"
	case c.Differing+c.Unknown > 0:
		return fmt.Sprintf("%d not the commit's", c.Differing+c.Unknown)
	case status == release.AuditWarning && c.Generated > 0:
		return fmt.Sprintf("%d generated", c.Generated)
	case status == release.AuditWarning:
		return string(status)
	case r.Comparison == nil:
		return "same, by record"
	}
	return "same"
}

func judgementCells(r *release.AuditReport, quote func(string) string) []string {
	j := r.Judgement
	config, policy, steps, deep := "yes", "none", fmt.Sprint(len(j.Steps)), "no"
	if j.DefaultConfig {
		config = "none"
	}
	if j.Strict {
		config += ", strict"
	}
	if j.Policy != nil {
		policy = quote(j.Policy.Name)
	}
	if j.RulesOnly {
		steps = "no helper ran"
	}
	if j.Deep != nil {
		deep = "yes"
	}
	var approvers []string
	if j.Approval != nil {
		for _, f := range j.Approval.Files {
			approvers = append(approvers, f.Approvers...)
		}
	}
	slices.Sort(approvers)
	approved := cmp.Or(quote(strings.Join(slices.Compact(approvers), ", ")), "not recorded")
	return []string{sourceCell(r, cmp.Or(r.Comparison, &j.Comparison)), config, policy, steps, fmt.Sprint(len(j.Lowered)), fmt.Sprint(j.Waived()), deep, approved}
}

func packageCells(r *release.AuditReport, quote func(string) string) []string {
	if statusOfCheck(r, "rules") == "" {
		return []string{cmp.Or(string(statusOfCheck(r, "hashes")), "-")}
	}
	counts := map[checks.Severity]int{}
	for _, g := range auditGroups(r) {
		counts[g.severity] += g.total
	}
	earlier := "-"
	if len(r.Changes) > 0 {
		earlier = quote(r.Changes[0].From)
	}
	return []string{string(statusOfCheck(r, "hashes")), fmt.Sprint(counts[checks.Error]), fmt.Sprint(counts[checks.Warning]), sourceCell(r, r.Comparison), earlier}
}
