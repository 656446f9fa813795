package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
)

func (c *check) newRunner() *runner {
	return &runner{
		workspace: c.workspace,
		config:    c.opts.Config,
		backends:  c.opts.Backends,
		environ:   c.opts.Environ,
		tag:       c.opts.Source.Tag,
		mask:      newMasker(c.steps, c.opts.Environ),
		outputs:   map[string]string{},
	}
}

// runSteps runs the steps in order. One that fails stops only those that use
// its output. An error ends the whole check.
func (c *check) runSteps(ctx context.Context, in *inputs) error {
	r := c.newRunner()
	for i := range c.steps {
		if err := c.conduct(ctx, r, job{step: &c.steps[i], inputs: in}, (*trial).run, (*trial).controls); err != nil {
			return err
		}
	}
	return nil
}

// A trial is one step under way: its runs, and the record that they build.
type trial struct {
	*check
	runner *runner
	job    job
	record evidence.Step
	// found is all that the runs have raised, before the config's levels apply.
	found []checks.Finding
	// files are what the first run left in {out}.
	files []outFile
}

// conduct takes a step through these parts, if it may run, and records it.
func (c *check) conduct(ctx context.Context, r *runner, j job, parts ...func(*trial, context.Context) error) (err error) {
	t := &trial{check: c, runner: r, job: j, record: j.step.record()}
	defer func() {
		c.add(t.found...)
		c.result.Record.Predicate.Steps = append(c.result.Record.Predicate.Steps, t.record)
	}()
	if reason := t.obstacle(); reason != "" {
		t.record.Status, t.record.Reason = evidence.StepSkipped, reason
		return nil
	}
	for _, part := range parts {
		if err = part(t, ctx); err != nil || slices.ContainsFunc(t.found, unavailable) {
			t.record.Status, t.record.Reason = evidence.StepUnverified, "the helper did not run to its end"
			return err
		}
	}
	if t.failed() {
		t.record.Status = evidence.StepFailed
		return nil
	}
	t.record.Status = evidence.StepPassed
	return r.offer(j.step.Name, t.files)
}

func (t *trial) raise(findings ...checks.Finding) { t.found = append(t.found, findings...) }
func (t *trial) failed() bool                     { return slices.ContainsFunc(t.found, checks.Finding.Blocks) }
func unavailable(finding checks.Finding) bool     { return finding.Rule == ruleid.SandboxUnavailable }

// obstacle says why the step must not run, if it must not.
func (t *trial) obstacle() string {
	objections, mayRun := t.job.step.objections()
	if t.raise(objections...); !mayRun {
		return "its code is not what was reviewed"
	}
	for _, earlier := range t.job.step.needs() {
		if t.runner.outputs[earlier] == "" {
			return fmt.Sprintf("it uses the output of %s, which did not pass", earlier)
		}
	}
	return ""
}

// run runs the helper on the candidate, as often as the step asks.
func (t *trial) run(ctx context.Context) error {
	first, err := t.attempt(ctx, t.job)
	if first == nil {
		return err
	}
	t.raise(first.findings...)
	t.files = first.files
	if err := t.keep(first); err != nil {
		return err
	}
	for n := 2; n <= t.job.step.Repeat && !t.failed(); n++ {
		again, err := t.attempt(ctx, t.job)
		if again == nil {
			return err
		}
		t.record.Runs = n
		t.raise(again.findings...)
		if parts := first.differences(again, t.job.step); len(parts) > 0 {
			t.raise(findingf(ruleid.HelperUnstable, "", "step %s: run %d differs from run 1 in %s",
				t.record.Name, n, t.runner.mask.text(strings.Join(parts, ", "))))
		}
	}
	return nil
}

// attempt runs a job once in a fresh sandbox. If the helper did not run to its
// end there is no outcome, and either a finding has been raised or there is an
// error. The outcome's own findings are for the caller to raise.
func (t *trial) attempt(ctx context.Context, j job) (*outcome, error) {
	done, err := t.runner.launch(ctx, j)
	if done != nil {
		t.noteSandbox(done)
	}
	if _, ok := errors.AsType[unavailableError](err); ok {
		t.raise(findingf(ruleid.SandboxUnavailable, "", "%s", t.runner.hide(err.Error())))
		return nil, nil
	} else if _, ok := errors.AsType[absentGrantError](err); ok {
		finding := findingf(ruleid.SandboxUnavailable, "", "%v", err)
		finding.Hint = "make it before the gate runs, or correct `permissions.read` and lock again"
		t.raise(finding)
		return nil, nil
	} else if _, ok := errors.AsType[inputError](err); ok {
		t.raise(findingf(ruleid.HelperInput, "", "step %s: %v", j.step.Name, err))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	archives, err := j.inputs.scan.wait()
	if err != nil {
		return nil, err
	}
	return t.runner.judge(ctx, j, done, archives), ctx.Err()
}

// noteSandbox describes the step's first sandbox. Its cleanup is confirmed only
// if that of every one is.
func (t *trial) noteSandbox(done *run) {
	if t.record.Sandbox.Backend == "" {
		l := done.limits
		t.record.Sandbox = evidence.Sandbox{
			Backend:  done.backend,
			Cleanup:  evidence.CleanupConfirmed,
			Enforced: done.Enforced,
			Limits:   evidence.Limits{TimeMS: l.Time.Milliseconds(), OutputBytes: l.Output, MemoryBytes: l.Memory, Processes: l.Processes, DiskBytes: l.Disk},
		}
	}
	if !done.Cleanup.Confirmed {
		t.record.Sandbox.Cleanup = evidence.CleanupUnconfirmed
		t.raise(findingf(ruleid.SandboxCleanup, "", "step %s: the %s sandbox was not confirmed to be destroyed: %s",
			t.record.Name, done.backend, t.runner.hide(done.Cleanup.Problem)))
	}
}
