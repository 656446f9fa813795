package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/release"
)

// Audit writes an audit's findings, how the release was judged, a row for each check, and what was proved.
func Audit(w io.Writer, r *release.AuditReport, opts Options) {
	t := &text{Options: opts}
	t.findings(auditGroups(r), nil)
	t.outputs("step ", auditOutputs(r))
	if r.Judgement != nil {
		t.gap()
		t.line(t.paint(bold, "how it was judged"), ", by its record:")
		t.topics(topicsOf(r.Judgement, field, field))
	}
	t.whatChanged(auditChanges(r))
	t.gap()
	t.auditRows(r.Checks)
	t.gap()
	verdict, reason := auditVerdict(r)
	t.line(t.paint(styleOf(r.Status), verdict), ": ", reason)
	t.fact("warnings", checksWith(r, release.AuditWarning))
	t.fact("packages", packages(r.Packages, field))
	t.fact("digest", Plain(r.Digest))
	fmt.Fprint(w, t.String())
}

func (t *text) auditRows(rows []release.AuditCheck) {
	for _, c := range rows {
		status := t.paint(styleOf(c.Status), fmt.Sprintf("%-10s", c.Status))
		t.line(fmt.Sprintf("%-10s  ", c.Name), status, "  ", field(c.Detail))
	}
}

// auditChanges returns the audit's own comparison with the release before, or else the record's.
func auditChanges(r *release.AuditReport) []checks.PackageChanges {
	if r.Judgement != nil {
		return r.Judgement.Changes
	}
	return r.Changes
}

// AuditMarkdown returns an audit's job summary.
func AuditMarkdown(r *release.AuditReport) string {
	m := &markdown{}
	verdict, reason := auditVerdict(r)
	m.printf("## %s skillgate audit: %s\n\n%s.\n\n", icon(r.Status), verdict, prose(capital(reason)))
	m.fact("Warnings", checksWith(r, release.AuditWarning))
	m.fact("Repository", code(r.Repository))
	m.fact("Tag", code(r.Tag))
	m.fact("Packages", packages(r.Packages, code))
	m.fact("Digest", code(r.Digest))
	m.auditRows(r.Checks)
	m.findings(auditGroups(r))
	m.outputs(auditOutputs(r))
	if r.Judgement != nil {
		m.printf("\n### How it was judged, by its record\n\n")
		m.topics(topicsOf(r.Judgement, code, prose))
	}
	m.whatChanged(auditChanges(r))
	return m.String()
}

func (m *markdown) auditRows(rows []release.AuditCheck) {
	m.printf("\n| check | result | details |\n| --- | --- | --- |\n")
	for _, c := range rows {
		m.row(c.Name, icon(c.Status)+" "+string(c.Status), prose(c.Detail))
	}
}

// AuditAnnotations returns the findings' annotations, after one for each check
// that did not pass and has no finding to say why.
func AuditAnnotations(r *release.AuditReport) []Annotation {
	var list []Annotation
	for _, c := range r.Checks {
		a := Annotation{Level: "error", Title: "skillgate audit: " + c.Name, Message: field(c.Detail)}
		if c.Status == release.AuditWarning {
			a.Level = "warning"
		}
		if c.Status != release.AuditPassed && c.Status != release.AuditSkipped && !slices.ContainsFunc(c.Findings, checks.Finding.Blocks) {
			list = append(list, a)
		}
	}
	return append(list, FindingAnnotations(auditFindings(r), nil)...)
}

func auditFindings(r *release.AuditReport) (all []checks.Finding) {
	for _, c := range r.Checks {
		all = append(all, c.Findings...)
	}
	return all
}

func auditGroups(r *release.AuditReport) []*group {
	omitted := map[string]int{}
	for _, c := range r.Checks {
		for rule, n := range c.Omitted {
			omitted[rule] += n
		}
	}
	return groups(auditFindings(r), omitted, perRule)
}

func auditOutputs(r *release.AuditReport) (all []stepOutput) {
	for _, c := range r.Checks {
		for _, step := range slices.Sorted(maps.Keys(c.Output)) {
			all = appendOutput(all, step, c.Output[step])
		}
	}
	return all
}

func auditVerdict(r *release.AuditReport) (verdict, reason string) {
	switch r.Proof {
	case gate.Authentic:
		return "passed, authentic", "the files match an accepted record, and it is the expected one"
	case gate.Consistent:
		return "passed, consistent", "the files match an accepted record (--digest or --key would also prove whose record it is)"
	case release.Unrecorded:
		return "passed, no record", "the rules accept the files on the index; nothing shows that a gate accepted them"
	case release.Absent:
		return "passed, absent", "the tag has no published release"
	}
	if r.Status == release.AuditFailed {
		return "failed", "these checks failed: " + checksWith(r, r.Status)
	}
	return "unverified", "these checks could not be done: " + checksWith(r, r.Status)
}

// checksWith names the checks that have a status.
func checksWith(r *release.AuditReport, status release.AuditStatus) string {
	var names []string
	for _, c := range r.Checks {
		if c.Status == status {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}
