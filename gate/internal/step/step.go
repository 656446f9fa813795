package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A stepRun is one step in progress: its runs, and the record that they build.
type stepRun struct {
	*Runner
	results *Results
	job     job
	record  evidence.Step
	// found is all that the runs have raised, before the config's levels apply.
	found []checks.Finding
	// files are what the first run left in {out}.
	files []outFile
	// first is the outcome of that run.
	first *outcome
	// testing says that the helper is being tested, and not the candidate.
	testing bool
}

// runStep does the work of a step, if it may run, and sets its status.
func (t *stepRun) runStep(ctx context.Context, work func(*stepRun, context.Context) error) error {
	if reason := t.skipReason(); reason != "" {
		t.record.Status, t.record.Reason = evidence.StepSkipped, reason
		if t.failed() && t.applyLevel() {
			t.record.Status = evidence.StepWarned
		}
		return nil
	}
	err := work(t, ctx)
	failed, lowered := t.failed(), t.applyLevel()
	switch {
	case err != nil || slices.ContainsFunc(t.found, unavailable):
		t.record.Status, t.record.Reason = evidence.StepUnverified, "the helper did not run to its end"
		return err
	case failed && lowered:
		t.record.Status = evidence.StepWarned
		return nil
	case failed:
		t.record.Status = evidence.StepFailed
		return nil
	}
	t.record.Status = evidence.StepPassed
	return t.share(t.job.step.Name, t.files)
}

// check runs the helper on the candidate, and then on its controls. A step that
// has failed may fail on anything, so its rejections would prove nothing.
func (t *stepRun) check(ctx context.Context) error {
	if err := t.run(ctx); err != nil || t.failed() {
		return err
	}
	return t.tryControls(ctx, nil)
}

func (t *stepRun) raise(findings ...checks.Finding) { t.found = append(t.found, findings...) }
func (t *stepRun) failed() bool                     { return t.fails(t.job.step, t.found) }
func unavailable(f checks.Finding) bool             { return f.Rule == ruleid.SandboxUnavailable }

// skipReason says why the step must not run, if it must not.
func (t *stepRun) skipReason() string {
	findings, mayRun := t.job.step.LockFindings()
	if t.raise(findings...); t.job.step.Unapproved {
		return "the config and the lock were not shown to be approved"
	} else if !mayRun {
		return "its code is not what was reviewed"
	}
	// The rules say what is wrong with such a manifest. The helper would only see an empty one.
	if m := t.candidate.Manifest; m != nil && len(m.Rows) == 0 && t.job.step.Skill == "builtin:release-manifest" && len(t.job.step.Controls) == 0 {
		return "no row of the manifest could be read"
	}
	for _, earlier := range t.job.step.Needs() {
		if t.outputs[earlier] == "" {
			reason := fmt.Sprintf("it uses the output of %s, which did not pass", earlier)
			// That step's warning does not excuse this one.
			if slices.ContainsFunc(t.results.Steps, func(s evidence.Step) bool { return s.Name == earlier && s.Status == evidence.StepWarned }) {
				f := finding.Newf(ruleid.HelperInput, "", "step %s did not run: %s", t.record.Name, reason)
				f.Hint = fmt.Sprintf("fix the failure of step %s, whose `level: warning` does not cover the steps after it", earlier)
				t.raise(f)
			}
			return reason
		}
	}
	return ""
}

// run runs the helper on the candidate, as often as the step asks.
func (t *stepRun) run(ctx context.Context) error {
	first, err := t.attempt(ctx, t.job)
	if first == nil {
		return err
	}
	t.raise(first.findings...)
	t.first, t.files = first, first.files
	t.keep(first)
	for n := 2; n <= t.job.step.Repeat && !t.failed(); n++ {
		again, err := t.attempt(ctx, t.job)
		if again == nil {
			return err
		}
		t.record.Runs = n
		t.raise(again.findings...)
		if parts := first.differences(again, t.job.step); len(parts) > 0 {
			t.raise(finding.Newf(ruleid.HelperUnstable, "", "step %s: run %d differs from run 1 in %s",
				t.record.Name, n, t.mask.text(strings.Join(parts, ", "))))
		}
	}
	return nil
}

// attempt runs a job once in a fresh sandbox. If the helper did not run to its
// end there is no outcome, and either a finding has been raised or there is an
// error. The outcome's own findings are for the caller to raise.
func (t *stepRun) attempt(ctx context.Context, j job) (*outcome, error) {
	if j.step.Permissions.Network && j.step.Timeout == 0 {
		_, _ = j.inputs.wait() // it can act on the outside, so it must not be started again below
	}
	done, err := t.launch(ctx, j)
	if done != nil {
		t.noteSandbox(done)
	}
	if _, ok := errors.AsType[unavailableError](err); ok {
		t.raise(finding.Newf(ruleid.SandboxUnavailable, "", "%s", t.hide(err.Error())))
		return nil, nil
	} else if _, ok := errors.AsType[inputError](err); ok {
		t.raise(finding.Newf(ruleid.HelperInput, "", "step %s: %v", j.step.Name, err))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	archives, err := j.inputs.wait()
	if errors.Is(err, io.ErrUnexpectedEOF) && j.inputs == t.inputs {
		return nil, errCutShort
	} else if err != nil {
		return nil, err
	}
	// The first helper starts beside the scan, before the members are counted.
	if done.Exceeded == sandbox.LimitTime && j.timeout() > done.limits.Time && done.Cleanup.Confirmed {
		if j.inputs == t.inputs {
			t.record.Sandbox.Limits.TimeMS = j.timeout().Milliseconds()
		}
		return t.attempt(ctx, j)
	}
	o := t.judge(ctx, j, done, archives)
	if err := o.machineFault(); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("step %s failed, and %w", j.step.Name, err))
	}
	return o, ctx.Err()
}

// noteSandbox describes the step's first sandbox. Its cleanup is confirmed only
// if that of every one is.
func (t *stepRun) noteSandbox(done *run) {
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
		t.raise(finding.Newf(ruleid.SandboxCleanup, "", "step %s: the %s sandbox was not confirmed to be destroyed: %s",
			t.record.Name, done.backend, t.hide(done.Cleanup.Problem)))
	}
}

// errCutShort ends the steps quietly: the candidate reports the change itself.
var errCutShort = errors.New("a distribution was cut short")
