package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/expect"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A Step is a configured step with its skill read into memory, once, so that
// the bytes that run are the bytes that were compared with the lock.
type Step struct {
	config.Step
	// Runtime is the environment that the step names.
	Runtime config.Environment
	// Dir is the skill's folder. It is empty for a bundled skill.
	Dir        string
	Tree       *skill.Tree
	TreeErr    error
	Assertions []*expect.Assertion
	// Pinned says that the step needs an entry in the lock.
	Pinned bool
	// Unreviewed is how the step differs from the lock.
	Unreviewed []skill.Change
	// Unapproved says that the config or the lock lacks a required approval.
	Unapproved bool
	// FromPolicy says that the step is the policy's, not the repository's.
	FromPolicy bool
	// IsTest says that the command is the skill's tests.
	IsTest bool
	// Recorded is what the step was given, if this is a replay.
	Recorded *evidence.Given

	// unreplayable is why a recorded step cannot run again here.
	unreplayable error
}

// LoadBuiltin fills in what the config leaves out of a bundled step.
func (s *Step) LoadBuiltin(name string) error {
	tree, defaults, err := skill.Builtin(name)
	if err != nil {
		return err
	}
	s.Tree, s.Report = tree, cmp.Or(s.Report, defaults.Report)
	if len(s.Run) == 0 {
		s.Run = defaults.Run
	}
	s.Timeout, s.Memory = cmp.Or(s.Timeout, defaults.Timeout), cmp.Or(s.Memory, defaults.Memory)
	return nil
}

// LockFindings returns the findings against the step's code, and whether the
// step may run.
func (s *Step) LockFindings() (findings []checks.Finding, mayRun bool) {
	if s.unreplayable != nil {
		return []checks.Finding{finding.Newf(ruleid.GateIncomplete, "", "step %s cannot be replayed: %v", s.Name, s.unreplayable)}, false
	}
	if s.TreeErr != nil {
		return []checks.Finding{finding.Newf(ruleid.SkillInvalid, s.Skill, "step %s: %v", s.Name, fsx.Cause(s.TreeErr))}, false
	}
	for _, warning := range s.Tree.Warnings() {
		findings = append(findings, finding.Newf(ruleid.SkillFormat, s.Skill, "%s", warning))
	}
	for _, change := range s.Unreviewed {
		f := finding.Newf(ruleid.SkillUnreviewed, s.Skill, "step %s differs from the lock: %s", s.Name, change)
		if s.FromPolicy {
			f.Message, f.Hint = "in the policy, "+f.Message, policyLockHint
		}
		findings = append(findings, f)
	}
	return findings, len(s.Unreviewed) == 0
}

// Needs names the earlier steps whose output the step uses.
func (s *Step) Needs() (names []string) {
	for _, placeholder := range s.Placeholders() {
		if name, ok := strings.CutPrefix(placeholder, "out."); ok {
			names = append(names, name)
		}
	}
	return names
}

// ReadsCandidate reports whether the step is given the distributions or the assets.
func (s *Step) ReadsCandidate() bool {
	return s.ReadsAssets() || slices.ContainsFunc(s.Placeholders(), func(name string) bool { return name == "dist" || name == "files" || name == "unpacked" })
}

// ReadsAssets reports whether the step is given the assets.
func (s *Step) ReadsAssets() bool { return slices.Contains(s.Placeholders(), "assets") }

// Record returns what is known of the step before it runs.
func (s *Step) Record() evidence.Step {
	record := evidence.Step{Name: s.Name, Skill: evidence.Skill{Source: s.Skill}, Argv: s.Run, Permissions: s.Permissions, Policy: s.FromPolicy}
	if s.Tree != nil {
		record.Skill.Digest = s.Tree.Digest()
	}
	return record
}

const defaultTestTimeout = 5 * time.Minute

// Pick returns the step with this name, or every step for no name.
func (p *Plan) Pick(name string) ([]Step, error) {
	var names []string
	for _, step := range p.Steps {
		if step.Name == name {
			return []Step{step}, nil
		}
		names = append(names, step.Name)
	}
	if name != "" {
		return nil, fault.Usagef("there is no step %q; the steps are %s", name, strings.Join(names, ", "))
	}
	return slices.Clone(p.Steps), nil
}

// Prerequisites returns, in order and without their controls, the steps whose
// output the wanted ones use.
func (p *Plan) Prerequisites(wanted ...Step) (needed []Step) {
	var names []string
	for _, step := range wanted {
		names = append(names, step.Needs()...)
	}
	for _, step := range slices.Backward(p.Steps) {
		if slices.Contains(names, step.Name) {
			names = append(names, step.Needs()...)
			step.Controls = nil
			needed = slices.Insert(needed, 0, step)
		}
	}
	return needed
}

// TestsOf turns each step into one that is its tests and one that is its controls.
func TestsOf(steps []Step) (parts []Step) {
	for _, step := range steps {
		if step.Test != nil {
			parts = append(parts, step.AsTest())
		}
		if len(step.Controls) > 0 {
			step.Name += " (controls)"
			parts = append(parts, step)
		}
	}
	return parts
}

// AsTest returns the step that runs the skill's own tests.
func (s Step) AsTest() Step {
	own := s.Step
	s.Assertions, s.IsTest = nil, true
	s.Step = config.Step{
		Name: own.Name + " (tests)", Skill: own.Skill, Environment: own.Environment, Wheelhouse: own.Wheelhouse,
		Run: own.Test.Run, Cwd: "{skill}", Env: own.Env, Report: config.ReportNone,
		Timeout: max(own.Timeout, config.Duration(defaultTestTimeout)), Memory: own.Memory,
		Permissions: TestPermissions(own),
	}
	return s
}

// TestPermissions returns what a step's tests may do. They start the helper, so
// they have its permissions as well as theirs.
func TestPermissions(step config.Step) config.Permissions {
	own, test := step.Permissions, step.Test.Permissions
	network := own.Network || test.Network
	return config.Permissions{
		Read: slices.Concat(own.Read, test.Read), Env: slices.Concat(own.Env, test.Env),
		Network: network, Loopback: !network && (own.Loopback || test.Loopback),
	}
}
