// Package evidence is gate.json and the folder around it: the types, and how
// they are written and read.
package evidence

import (
	"encoding/json"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/outdir"
)

// The types that a record declares.
const (
	StatementType = outdir.StatementType
	PredicateType = outdir.PredicateType
)

// A Record is gate.json: an in-toto Statement about the candidate's files.
type Record struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Predicate `json:"predicate"`
}

// A Subject is one distribution.
type Subject struct {
	Name   string `json:"name"`
	Digest Digest `json:"digest"`
}

// A Digest is a checksum, in hex.
type Digest struct {
	SHA256 string `json:"sha256"`
}

// A Decision is the outcome of a check. Only Accepted permits a release.
type Decision string

// The decisions.
const (
	Accepted   Decision = "accepted"
	Blocked    Decision = "blocked"
	Unverified Decision = "unverified"
	ReportOnly Decision = "report-only"
	// Trial is the pass of a check whose files will not be published.
	Trial Decision = "trial"
)

// Predicate is what the gate decided, and why.
type Predicate struct {
	Decision Decision         `json:"decision"`
	Findings []checks.Finding `json:"findings"`
	// Omitted counts, by rule, the findings beyond those listed.
	Omitted map[string]int `json:"omitted,omitempty"`

	// Trial says that local and placeholder versions and the tag were not judged.
	Trial bool `json:"trial,omitempty"`
	// Strict says that warnings counted as errors, by the flag or by the config.
	Strict bool `json:"strict,omitempty"`
	// RulesOnly says that no helper ran, as was asked. Steps is then empty.
	RulesOnly bool `json:"rulesOnly,omitempty"`

	Time     time.Time        `json:"time"`
	Gate     Gate             `json:"gate"`
	Source   Source           `json:"source"`
	Expected Expected         `json:"expected"`
	Packages []checks.Package `json:"packages"`
	Files    []Distribution   `json:"files"`
	Manifest Manifest         `json:"manifest,omitzero"`
	Config   config.Config    `json:"config"`
	Approval *Approval        `json:"approval,omitempty"`
	Steps    []Step           `json:"steps"`
	Rules    Rules            `json:"rules"`

	// Changes says what changed since the baseline, if there was one.
	Changes []checks.PackageChanges `json:"changes,omitempty"`
}

// Gate identifies the program that decided.
type Gate struct {
	Version string `json:"version"`
}

// Source says where the candidate came from, as far as the gate was told.
type Source struct {
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Tag        string `json:"tag,omitempty"`
	// Run is the address of the workflow run.
	Run string `json:"run,omitempty"`
}

// Approval is there if the check required the config and the lock to be approved.
type Approval struct {
	Repository string `json:"repository"`
	// Files are those that were found approved.
	Files []ApprovedFile `json:"files"`
}

// An ApprovedFile names the pull request in which a file last changed.
type ApprovedFile struct {
	// Path is the file's in the repository.
	Path string `json:"path"`
	// Blob is git's ID of its content, or empty if the change deleted it.
	Blob string `json:"blob,omitempty"`
	// Commit made the change.
	Commit      string `json:"commit"`
	PullRequest int    `json:"pullRequest"`
	// Base is the branch merged into, and Head the commit that was approved.
	Base      string   `json:"base"`
	Head      string   `json:"head"`
	Approvers []string `json:"approvers"`
}

// Expected is the version that the release had to have.
type Expected struct {
	// From is "tag", "release-version", or "none" if no version was expected.
	From    string `json:"from"`
	Version string `json:"version,omitempty"`
}

// A Distribution says more about the subject of the same name.
type Distribution struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Package string `json:"package,omitempty"`
	Version string `json:"version,omitempty"`
}

// Manifest describes the two-column manifest that the helpers were given.
type Manifest struct {
	File
	// Generated says that the gate made it from the file names.
	Generated bool `json:"generated"`
	// Original is the user's own file, unless the manifest was generated.
	Original Original `json:"original,omitzero"`
}

// Original identifies the manifest as the user wrote it.
type Original struct {
	// Path is relative to the folder that In names.
	Path string `json:"path"`
	// In is InDist or InWorkdir. For a file that is elsewhere it is empty,
	// and Path is the bare name.
	In     string `json:"in,omitempty"`
	SHA256 string `json:"sha256"`
}

// The folders that an original manifest can be in.
const (
	InDist    = "dist"
	InWorkdir = "workdir"
)

// A File is a file of the evidence folder.
type File struct {
	// Path is relative to the folder, with slashes.
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Rules says which rules ran, and why the others did not.
type Rules struct {
	Ran     []string          `json:"ran"`
	Skipped map[string]string `json:"skipped"`
}

// A Status is the outcome of a step.
type Status string

// The outcomes of a step.
const (
	StepPassed     Status = "passed"
	StepFailed     Status = "failed"
	StepSkipped    Status = "skipped"
	StepUnverified Status = "unverified"
)

// A Step is one helper's run.
type Step struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says why a step did not run.
	Reason string `json:"reason,omitempty"`
	Skill  Skill  `json:"skill"`
	// Argv is the command with its placeholders.
	Argv        []string           `json:"argv"`
	Permissions config.Permissions `json:"permissions"`

	// ExitCode is null if the helper did not run.
	ExitCode    *int    `json:"exitCode"`
	Interpreter string  `json:"interpreter,omitempty"`
	DurationMS  int64   `json:"durationMs"`
	Sandbox     Sandbox `json:"sandbox,omitzero"`

	// Runs counts the runs on the candidate. The rest is of the first.
	Runs     int       `json:"runs,omitempty"`
	Controls []Control `json:"controls,omitempty"`

	// Report is the helper's report, if that was JSON.
	Report json.RawMessage `json:"report,omitempty"`
	Stdout File            `json:"stdout,omitzero"`
	Stderr File            `json:"stderr,omitzero"`
	// Files are what the helper left in {out}.
	Files []File `json:"files,omitempty"`
}

// A Control is the run of a step on an input that it must reject.
type Control struct {
	config.Control
	// ExitCode is null if the helper did not run.
	ExitCode *int `json:"exitCode"`
	Rejected bool `json:"rejected"`
}

// Skill identifies the code that a step ran.
type Skill struct {
	// Source is the step's skill, as the config spells it.
	Source string `json:"source"`
	Digest string `json:"digest,omitempty"`
}

// Sandbox says where a step ran.
type Sandbox struct {
	Backend string `json:"backend"`
	// Cleanup is CleanupConfirmed or CleanupUnconfirmed.
	Cleanup string `json:"cleanup"`
	Limits  Limits `json:"limits"`
	// Enforced says how each promise was kept. One that is absent was not.
	Enforced map[string]string `json:"enforced,omitempty"`
}

// Whether a sandbox was seen to be gone.
const (
	CleanupConfirmed   = "confirmed"
	CleanupUnconfirmed = "unconfirmed"
)

// Limits are the caps that a step was given.
type Limits struct {
	TimeMS      int64 `json:"timeMs"`
	OutputBytes int64 `json:"outputBytes"`
	MemoryBytes int64 `json:"memoryBytes"`
	Processes   int   `json:"processes"`
	DiskBytes   int64 `json:"diskBytes"`
}
