package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// tryControls runs the helper on each input that it must reject. The baseline,
// if any, is the outcome of an input without their faults.
func (t *stepRun) tryControls(ctx context.Context, baseline *outcome) error {
	for _, control := range t.job.step.Controls {
		if err := t.control(ctx, control, baseline); err != nil || slices.ContainsFunc(t.found, unavailable) {
			return err
		}
	}
	return nil
}

func (t *stepRun) control(ctx context.Context, control config.Control, baseline *outcome) error {
	name := strings.Join(slices.DeleteFunc([]string{control.Manifest, control.Dist}, func(path string) bool { return path == "" }), " with ")
	record := evidence.Control{Control: control}
	defer func() { t.record.Controls = append(t.record.Controls, record) }()

	in, release, err := t.controlInputs(ctx, control)
	if _, ok := errors.AsType[inputError](err); ok {
		t.raise(finding.Newf(ruleid.HelperInput, "", "step %s: the control %s: %v", t.record.Name, name, err))
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	o, err := t.attemptControl(ctx, name, in)
	if o == nil {
		return err
	}
	record.ExitCode = &o.ExitCode
	switch {
	case !o.rejected && (o.failure != nil || !o.whole || !t.listsNewError(o, t.first)):
		t.raise(t.notRejected(name, control, o))
	case baseline != nil && o.failsLike(baseline):
		f := finding.Newf(ruleid.GateIncomplete, "", "step %s fails in the same way with or without the control %s, so that does not count as a rejection: %s",
			t.record.Name, name, strings.TrimPrefix(o.findings[0].Message, "step "+t.record.Name+": "))
		f.Hint = "fix the helper if it is broken; if it is not, name a candidate that passes with --dist"
		t.raise(f)
	default:
		record.Rejected = true
	}
	return nil
}

// attemptControl runs the step on a control, after the steps whose output it
// uses: what they made of the candidate would hide the control, or clash with it.
func (t *stepRun) attemptControl(ctx context.Context, name string, in *inputs) (*outcome, error) {
	defer func(outputs map[string]string) { t.outputs = outputs }(t.outputs)
	t.outputs = map[string]string{}
	for _, earlier := range t.plan.Prerequisites(*t.job.step) {
		o, err := t.attempt(ctx, job{step: &earlier, inputs: in})
		if o == nil {
			return nil, err
		}
		if t.fails(&earlier, o.findings) {
			i := max(0, slices.IndexFunc(o.findings, checks.Finding.Blocks))
			f := finding.Newf(ruleid.HelperControl, "", "step %s must reject %s, but never gets it: %s", t.record.Name, name, o.findings[i].Message)
			f.Hint = fmt.Sprintf("give this step a control that %s passes, or move the control there", earlier.Name)
			t.raise(f)
			return nil, nil
		}
		if err := t.share(earlier.Name, o.files); err != nil {
			return nil, err
		}
	}
	return t.attempt(ctx, job{step: t.job.step, inputs: in})
}

// notRejected returns the finding against a step that did not reject a control.
func (t *stepRun) notRejected(name string, control config.Control, o *outcome) checks.Finding {
	verdict, hint := "the helper passed it, so it cannot be trusted to fail", ""
	readsManifest := func(s plan.Step) bool { return slices.Contains(s.Placeholders(), "manifest") }
	switch {
	case o.failure != nil:
		verdict, hint = o.failure.Message+", which does not count as a rejection", cmp.Or(o.limitHint(), "choose a control that the helper can read to the end, and reject within its limits")
	case !o.whole && t.job.step.Report != config.ReportNone:
		verdict = fmt.Sprintf("the helper exited %d with no readable report, which does not count as a rejection", o.ExitCode)
	case len(o.listed) > 0:
		verdict, hint = "the helper reported no error that it does not report of the candidate too", "give the control a fault of its own, which the helper reports as an error"
	case control.Dist == "" && !slices.ContainsFunc(append(t.plan.Prerequisites(*t.job.step), *t.job.step), readsManifest):
		hint = "the step does not name {manifest}, so it never sees this control; give the control a dist"
	}
	f := finding.Newf(ruleid.HelperControl, "", "step %s must reject %s, but %s", t.record.Name, name, verdict)
	f.Hint = cmp.Or(hint, f.Hint)
	return f
}

// failsLike reports whether nothing tells this failure from another run's.
func (o *outcome) failsLike(other *outcome) bool {
	same := func(a, b []byte) bool { return o.portable(string(a)) == other.portable(string(b)) }
	return slices.EqualFunc(o.findings, other.findings, func(a, b checks.Finding) bool { return a.Message == b.Message && a.Line == b.Line }) &&
		(o.ExitCode == 0 || same(o.Stdout, other.Stdout) && same(o.Stderr, other.Stderr))
}

// controlInputs lays out a control. With no dist it takes the candidate's, and
// with no manifest one that fits its dist, so that only the control is at fault.
func (t *stepRun) controlInputs(ctx context.Context, control config.Control) (in *inputs, release func(), err error) {
	var csv []byte
	if control.Manifest != "" {
		given, err := candidate.ReadManifest(t.config.Locate(control.Manifest), evidence.Original{Path: control.Manifest})
		if err != nil {
			return nil, nil, inputError{fmt.Errorf("its manifest cannot be read: %w", fsx.Cause(err))}
		}
		csv = given.CSV()
	}
	if control.Dist == "" {
		if t.job.inputs.empty() && t.job.step.ReadsCandidate() {
			return nil, nil, inputError{errors.New("the step reads the distributions, and there are none; build them, or give the control a dist")}
		}
		shared := *t.job.inputs
		shared.manifestDir, err = t.workspace.layOutManifest(csv)
		return &shared, func() {}, err
	}

	c, err := candidate.OpenFiles(ctx, t.config.Locate(control.Dist), t.config.Assets...)
	if err != nil {
		return nil, nil, err
	}
	if c.Empty() {
		return nil, nil, inputError{errors.New("its dist holds no distribution that can be read")}
	}
	if csv == nil {
		csv = c.Files.ManifestCSV()
	}
	if in, err = t.workspace.layOut(ctx, c.Files, csv); err == nil {
		err = t.layOutAssets(ctx, in, c.Assets)
	}
	if err != nil {
		c.Close()
		return nil, nil, err
	}
	in.scan = c.Files.Scan(ctx, dist.Options{})
	return in, func() { _, _ = in.scan.Wait(); c.Close() }, nil
}

// testControls runs the controls, and checks that the helper does not simply
// fail on everything: it must pass the candidate. With none, it must at least
// tell each control from a valid manifest and no files.
func (t *stepRun) testControls(ctx context.Context) (err error) {
	if t.testing = true; len(t.job.step.Controls) == 0 {
		return t.run(ctx)
	}
	if !t.job.inputs.empty() {
		if err := t.run(ctx); err != nil {
			return err
		}
		if t.failed() {
			t.record.Reason = "its controls count only once it passes the candidate"
			return nil
		}
		return t.tryControls(ctx, nil)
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
