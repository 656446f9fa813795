package gate

import (
	"context"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/review"
)

// ReviewOptions says what to compare.
type ReviewOptions struct {
	// Base names the branch, tag or commit into which the work will be merged.
	Base string
	// Config is the config's path, which need exist on one side only. By default
	// each side's is looked for from the working directory upwards.
	Config string
}

type (
	// A Review is what a working tree changes in the gate. Its JSON form is a
	// lasting format. All of its text is masked, and none of it is escaped.
	Review = review.Result
	// A LockProposal is the lock that would pin the steps as they are now.
	LockProposal = review.Proposal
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
	return review.Branch(ctx, opts.Base, opts.Config)
}

// ProposeLock reads the configured skills and writes nothing. It refuses a
// skill whose digest would not survive a fresh checkout.
func ProposeLock(ctx context.Context, file *config.File) (*LockProposal, error) {
	return review.ProposeLock(ctx, file)
}
