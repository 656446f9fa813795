package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
)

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
	names := map[string]bool{}
	need := func(step Step) {
		for _, name := range step.Needs() {
			names[name] = true
		}
	}
	for _, step := range wanted {
		need(step)
	}
	for _, step := range slices.Backward(p.Steps) {
		if names[step.Name] {
			need(step)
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

// AsTest returns the step that runs the skill's own tests. They start the
// helper, so they have its permissions as well as theirs.
func (s Step) AsTest() Step {
	own, test := s.Step, s.Test
	s.Assertions, s.IsTest = nil, true
	s.Step = config.Step{
		Name: own.Name + " (tests)", Skill: own.Skill, Environment: own.Environment, Wheelhouse: own.Wheelhouse,
		Run: test.Run, Cwd: "{skill}", Env: own.Env, Report: config.ReportNone,
		Timeout: max(own.Timeout, config.Duration(defaultTestTimeout)), Memory: own.Memory,
		Permissions: config.Permissions{
			Read:    slices.Concat(own.Permissions.Read, test.Permissions.Read),
			Env:     slices.Concat(own.Permissions.Env, test.Permissions.Env),
			Network: own.Permissions.Network || test.Permissions.Network,
		},
	}
	return s
}
