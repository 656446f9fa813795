package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/expect"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A plannedStep is a step with its skill read into memory, once, so that the
// bytes that run are the bytes that were held against the lock.
type plannedStep struct {
	config.Step
	environment config.Environment
	dir         string // the skill's folder; empty for a bundled skill
	tree        *skill.Tree
	treeErr     error
	assertions  []*expect.Assertion
	// pinned says that the step needs an entry in the lock.
	pinned bool
	// isTest says that the command is the skill's tests.
	isTest bool
	// unreviewed is how the step differs from the lock.
	unreviewed []skill.Change
	// unreplayable is why a recorded step cannot run again here.
	unreplayable error
}

// planSteps reads the steps' skills and holds them against the lock, which it also returns.
func planSteps(file *config.File) ([]plannedStep, *skill.Lock, error) {
	steps, err := loadSteps(file)
	if err != nil {
		return nil, nil, err
	}
	lock := skill.NewLock(nil)
	if file.Path != "" {
		if lock, err = skill.ReadLock(file.LockPath()); err != nil {
			return nil, nil, &UsageError{Err: err}
		}
	}
	for i, step := range steps {
		if step.pinned && step.tree != nil {
			steps[i].unreviewed = lock.Check(step.Step, step.environment, step.tree)
		}
	}
	return steps, lock, nil
}

// droppedSteps warns of each step that the lock pins and the config has lost,
// as after a bad merge.
func droppedSteps(lock *skill.Lock, steps []plannedStep) (findings []checks.Finding) {
	for _, entry := range lock.Entries {
		if !slices.ContainsFunc(steps, func(s plannedStep) bool { return s.Name == entry.Step.Name }) {
			finding := findingf(ruleid.SkillUnreviewed, "", "step %.80q is in the lock but not in the config, so it did not run", entry.Step.Name)
			finding.Severity, finding.Hint = checks.Warning, "put the step back or, if it was meant to go, run skillgate lock"
			findings = append(findings, finding)
		}
	}
	return findings
}

func loadSteps(file *config.File) ([]plannedStep, error) {
	var steps []plannedStep
	var faults []error
	all := file.AllSteps()
	for i, written := range all {
		key := fmt.Sprintf("steps[%d]", i-(len(all)-len(file.Steps)))
		step := plannedStep{Step: written, environment: file.Environments[written.Environment], pinned: written.NeedsLock()}
		if name, bundled := written.Builtin(); bundled {
			if err := step.loadBuiltin(name); err != nil {
				faults = append(faults, file.Errorf(key+".skill", "%v", err))
			}
		} else {
			step.dir = file.Locate(written.Skill)
			step.tree, step.treeErr = skill.Read(step.dir)
		}
		for n, text := range step.Expect {
			assertion, err := expect.Compile(text)
			if err != nil {
				faults = append(faults, file.Errorf(fmt.Sprintf("%s.expect[%d]", key, n), "%v", err))
			}
			step.assertions = append(step.assertions, assertion)
		}
		steps = append(steps, step)
	}
	if len(faults) > 0 {
		return nil, &UsageError{Err: errors.Join(faults...)}
	}
	return steps, nil
}

// loadBuiltin fills in what the config leaves out of a bundled step.
func (s *plannedStep) loadBuiltin(name string) error {
	tree, defaults, err := skill.Builtin(name)
	if err != nil {
		return err
	}
	s.tree, s.Report = tree, cmp.Or(s.Report, defaults.Report)
	if len(s.Run) == 0 {
		s.Run = defaults.Run
	}
	s.Timeout, s.Memory = cmp.Or(s.Timeout, defaults.Timeout), cmp.Or(s.Memory, defaults.Memory)
	return nil
}

// objections returns the findings against the step's code, and whether the
// step may run all the same.
func (s *plannedStep) objections() (findings []checks.Finding, mayRun bool) {
	if s.unreplayable != nil {
		return []checks.Finding{findingf(ruleid.GateIncomplete, "", "step %s cannot be replayed: %v", s.Name, s.unreplayable)}, false
	}
	if s.treeErr != nil {
		return []checks.Finding{findingf(ruleid.SkillInvalid, s.Skill, "step %s: %v", s.Name, fsx.Cause(s.treeErr))}, false
	}
	for _, warning := range s.tree.Warnings() {
		findings = append(findings, findingf(ruleid.SkillFormat, s.Skill, "%s", warning))
	}
	for _, change := range s.unreviewed {
		findings = append(findings, findingf(ruleid.SkillUnreviewed, s.Skill, "step %s differs from the lock: %s", s.Name, change))
	}
	return findings, len(s.unreviewed) == 0
}

// needs names the earlier steps whose output the step uses.
func (s *plannedStep) needs() (names []string) {
	for _, placeholder := range s.Placeholders() {
		if name, ok := strings.CutPrefix(placeholder, "out."); ok {
			names = append(names, name)
		}
	}
	return names
}

func (s *plannedStep) readsCandidate() bool {
	return slices.ContainsFunc(s.Placeholders(), func(name string) bool { return volumeOf(name) == "dist" || name == "unpacked" })
}

// record returns what is known of the step before it runs.
func (s *plannedStep) record() evidence.Step {
	record := evidence.Step{Name: s.Name, Skill: evidence.Skill{Source: s.Skill}, Argv: s.Run, Permissions: s.Permissions}
	if s.tree != nil {
		record.Skill.Digest = s.tree.Digest()
	}
	return record
}

func (s *plannedStep) skipped(reason string) evidence.Step {
	record := s.record()
	record.Status, record.Reason = evidence.StepSkipped, reason
	return record
}
