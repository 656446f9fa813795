package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
)

// controls runs the helper on each input that it must reject.
func (t *trial) controls(ctx context.Context) error {
	for _, control := range t.job.step.Controls {
		if err := t.control(ctx, control); err != nil || slices.ContainsFunc(t.found, unavailable) {
			return err
		}
	}
	return nil
}

func (t *trial) control(ctx context.Context, control config.Control) error {
	name := strings.Join(slices.DeleteFunc([]string{control.Manifest, control.Dist}, func(path string) bool { return path == "" }), " with ")
	record := evidence.Control{Control: control}
	defer func() { t.record.Controls = append(t.record.Controls, record) }()

	in, release, err := t.controlInputs(ctx, control)
	if _, ok := errors.AsType[inputError](err); ok {
		t.raise(findingf("helper-input", "", "step %s: the control %s: %v", t.record.Name, name, err))
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	o, err := t.attempt(ctx, job{step: t.job.step, inputs: in})
	if o == nil {
		return err
	}
	record.ExitCode, record.Rejected = &o.ExitCode, o.objected
	if o.objected {
		return nil
	}

	verdict := "the helper passed it, so it cannot be trusted to fail"
	if failure, failed := o.failure(); failed {
		verdict = failure.Message + ", which is no rejection"
	} else if !o.isJSON && t.job.step.Report != config.ReportNone {
		verdict = "the helper exited 0 with no readable report, which is no rejection"
	}
	t.raise(findingf("helper-control", "", "step %s must reject %s, but %s", t.record.Name, name, verdict))
	return nil
}

// controlInputs lays out a control. With no dist it takes the candidate's, and
// with no manifest one that fits its dist, so that only the control is at fault.
func (t *trial) controlInputs(ctx context.Context, control config.Control) (in *inputs, release func(), err error) {
	var csv []byte
	if control.Manifest != "" {
		given, err := readManifest(t.opts.Config.Locate(control.Manifest), evidence.Original{Path: control.Manifest})
		if err != nil {
			return nil, nil, inputError{fmt.Errorf("its manifest cannot be read: %w", fsx.Cause(err))}
		}
		csv = given.CSV()
	}
	if control.Dist == "" {
		if len(t.job.inputs.files) == 0 && t.job.step.readsCandidate() {
			return nil, nil, inputError{errors.New("the step reads the distributions, and there are none; build them, or give the control a dist")}
		}
		shared := *t.job.inputs
		shared.manifestDir, err = t.workspace.layOutManifest(csv)
		return &shared, func() {}, err
	}

	files, err := holdFolder(ctx, t.opts.Config.Locate(control.Dist))
	if err != nil {
		return nil, nil, err
	}
	if len(files) == 0 {
		return nil, nil, inputError{errors.New("its dist holds no distribution that can be read")}
	}
	if csv == nil {
		csv = manifestOf(files)
	}
	if in, err = t.workspace.layOut(ctx, files, csv); err != nil {
		files.close()
		return nil, nil, err
	}
	in.scan = startScan(ctx, files, nil)
	return in, func() { <-in.scan.done; files.close() }, nil
}
