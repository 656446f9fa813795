package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
)

// Audit writes an audit's findings, a row for each check, and what was proved.
func Audit(w io.Writer, r *release.AuditReport, opts Options) {
	t := &text{Options: opts}
	t.findings(groups(auditFindings(r), nil, perRule), nil)
	eachOutput(r, t.output)
	t.gap()
	for _, c := range r.Checks {
		status := t.paint(auditStyle(c.Status), fmt.Sprintf("%-10s", c.Status))
		t.line(fmt.Sprintf("%-10s  ", c.Name), status, "  ", field(c.Detail))
	}
	t.gap()
	verdict, grounds := auditVerdict(r)
	t.line(t.paint(auditStyle(r.Status), verdict), ": ", grounds)
	t.fact("packages", packages(r.Packages, field))
	t.fact("digest", Plain(r.Digest))
	fmt.Fprint(w, t.String())
}

// AuditMarkdown returns an audit's job summary.
func AuditMarkdown(r *release.AuditReport) string {
	m := &markdown{}
	verdict, grounds := auditVerdict(r)
	m.printf("## %s skillgate audit: %s\n\n%s.\n\n", icon(string(r.Status)), verdict, prose(strings.ToUpper(grounds[:1])+grounds[1:]))
	for _, fact := range [][2]string{
		{"Repository", code(r.Repository)},
		{"Tag", code(r.Tag)},
		{"Packages", packages(r.Packages, code)},
		{"Digest", code(r.Digest)},
	} {
		if fact[1] != "" {
			m.printf("- **%s:** %s\n", fact[0], fact[1])
		}
	}
	m.printf("\n| check | result | details |\n| --- | --- | --- |\n")
	for _, c := range r.Checks {
		m.row(c.Name, icon(string(c.Status))+" "+string(c.Status), prose(c.Detail))
	}
	if all := groups(auditFindings(r), nil, perRule); len(all) > 0 {
		m.printf("\n### Findings\n")
		m.each(len(all), "rule", func(i int) { m.group(all[i]) })
	}
	var outputs [][2]string
	eachOutput(r, func(step, output string) { outputs = append(outputs, [2]string{step, output}) })
	m.each(len(outputs), "failed step", func(i int) { m.output(outputs[i][0], outputs[i][1]) })
	return m.String()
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
	return append(list, Annotations(&gate.Result{Record: evidence.Record{Predicate: evidence.Predicate{Findings: auditFindings(r)}}})...)
}

func auditFindings(r *release.AuditReport) (all []checks.Finding) {
	for _, c := range r.Checks {
		all = append(all, c.Findings...)
	}
	return all
}

func eachOutput(r *release.AuditReport, write func(step, output string)) {
	for _, c := range r.Checks {
		for _, step := range slices.Sorted(maps.Keys(c.Output)) {
			if len(tail(c.Output[step])) > 0 {
				write(step, c.Output[step])
			}
		}
	}
}

func auditStyle(status release.AuditStatus) string {
	switch status {
	case release.AuditPassed:
		return green
	case release.AuditFailed:
		return red
	}
	return yellow
}

func auditVerdict(r *release.AuditReport) (verdict, grounds string) {
	switch r.Proof {
	case gate.Authentic:
		return "passed, authentic", "the files match an accepted record, and it is the expected one"
	case gate.Consistent:
		return "passed, consistent", "the files match an accepted record (--digest or --key would also prove whose record it is)"
	case release.Absent:
		return "passed, absent", "the tag has no published release"
	}
	var names []string
	for _, c := range r.Checks {
		if c.Status == r.Status {
			names = append(names, c.Name)
		}
	}
	if r.Status == release.AuditFailed {
		return "failed", "these checks did not hold: " + strings.Join(names, ", ")
	}
	return "unverified", "these checks could not be done: " + strings.Join(names, ", ")
}
