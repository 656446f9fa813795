// Package plan validates the configuration, reads the steps' skills and
// compares them with the lock. Every command that uses a configuration loads
// it here, and nothing runs before that.
package plan

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/expect"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A Plan is a valid configuration with its steps ready to run.
type Plan struct {
	// Config has the settings in force: the Repository's, merged with the Policy's if there is one.
	Config, Repository, Policy *config.File
	Steps                      []Step
	// Findings warn of steps that the lock pins and the config lacks.
	Findings []checks.Finding
}

// Load makes the plan of a configuration, or of the default one for nil. Its
// error is a usage error.
func Load(file *config.File) (*Plan, error) {
	if file == nil {
		file = &config.File{Config: config.Config{Version: 1}}
	}
	steps, err := LoadSteps(file)
	if err != nil {
		return nil, err
	}
	lock, err := ReadLock(file)
	if err != nil {
		return nil, err
	}
	p := &Plan{Config: file, Repository: file, Steps: steps}
	for i, step := range steps {
		if step.Pinned && step.Tree != nil {
			steps[i].Unreviewed = lock.Check(step.Step, step.Runtime, step.Tree)
		}
	}
	for _, entry := range lock.Entries {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Name == entry.Step.Name }) {
			f := finding.Newf(ruleid.SkillUnreviewed, "", "step %.80q is in the lock but not in the config, so it did not run", entry.Step.Name)
			f.Severity, f.Hint = checks.Warning, "put the step back or, if it was meant to go, run skillgate lock"
			p.Findings = append(p.Findings, f)
		}
	}
	return p, nil
}

// LoadSteps is Load without the lock, for the commands that review or write it.
func LoadSteps(file *config.File) ([]Step, error) {
	steps, err := Validate(file)
	for i := range steps {
		if step := &steps[i]; step.Dir != "" {
			step.Tree, step.TreeErr = skill.Read(step.Dir)
		}
	}
	return steps, err
}

// Validate refuses what Load would refuse in a configuration. It returns the
// steps without their skills, and reads no file.
func Validate(file *config.File) ([]Step, error) {
	steps, stepsErr := compileSteps(file)
	if err := errors.Join(stepsErr, validateRules(file, steps)); err != nil {
		return nil, &fault.UsageError{Err: err}
	}
	return steps, nil
}

// compileSteps loads the bundled skills and compiles the assertions.
func compileSteps(file *config.File) ([]Step, error) {
	var steps []Step
	var faults []error
	all := file.AllSteps()
	for i, written := range all {
		key := fmt.Sprintf("steps[%d]", i-(len(all)-len(file.Steps)))
		step := Step{Step: written, Runtime: file.Environments[written.Environment], Pinned: written.NeedsLock()}
		if name, bundled := written.Builtin(); bundled {
			if err := step.LoadBuiltin(name); err != nil {
				faults = append(faults, file.Errorf(key+".skill", "%v", err))
			}
		} else {
			step.Dir = file.Locate(written.Skill)
		}
		for n, text := range step.Expect {
			assertion, err := expect.Compile(text)
			if err != nil {
				faults = append(faults, file.Errorf(fmt.Sprintf("%s.expect[%d]", key, n), "%v", err))
			}
			step.Assertions = append(step.Assertions, assertion)
		}
		steps = append(steps, step)
	}
	return steps, errors.Join(faults...)
}

// validateRules refuses levels and waivers that name no rule, or that would weaken
// the gate itself.
func validateRules(file *config.File, steps []Step) error {
	var faults []error
	for _, id := range slices.Sorted(maps.Keys(file.Rules)) {
		rule, err := checks.Find(id)
		if ruleid.StepOf(id) != "" {
			err = checkStepRule(steps, id)
		}
		if level := file.Rules[id]; err == nil && checks.Integrity(id) && level != string(checks.Error) && level != string(rule.Severity) {
			err = fmt.Errorf("%s guards the gate itself, so it cannot be lowered", id)
		}
		if err != nil {
			faults = append(faults, file.Errorf("rules."+id, "%v", err))
		}
	}
	for i, w := range file.Waivers {
		_, err := checks.Find(w.Rule)
		switch {
		case ruleid.StepOf(w.Rule) != "":
			err = checkStepRule(steps, w.Rule)
		case err != nil:
		case checks.Integrity(w.Rule) || strings.HasPrefix(w.Rule, "waiver-"):
			err = fmt.Errorf("%s guards the gate itself, so it cannot be waived", w.Rule)
		case strings.HasPrefix(w.Rule, "secret-") && strings.Trim(w.Member, "*?/.") == "":
			err = errors.New("a waiver for a secret must name its member, or it would hide the next secret too")
		}
		if err != nil {
			faults = append(faults, file.Errorf(fmt.Sprintf("waivers[%d].rule", i), "%v", err))
		}
	}
	return errors.Join(faults...)
}

// ReadLock returns a config's lock, which is empty if the config is no file. Its error is a usage error.
func ReadLock(file *config.File) (*skill.Lock, error) {
	if file.Path == "" {
		return skill.NewLock(nil), nil
	}
	lock, err := skill.ReadLock(file.LockPath())
	if err != nil {
		return nil, &fault.UsageError{Err: err}
	}
	return lock, nil
}

// DropBundledStep leaves the plan with no step, for a check of the rules alone.
// It refuses to leave out a step that the config asks for.
func (p *Plan) DropBundledStep() error {
	if p.Policy != nil && len(p.Policy.Steps) > 0 {
		return &fault.UsageError{Err: p.Policy.Errorf("steps[0]",
			"--rules-only runs no helper, but the policy has the step %.80q; leave out --rules-only, on a machine with a sandbox", p.Policy.Steps[0].Name)}
	}
	if steps := p.Config.Steps; len(steps) > 0 {
		return &fault.UsageError{Err: p.Config.Errorf("steps[0]",
			"--rules-only runs no helper, but the config has the step %.80q; leave out --rules-only, on a machine with a sandbox", steps[0].Name)}
	}
	p.Steps = nil
	return nil
}

// With returns the plan with other steps.
func (p *Plan) With(steps []Step) *Plan {
	return &Plan{Config: p.Config, Repository: p.Repository, Policy: p.Policy, Steps: steps}
}

// Paths adds the config and the skills' folders to a map from the names that
// findings use to paths on this machine, and returns the map.
func (p *Plan) Paths(paths map[string]string) map[string]string {
	if p.Config.Path != "" {
		paths[filepath.Base(p.Config.Path)] = p.Config.Path
	}
	for _, step := range p.Steps {
		if step.Dir != "" {
			paths[step.Skill] = step.Dir
		}
	}
	return paths
}
