package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/install"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
)

// TestOptions say which steps to test.
type TestOptions struct {
	Config *config.File
	// Step is one step's name, or empty for every step with tests or controls.
	Step string
	// Dist is a candidate, which a step with controls must pass. It may be absent.
	Dist string
	// Tag is {tag}, and the value of `tag` in assertions.
	Tag string
	// Checkout is the top of a git checkout, or empty. Its commit under Tag, or
	// else its HEAD, is {source} and {commit}.
	Checkout string
	// Now decides which waivers apply to a helper's findings. With no time, none does.
	Now time.Time

	Backends []sandbox.Backend
	Environ  []string
}

// Test runs the steps' own tests and their controls, in the sandbox and under
// the lock. The decision is Accepted if all of them pass. Nothing is written,
// so the result has no digest.
func Test(ctx context.Context, opts TestOptions) (*Result, error) {
	p, err := plan.Load(opts.Config)
	if err != nil {
		return nil, err
	}
	tested, err := p.Pick(opts.Step)
	if err != nil {
		return nil, err
	}
	if tested = slices.DeleteFunc(tested, func(s plan.Step) bool { return s.Test == nil && len(s.Controls) == 0 }); len(tested) == 0 {
		return nil, fault.Usagef("there is nothing to test: give a step `test` or `controls` in %s", p.Config.Path)
	}
	p = p.With(slices.Concat(p.Prerequisites(tested...), plan.TestsOf(tested)))

	c := candidate.Open(ctx, opts.Dist, nil, p.Config.Assets...)
	defer c.Close()
	e := examination{Input: decide.Input{Config: p.Config, Now: opts.Now, NoCandidate: true}, steps: step.NotRun(p), paths: p.Paths(c.Paths())}
	if c.Err == nil {
		tag := cleanTag(opts.Tag)
		runner := step.NewRunner(ctx, p, c, step.Options{Now: opts.Now, Backends: opts.Backends, Environ: opts.Environ, Tag: tag, Checkout: git.Lazy(ctx, opts.Checkout, "", tag)})
		defer runner.Close()
		scan := c.Files.Scan(ctx, dist.Options{})
		e.steps = runner.Test(ctx, scan)
		e.Archives, err = scan.Wait()
	}
	e.Findings = slices.Concat(e.steps.Findings, finding.Incomplete(ctx, "the check", cmp.Or(c.Err, err, e.steps.Err)))
	return e.decide(), nil
}

// InstallOptions say what to install.
type InstallOptions struct {
	Dist string
	// Wheelhouse, if set, is a folder of wheels that the dependencies come from.
	Wheelhouse string
	Backends   []sandbox.Backend
}

// Install runs the bundled install step, and no rule, on the files in Dist.
// Nothing is written, so the result has no digest.
//
// Deprecated: give Check a config with a builtin:install step.
func Install(ctx context.Context, opts InstallOptions) (*Result, error) {
	record, output, err := install.Run(ctx, opts.Dist, opts.Wheelhouse, opts.Backends)
	if err != nil {
		return nil, err
	}
	return &Result{Record: record, Output: output}, nil
}
