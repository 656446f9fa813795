package release

import (
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

// AuditType names the JSON form of an AuditReport. Fields may be added to it.
const AuditType = "https://github.com/skillgate/skillgate/audit/v1"

// An AuditStatus is the outcome of an audit, or of one of its checks.
type AuditStatus string

// The outcomes. A whole audit is never skipped, nor a warning.
const (
	AuditPassed     AuditStatus = "passed"
	AuditFailed     AuditStatus = "failed"
	AuditSkipped    AuditStatus = "skipped"
	AuditWarning    AuditStatus = "warning"
	AuditUnverified AuditStatus = "unverified"
)

// The proofs that only an audit gives.
const (
	// Absent is the proof that a tag has no published release.
	Absent gate.Proof = "absent"
	// Unrecorded says that the rules accept the files on an index. No record was looked at.
	Unrecorded gate.Proof = "unrecorded"
)

// An AuditReport is the outcome of Audit.
type AuditReport struct {
	Type   string      `json:"type"`
	Status AuditStatus `json:"status"`
	// Proof is empty unless the audit passed.
	Proof gate.Proof `json:"proof,omitempty"`

	// Repository and Tag are those asked about, and Commit is where the tag points.
	Repository string `json:"repository,omitempty"`
	Tag        string `json:"tag,omitempty"`
	Commit     string `json:"commit,omitempty"`
	// Digest and Packages are those of the record that was found.
	Digest   string           `json:"digest,omitempty"`
	Packages []checks.Package `json:"packages"`

	Checks []AuditCheck `json:"checks"`

	// Judgement is what a valid record says of how the release was judged.
	Judgement *evidence.Judgement `json:"judgement,omitempty"`
	// Comparison is the audit's own, of the files with the commit in a checkout.
	Comparison *evidence.Comparison `json:"comparison,omitempty"`

	// Package is the NAME==VERSION that was asked of an index, and Changes how it differs from the release before.
	Package string                  `json:"package,omitempty"`
	Changes []checks.PackageChanges `json:"changes,omitempty"`
}

// An AuditCheck is one row of the report.
type AuditCheck struct {
	Name   string      `json:"name"`
	Status AuditStatus `json:"status"`
	// Detail says what was proved, or why it was not.
	Detail   string           `json:"detail"`
	Findings []checks.Finding `json:"findings,omitempty"`
	// Output holds the end of what each failed step printed, by step.
	Output map[string]string `json:"output,omitempty"`
	// Omitted counts, by rule, the findings beyond those listed.
	Omitted map[string]int `json:"omitted,omitempty"`
}

func (r *AuditReport) add(name string, status AuditStatus, format string, args ...any) *AuditCheck {
	r.Checks = append(r.Checks, AuditCheck{Name: name, Status: status, Detail: fmt.Sprintf(format, args...)})
	return &r.Checks[len(r.Checks)-1]
}

// addResult adds a check that its findings decide. A blocking finding
// takes priority over err, which only left the check incomplete.
func (r *AuditReport) addResult(name string, findings []checks.Finding, err error, passDetail, failDetail string) {
	status, detail := AuditPassed, passDetail
	if slices.ContainsFunc(findings, checks.Finding.Blocks) {
		status, detail = AuditFailed, failDetail
	} else if err != nil {
		status, detail = AuditUnverified, err.Error()
	}
	r.add(name, status, "%s", detail).Findings = findings
}

// conclude sets the status, and the proof if the audit passed.
func (r *AuditReport) conclude(proof gate.Proof) *AuditReport {
	if r.Status = r.status(); r.Status == AuditPassed {
		r.Proof = proof
	}
	return r
}

// status is that of the checks so far.
func (r *AuditReport) status() AuditStatus {
	for _, status := range []AuditStatus{AuditFailed, AuditUnverified, AuditPassed} {
		if slices.ContainsFunc(r.Checks, func(c AuditCheck) bool { return c.Status == status }) {
			return status
		}
	}
	return AuditUnverified
}

// auditFinding has no hint, since a rule's hint is for whoever makes the release.
func auditFinding(rule, file, format string, args ...any) checks.Finding {
	finding := checks.New(rule, fmt.Sprintf(format, args...))
	finding.File, finding.Hint = fmt.Sprintf("%.255s", file), ""
	return finding
}
