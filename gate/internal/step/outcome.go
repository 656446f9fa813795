package step

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/expect"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/strictjson"
)

// An outcome is what a helper produced, and all that is wrong with it.
type outcome struct {
	*run
	findings []checks.Finding
	// report is the text of the report, and isJSON whether it could be read.
	report []byte
	isJSON bool
	files  []outFile
	// rejected says that the step itself refused its input: by its
	// exit code, its `valid` or an assertion. A crash, a limit and the gate's own
	// cross-check do not count.
	rejected bool
}

func (o *outcome) add(findings ...checks.Finding) { o.findings = append(o.findings, findings...) }

// judge compares a finished run with the archives that the gate read itself.
func (r *Runner) judge(ctx context.Context, j job, done *run, archives []*dist.Archive) *outcome {
	// Masked before any of it is quoted, since half a secret is not recognised.
	done.Stderr = r.mask.Bytes(done.Stderr)
	o := &outcome{run: done}
	var err error
	if o.files, err = collect(done.host.Out); err != nil {
		o.add(finding.Newf(ruleid.HelperOutput, "", "%s", r.mask.text(err.Error())))
	}
	failure, failed := done.failure()
	if failed {
		failure.Hint = cmp.Or(done.limitHint(), advice(j.step, done.Stderr), failure.Hint)
		o.add(failure)
		// From 126 up, a code means that the program could not start or was killed.
		// A helper that says it ran out of something has not judged its input either.
		o.rejected = done.Exceeded == "" && done.ExitCode < 126 && exhaustedBy(done.Stderr) == ""
	}
	if !failed && j.step.IsTest && ranNoTests(done.Stderr) {
		f := finding.Newf(ruleid.HelperOutput, "", "the test command found no test to run")
		f.Hint = "name the folder of the tests in test.run, which starts in {skill}"
		o.add(f)
	}
	if j.step.Report != config.ReportNone {
		// The report of a helper that failed is kept, but not checked.
		if value, err := o.readReport(j.step.ReportFile); !failed {
			r.judgeReport(ctx, j, o, value, err, archives)
		}
	}
	for i, f := range o.findings {
		o.findings[i].Message = fmt.Sprintf("step %s: %s", j.step.Name, done.portable(f.Message))
	}
	return o
}

func (o *outcome) readReport(file string) (value any, err error) {
	if o.report = o.Stdout; file != "" {
		if o.report, err = readPlaced(o.host, file, maxOutput); err != nil {
			return nil, fmt.Errorf("its report %s cannot be read: %w", file, fsx.Cause(err))
		}
	}
	value, err = strictjson.Read(o.report)
	o.isJSON = err == nil
	return value, err
}

func (r *Runner) judgeReport(ctx context.Context, j job, o *outcome, value any, unreadable error, archives []*dist.Archive) {
	var findings []checks.Finding
	switch {
	case unreadable != nil:
		// A value that a message cuts short is no longer recognised, so the masked text is quoted.
		if _, err := strictjson.Read(r.mask.Bytes(o.report)); err != nil && o.report != nil && r.mask.values != nil {
			unreadable = err
		}
		f := finding.Newf(ruleid.ReportInvalid, "", "%v", unreadable)
		if file := j.step.ReportFile; file != "" {
			f.Hint = "the helper must leave one JSON value in " + file + ", the step's report_file"
		}
		findings = append(findings, f)
	case j.step.Report != config.ReportJSON:
		findings, o.rejected = checks.Report(o.report, archives), saysInvalid(value)
		if len(findings) > 0 && r.mask.values != nil {
			// Quote the masked report, unless masking a short value such as "12" changes what it says.
			if masked := checks.Report(r.mask.Bytes(o.report), archives); len(masked) == len(findings) {
				findings = masked
			}
		}
	case j.step.Skill == InstallSkill:
		findings = installSkips(o.report)
	case len(j.step.Assertions) == 0 && saysInvalid(value):
		f := finding.Newf(ruleid.ReportMismatch, "", "the report says valid is false; expected true")
		f.Hint = "fix what the report shows; if its `valid` is not a verdict, give the step an `expect` and lock again"
		findings, o.rejected = append(findings, f), true
	}
	for _, f := range findings {
		f.Message = r.mask.text(f.Message)
		o.add(f)
	}
	if unreadable != nil || len(j.step.Assertions) == 0 {
		return
	}

	facts := factsOf(value, r.opts.Tag, archives)
	for _, assertion := range j.step.Assertions {
		if err := assertion.Check(ctx, facts, func(text string) string { return o.portable(r.mask.text(text)) }); err != nil {
			f := finding.Newf(ruleid.ReportMismatch, "", "%v", err)
			f.Hint = "fix what the report shows; if the assertion is wrong, change it and lock again"
			o.add(f)
			o.rejected = o.rejected || !errors.Is(err, expect.ErrCost)
		}
	}
}

func saysInvalid(report any) bool {
	object, ok := report.(strictjson.Object)
	if !ok {
		return false
	}
	valid, _ := object.Get("valid")
	return valid == false
}

func factsOf(report any, tag string, archives []*dist.Archive) expect.Facts {
	facts := expect.Facts{Report: expect.NewReport(report), Tag: tag, Packages: []map[string]string{}, Files: []map[string]any{}}
	for _, pkg := range checks.Packages(archives) {
		facts.Packages = append(facts.Packages, map[string]string{"package": pkg.Name, "version": pkg.Version})
	}
	for _, a := range archives {
		facts.Files = append(facts.Files, map[string]any{"name": a.Name, "sha256": a.SHA256, "size": a.Size})
	}
	return facts
}

// differences names what differs in another run of the same job. Standard
// error is a log, and so is standard output where the report is a file.
func (o *outcome) differences(other *outcome, step *plan.Step) (parts []string) {
	same := func(a, b []byte) bool {
		return bytes.Equal(a, b) || o.portable(string(a)) == other.portable(string(b))
	}
	if step.ReportFile != "" && !same(o.report, other.report) {
		parts = append(parts, "the report")
	} else if step.ReportFile == "" && !same(o.Stdout, other.Stdout) {
		parts = append(parts, "standard output")
	}
	remaining := map[string][]byte{}
	for _, file := range other.files {
		remaining[file.name] = file.data
	}
	var names []string
	for _, file := range o.files {
		if data, ok := remaining[file.name]; !ok || !same(file.data, data) {
			names = append(names, "{out}/"+file.name)
		}
		delete(remaining, file.name)
	}
	for name := range remaining {
		names = append(names, "{out}/"+name)
	}
	slices.Sort(names)
	return append(parts, names[:min(len(names), 5)]...)
}

// InstallSkill is the bundled skill that installs and imports the wheels.
const InstallSkill = "builtin:install"

// installSkips shows what the install step could not try, so that it is not
// taken for a pass. A skip caused by a full disk leaves the check unverified.
func installSkips(stdout []byte) (findings []checks.Finding) {
	var report struct {
		Skipped []struct{ File, What, Reason, Cause string }
	}
	_ = json.Unmarshal(stdout, &report) // an unreadable report is a finding already
	for _, skip := range report.Skipped {
		rule := ruleid.InstallSkipped
		if skip.Cause == "disk" {
			rule = ruleid.GateIncomplete
		}
		findings = append(findings, finding.Newf(rule, fmt.Sprintf("%.255s", skip.File), "%.200s was not tried: %.300s", skip.What, skip.Reason))
	}
	return findings
}
