package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// runSteps runs the steps in order. One that fails stops only those that use
// its output.
func (c *check) runSteps(ctx context.Context, in *inputs, scan *scan) error {
	r := &runner{workspace: c.workspace, config: c.opts.Config, backends: c.opts.Backends, outputs: map[string]string{}}
	records := &c.result.Record.Predicate.Steps
	for i := range c.steps {
		record, err := c.runStep(ctx, r, job{step: &c.steps[i], inputs: in}, scan)
		*records = append(*records, record)
		if err != nil {
			return err
		}
	}
	return nil
}

// runStep returns an error only if the whole check must end.
func (c *check) runStep(ctx context.Context, r *runner, j job, scan *scan) (evidence.Step, error) {
	objections, mayRun := j.step.objections()
	c.add(objections...)
	if !mayRun {
		return j.step.skipped("its code is not what was reviewed"), nil
	}
	for _, name := range j.step.Placeholders() {
		if earlier, ok := strings.CutPrefix(name, "out."); ok && r.outputs[earlier] == "" {
			return j.step.skipped(fmt.Sprintf("it uses the output of %s, which did not pass", earlier)), nil
		}
	}

	record := j.step.record()
	record.Status = evidence.StepUnverified
	done, err := r.launch(ctx, j)
	findings, err := r.mishaps(j, done, err)
	c.add(findings...)
	if done != nil {
		record.Sandbox = done.record()
	}
	switch {
	case err != nil || slices.ContainsFunc(findings, unavailable):
		record.Reason = "the helper did not run to its end"
		return record, err
	case done == nil:
		record.Status, record.Reason = evidence.StepFailed, "an input is missing"
		return record, nil
	}

	archives, err := scan.wait()
	if err != nil {
		return record, err
	}
	// Masked before any of it is quoted, since half a secret is not recognised.
	done.Stderr = checks.Mask(done.Stderr)
	outcome := j.judge(done, archives)
	c.add(outcome.findings...)
	if err := c.keep(&record, done, outcome); err != nil {
		return record, err
	}
	if slices.ContainsFunc(slices.Concat(findings, outcome.findings), checks.Finding.Blocks) {
		record.Status = evidence.StepFailed
		c.result.Stderr[record.Name] = done.portable(string(tail(done.Stderr, 4<<10)))
		return record, nil
	}
	record.Status = evidence.StepPassed
	return record, r.offer(j.step.Name, outcome.files)
}

func unavailable(finding checks.Finding) bool { return finding.Rule == "sandbox-unavailable" }

// mishaps turns what went wrong around a helper, not in it, into findings. It
// hands back an error that is the machine's.
func (r *runner) mishaps(j job, done *run, err error) ([]checks.Finding, error) {
	var findings []checks.Finding
	if done != nil && !done.Cleanup.Confirmed {
		findings = append(findings, findingf("sandbox-cleanup", "", "step %s: the %s sandbox was not confirmed to be destroyed: %s",
			j.step.Name, done.backend, r.hide(done.Cleanup.Problem)))
	}
	if _, ok := errors.AsType[unavailableError](err); ok {
		return append(findings, findingf("sandbox-unavailable", "", "%s", r.hide(err.Error()))), nil
	}
	if _, ok := errors.AsType[inputError](err); ok {
		return append(findings, findingf("helper-input", "", "step %s: %v", j.step.Name, err)), nil
	}
	return findings, err
}

func (r *run) record() evidence.Sandbox {
	record := evidence.Sandbox{
		Backend:  r.backend,
		Cleanup:  evidence.CleanupUnconfirmed,
		Enforced: r.Enforced,
		Limits:   recordLimits(r.limits),
	}
	if r.Cleanup.Confirmed {
		record.Cleanup = evidence.CleanupConfirmed
	}
	return record
}

func recordLimits(l sandbox.Limits) evidence.Limits {
	return evidence.Limits{TimeMS: l.Time.Milliseconds(), OutputBytes: l.Output, MemoryBytes: l.Memory, Processes: l.Processes, DiskBytes: l.Disk}
}

// keep writes a step's output and files into the evidence.
func (c *check) keep(record *evidence.Step, done *run, outcome outcome) (err error) {
	record.ExitCode, record.Interpreter = &done.ExitCode, done.Interpreter
	record.DurationMS, record.Report = done.Duration.Milliseconds(), outcome.report

	dir := path.Join(evidence.StepsDir, record.Name)
	if record.Stdout, err = c.folder.Add(path.Join(dir, "stdout.txt"), checks.Mask(done.Stdout)); err != nil {
		return err
	}
	if record.Stderr, err = c.folder.Add(path.Join(dir, "stderr.txt"), done.Stderr); err != nil {
		return err
	}
	for _, file := range outcome.files {
		kept, err := c.folder.Add(path.Join(dir, "out", file.name), checks.Mask(file.data))
		if err != nil {
			return err
		}
		record.Files = append(record.Files, kept)
	}
	return nil
}

// tail returns the last whole lines of text that fit in limit bytes.
func tail(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	if _, rest, ok := bytes.Cut(bytes.TrimRight(text, "\n"), []byte("\n")); ok {
		return rest
	}
	return text
}
