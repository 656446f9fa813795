package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/skill"
)

// A LockProposal is the lock that would pin the steps as they are now.
type LockProposal struct {
	Lock *skill.Lock
	// Changes are how it differs from the lock on disk.
	Changes []skill.Change
	// Warnings are faults in a skill's format, which do not stop it.
	Warnings []string
}

// ProposeLock reads the configured skills and writes nothing. It refuses a
// skill whose digest would not survive a fresh checkout.
func ProposeLock(ctx context.Context, file *config.File) (*LockProposal, error) {
	steps, err := loadSteps(file)
	if err != nil {
		return nil, err
	}
	current, err := skill.ReadLock(file.LockPath())
	if err != nil {
		return nil, &UsageError{err}
	}

	var proposal LockProposal
	var entries []skill.Entry
	var faults []error
	for _, step := range steps {
		if !step.pinned {
			continue
		}
		if err := step.lockable(ctx); err != nil {
			faults = append(faults, fmt.Errorf("step %s: %w", step.Name, err))
			continue
		}
		for _, warning := range step.tree.Warnings() {
			proposal.Warnings = append(proposal.Warnings, step.Skill+": "+warning)
		}
		entries = append(entries, skill.Pin(step.Step, step.environment, step.tree))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, &UsageError{errors.Join(faults...)}
	}
	proposal.Lock = skill.NewLock(entries)
	proposal.Changes = skill.Diff(current, proposal.Lock)
	return &proposal, nil
}

func (s *plannedStep) lockable(ctx context.Context) error {
	if s.treeErr != nil || s.dir == "" {
		return s.treeErr
	}
	ignored, err := skill.Ignored(ctx, s.dir, s.tree)
	if err != nil || len(ignored) == 0 {
		return err
	}
	return fmt.Errorf("git ignores %s in %s, so a fresh checkout would not match the lock; commit or remove what is ignored",
		strings.Join(ignored, ", "), s.Skill)
}
