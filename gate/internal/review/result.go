// Package review compares two versions of a gate's configuration and skills,
// and rates the risk of each change.
package review

// A Result is what a working tree changes in the gate. Package gate exports it as Review.
type Result struct {
	// Version is that of the format: 1.
	Version int        `json:"version"`
	Base    ReviewBase `json:"base"`
	// Config is the working tree's, relative to the repository. Empty means none.
	Config string `json:"config,omitempty"`
	// Risk is the highest of the changes, or RiskNone.
	Risk Risk `json:"risk"`
	// Changes have the highest risk first.
	Changes []Change   `json:"changes"`
	Lock    ReviewLock `json:"lock"`
}

// A ReviewBase says what the working tree was compared with.
type ReviewBase struct { //nolint:revive // gate exports it under this name
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// MergeBase is false if Ref shares no history with HEAD, and Commit is Ref's own.
	MergeBase bool `json:"mergeBase"`
}

// A ReviewLock says whether the working tree's lock pins the working tree's steps.
type ReviewLock struct { //nolint:revive // gate exports it under this name
	Matches     bool     `json:"matches"`
	Differences []string `json:"differences,omitempty"`
}

// A Risk says how closely a change should be read.
type Risk string

// The risks. No single change has RiskNone.
const (
	RiskNone   Risk = "none"
	RiskLow    Risk = "low"
	RiskMedium Risk = "medium"
	RiskHigh   Risk = "high"
)

func (r Risk) rank() int { return map[Risk]int{RiskLow: 1, RiskMedium: 2, RiskHigh: 3}[r] }

// A Change is one difference in the gate, with its risk.
type Change struct {
	// Kind is config, step, file, setting, permission, assertion, control,
	// environment, requirement, rule, waiver or lock.
	Kind string `json:"kind"`
	// Name is a step's name, a file's path relative to the config, or a key of
	// the config or of a step, such as "permissions.read".
	Name string `json:"name"`
	// Action is added, removed, changed, moved, reordered or unreadable.
	Action string `json:"action"`
	// Steps are those that it affects. None means the whole gate.
	Steps []string `json:"steps,omitempty"`
	// Old and New are a file's SHA-256 or a value: text as it is, all else as JSON.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`

	Risk   Risk   `json:"risk"`
	Reason string `json:"reason"`
	// Note says why a file has no diff, or what could not be read.
	Note string `json:"note,omitempty"`
	// Diff is the start of a unified diff, and DiffOmitted counts its other lines.
	Diff        []string `json:"diff,omitempty"`
	DiffOmitted int      `json:"diffOmitted,omitempty"`
	// Flags and Code belong to a new grant.
	Flags []GrantFlag `json:"flags,omitempty"`
	Code  []CodeLine  `json:"code,omitempty"`
}

// A GrantFlag is a warning about a grant.
type GrantFlag struct {
	// Kind is too-broad or unexplained.
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// A CodeLine is a line of a skill, or a step's command, that explains a grant.
type CodeLine struct {
	// File is relative to the config's folder.
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

const (
	actionAdded      = "added"
	actionRemoved    = "removed"
	actionChanged    = "changed"
	actionMoved      = "moved"
	actionReordered  = "reordered"
	actionUnreadable = "unreadable"

	flagTooBroad    = "too-broad"
	flagUnexplained = "unexplained"
)
