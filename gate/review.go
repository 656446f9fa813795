package gate

import (
	"context"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/review"
	"github.com/skillgate/skillgate/gate/skill"
)

// ReviewOptions says what to compare.
type ReviewOptions struct {
	// Base names the branch, tag or commit into which the work will be merged.
	Base string
	// Config is the config's path, which need exist on one side only. By default
	// each side's is looked for from the working directory upwards.
	Config string
}

// A Review is what a working tree changes in the gate. Its JSON form is a
// lasting format. All of its text is masked, and none of it is escaped.
type Review struct {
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

// The parts of a Review.
type (
	// A ReviewBase says what the working tree was compared with.
	ReviewBase = review.ReviewBase
	// A ReviewLock says whether the working tree's lock pins the working tree's steps.
	ReviewLock = review.ReviewLock
	// A Change is one difference in the gate, with its risk.
	Change = review.Change
	// A GrantFlag is a warning about a grant.
	GrantFlag = review.GrantFlag
	// A CodeLine is a line of a skill, or a step's command, that explains a grant.
	CodeLine = review.CodeLine
	// A Risk says how closely a change should be read.
	Risk = review.Risk
)

// The risks. No single change has RiskNone.
const (
	RiskNone   = review.RiskNone
	RiskLow    = review.RiskLow
	RiskMedium = review.RiskMedium
	RiskHigh   = review.RiskHigh
)

// ReviewChanges compares the working tree's gate with the one at its merge base
// with opts.Base. It runs no helper and writes nothing.
func ReviewChanges(ctx context.Context, opts ReviewOptions) (*Review, error) {
	result, err := review.Branch(ctx, opts.Base, opts.Config)
	return (*Review)(result), err
}

// A LockProposal is the lock that would pin the steps as they are now.
type LockProposal struct {
	Lock *skill.Lock
	// Changes are how it differs from the lock on disk, the highest risk first.
	Changes []Change
	// Warnings are faults in a skill's format, which do not stop it.
	Warnings []string
}

// ProposeLock reads the configured skills and writes nothing. It refuses a
// skill whose digest would not survive a fresh checkout.
func ProposeLock(ctx context.Context, file *config.File) (*LockProposal, error) {
	proposal, err := review.ProposeLock(ctx, file)
	return (*LockProposal)(proposal), err
}
