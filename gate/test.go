package gate

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
)

const defaultTestTimeout = 5 * time.Minute

// TestOptions say which steps to test.
type TestOptions struct {
	Config *config.File
	// Step is one step's name, or empty for every step with tests or controls.
	Step string
	// Dist is a candidate, which a step with controls must pass. It may be absent.
	Dist string
	// Tag is the value of `tag` in assertions.
	Tag string

	Backends []sandbox.Backend
	Environ  []string
}

// Test runs the steps' own tests and their controls, in the sandbox and under
// the lock. The decision is Accepted if all of them pass. Nothing is written,
// so the result has no digest.
func Test(ctx context.Context, opts TestOptions) (*Result, error) {
	all, _, err := planSteps(opts.Config)
	if err != nil {
		return nil, err
	}
	tested, err := pick(all, opts.Step)
	if err != nil {
		return nil, err
	}
	if tested = slices.DeleteFunc(tested, func(s plannedStep) bool { return s.Test == nil && len(s.Controls) == 0 }); len(tested) == 0 {
		return nil, fault.Usagef("there is nothing to test: give a step `test` or `controls` in %s", opts.Config.Path)
	}

	c := newCheck(CheckOptions{Dist: opts.Dist, Config: opts.Config, Backends: opts.Backends, Environ: opts.Environ})
	c.stepsOnly, c.steps = true, slices.Concat(prerequisites(all, tested), testsOf(tested))
	return c.unofficially(ctx, func(ctx context.Context) error {
		in, err := c.rehearsalInputs(ctx)
		if err != nil {
			return err
		}
		r := c.newRunner()
		r.tag = strings.TrimPrefix(opts.Tag, "refs/tags/")
		for i, step := range c.steps {
			part := (*trial).run
			if len(step.Controls) > 0 {
				part = (*trial).testControls
			}
			if err := c.conduct(ctx, r, job{step: &c.steps[i], inputs: in}, part); err != nil {
				return err
			}
		}
		return nil
	})
}

// testControls runs the controls, and sees that the helper does not simply
// fail on everything: it must pass the candidate. With none, it must at least
// tell each control from a sound manifest and no files.
func (t *trial) testControls(ctx context.Context) (err error) {
	if len(t.job.inputs.files) > 0 {
		if err := t.run(ctx); err != nil {
			return err
		}
		if t.failed() {
			t.record.Reason = "its controls count only once it passes the candidate"
		}
		return t.controls(ctx)
	}
	t.record.Reason = "no distribution was found, so not tried on a candidate"
	plain := *t.job.inputs
	if plain.manifestDir, err = t.workspace.layOutManifest([]byte("package,version\nexample,1.0.0\n")); err != nil {
		return err
	}
	baseline, err := t.attempt(ctx, job{step: t.job.step, inputs: &plain})
	if baseline == nil {
		return err
	}
	return t.tryControls(ctx, baseline)
}

// pick returns the step with this name, or every step for no name.
func pick(all []plannedStep, name string) ([]plannedStep, error) {
	var names []string
	for _, step := range all {
		if step.Name == name {
			return []plannedStep{step}, nil
		}
		names = append(names, step.Name)
	}
	if name != "" {
		return nil, fault.Usagef("there is no step %q; the steps are %s", name, strings.Join(names, ", "))
	}
	return slices.Clone(all), nil
}

// prerequisites returns, in order and without their controls, the steps whose
// output the wanted ones use.
func prerequisites(all, wanted []plannedStep) (needed []plannedStep) {
	names := map[string]bool{}
	need := func(step plannedStep) {
		for _, name := range step.needs() {
			names[name] = true
		}
	}
	for _, step := range wanted {
		need(step)
	}
	for _, step := range slices.Backward(all) {
		if names[step.Name] {
			need(step)
			step.Controls = nil
			needed = slices.Insert(needed, 0, step)
		}
	}
	return needed
}

// testsOf turns each step into one that is its tests and one that is its controls.
func testsOf(steps []plannedStep) (parts []plannedStep) {
	for _, step := range steps {
		if step.Test != nil {
			parts = append(parts, step.asTest())
		}
		if len(step.Controls) > 0 {
			step.Name += " (controls)"
			parts = append(parts, step)
		}
	}
	return parts
}

// asTest returns the step that runs the skill's own tests. They start the
// helper, so they have its permissions as well as theirs.
func (s plannedStep) asTest() plannedStep {
	own, test := s.Step, s.Test
	s.assertions, s.isTest = nil, true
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

// ranNoTests knows the words of unittest, which before Python 3.12 exits 0 when it finds nothing.
func ranNoTests(stderr []byte) bool {
	empty := bytes.Count(stderr, []byte("--\nRan 0 tests in "))
	return empty > 0 && empty == bytes.Count(stderr, []byte("--\nRan "))
}

// rehearsalInputs lays out whatever candidate there is, without judging it.
func (c *check) rehearsalInputs(ctx context.Context) (in *inputs, err error) {
	if c.candidate, err = findCandidate(ctx, c.opts.Dist); err != nil {
		return nil, err
	}
	if c.files, err = c.candidate.hold(); err != nil {
		return nil, err
	}
	c.sideFiles(ctx)
	c.result.Paths = c.paths()
	if in, err = c.helperInputs(ctx); err != nil {
		return nil, err
	}
	in.scan = startScan(ctx, c.files, nil)
	c.archives, err = in.scan.wait()
	return in, err
}
