// Package ruleid names the rules that the gate raises itself, outside
// checks.Run. Their documentation and levels are in package checks.
package ruleid

// The IDs.
const (
	CandidateEmpty       = "candidate-empty"
	CandidateDuplicate   = "candidate-duplicate"
	CandidateUnreadable  = "candidate-unreadable"
	CandidateUnsupported = "candidate-unsupported"
	CandidateChanged     = "candidate-changed"
	CandidateLimit       = "candidate-limit"
	StrayFile            = "stray-file"
	SkillUnreviewed      = "skill-unreviewed"
	SkillInvalid         = "skill-invalid"
	SkillFormat          = "skill-format"
	HelperInput          = "helper-input"
	HelperExit           = "helper-exit"
	HelperTimeout        = "helper-timeout"
	HelperOutput         = "helper-output"
	HelperLimit          = "helper-limit"
	HelperUnstable       = "helper-unstable"
	HelperControl        = "helper-control"
	InstallFailed        = "install-failed"
	InstallSkipped       = "install-skipped"
	SandboxCleanup       = "sandbox-cleanup"
	SandboxUnavailable   = "sandbox-unavailable"
	GateIncomplete       = "gate-incomplete"
	WaiverExpired        = "waiver-expired"
	WaiverUnused         = "waiver-unused"
	SkillUnapproved      = "skill-unapproved"
	EvidenceInvalid      = "evidence-invalid"
	EvidenceDecision     = "evidence-decision"
	EvidenceUntrusted    = "evidence-untrusted"
	EvidenceSource       = "evidence-source"
	ReportInvalid        = "report-invalid"
	ReportMismatch       = "report-mismatch"
)
