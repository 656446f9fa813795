package review

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A Proposal is the lock that would pin the steps now. Package gate exports it as LockProposal.
type Proposal struct {
	Lock *skill.Lock
	// Changes are how it differs from the lock on disk, the highest risk first.
	Changes []Change
	// Warnings are faults in a skill's format, which do not stop it.
	Warnings []string
}

// ProposeLock reads the configured skills and writes nothing. It refuses a
// skill whose digest would not survive a fresh checkout.
func ProposeLock(ctx context.Context, file *config.File) (*Proposal, error) {
	steps, err := plan.LoadSteps(file)
	if err != nil {
		return nil, err
	}
	current, err := skill.ReadLock(file.LockPath())
	if err != nil {
		return nil, &fault.UsageError{Err: err}
	}

	var proposal Proposal
	var entries []skill.Entry
	var faults []error
	for _, step := range steps {
		if !step.Pinned {
			continue
		}
		if err := lockable(ctx, step); err != nil {
			faults = append(faults, fmt.Errorf("step %s: %w", step.Name, err))
			continue
		}
		for _, warning := range step.Tree.Warnings() {
			if warning = maskText(step.Skill + ": " + warning); !slices.Contains(proposal.Warnings, warning) {
				proposal.Warnings = append(proposal.Warnings, warning)
			}
		}
		entries = append(entries, skill.Pin(step.Step, step.Runtime, step.Tree))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, &fault.UsageError{Err: errors.Join(faults...)}
	}
	proposal.Lock = skill.NewLock(entries)
	proposal.Changes = lockChanges(ctx, file, current, proposal.Lock, steps)
	return &proposal, ctx.Err()
}

// lockChanges compares the steps with the current lock. The lock has only
// digests, so a diff needs git to have a file with the locked one.
func lockChanges(ctx context.Context, file *config.File, current, proposed *skill.Lock, steps []plan.Step) []Change {
	r := &reviewer{file: file, top: fsx.Resolve(file.Dir())}
	repository := git.Find(file.Dir())
	if repository != nil {
		r.top = repository.Top
	}
	var locked []reviewedStep
	for _, entry := range current.Entries {
		content := func(name string) ([]byte, bool) {
			inside, ok := fsx.Within(r.top, fsx.Resolve(filepath.Join(file.Locate(entry.Step.Skill), name)))
			if repository == nil || !ok {
				return nil, false
			}
			return repository.Recall(ctx, inside, entry.Files[name].SHA256)
		}
		locked = append(locked, reviewedStep{Entry: entry, content: content})
	}
	// A bundled step that leaves the lock still runs, so it is not shown as removed.
	r.steps(locked, slices.DeleteFunc(workingSteps(steps), func(s reviewedStep) bool {
		return !s.pinned && stepNamed(locked, s.Step.Name) == nil
	}))
	unexplained := len(r.changes) == 0 // the lock alone says whether it is up to date
	for _, d := range skill.Diff(current, proposed) {
		if d.Kind == skill.EntryDamaged || unexplained {
			c := Change{Kind: "lock", Name: filepath.Base(file.LockPath()), Action: actionChanged, Steps: []string{d.Step}, Note: d.String()}
			r.add(c, RiskHigh, "the entry is not one that this config would have written")
		}
	}
	return r.finish()
}

func lockable(ctx context.Context, s plan.Step) error {
	if s.TreeErr != nil || s.Dir == "" {
		return s.TreeErr
	}
	ignored, err := skill.Ignored(ctx, s.Dir, s.Tree)
	if err != nil || len(ignored) == 0 {
		return err
	}
	return fmt.Errorf("git ignores %s in %s, so a fresh checkout would not match the lock; commit or remove what is ignored",
		strings.Join(ignored, ", "), s.Skill)
}
