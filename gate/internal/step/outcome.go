package step

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/expect"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/strictjson"
)

// An outcome is what a helper produced, and all that is wrong with it.
type outcome struct {
	*run
	// findings are the gate's, and then those that the helper listed.
	findings, listed []checks.Finding
	// failure is the finding against the way the helper ended, if there is one.
	failure *checks.Finding
	// report is the text of the report, and isJSON whether it could be read.
	report []byte
	isJSON bool
	// whole says that it is JSON and, if it lists findings, that all were read.
	whole bool
	files []outFile
	// rejected says that the step itself refused its input: by its
	// exit code, its `valid` or an assertion. A crash, a limit and the gate's own
	// cross-check do not count. For what it lists, see listsNewError.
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
	var value any
	var unreadable error
	if j.step.Report != config.ReportNone {
		value, unreadable = o.readReport(j.step.ReportFile)
	}
	var faults []checks.Finding
	if j.step.ListsFindings() && o.isJSON && done.Exceeded == "" {
		o.listed, faults = r.readFindings(j, done, value)
	}
	o.whole = o.isJSON && len(faults) == 0
	// The report of a helper that failed is kept, but not checked.
	if r.judgeEnd(j.step, o); o.failure == nil {
		o.add(faults...)
		if j.step.IsTest && ranNoTests(done.Stderr) {
			f := finding.Newf(ruleid.HelperOutput, "", "the test command found no test to run")
			f.Hint = "name the folder of the tests in test.run, which starts in {skill}"
			o.add(f)
		}
		if j.step.Report != config.ReportNone && len(faults) == 0 {
			r.judgeReport(ctx, j, o, value, unreadable, archives)
		}
		if done.ExitCode != 0 && len(o.findings) == 0 && !o.listsOwn() {
			o.fail(r.exited(o, j.step, "but reported no finding"))
			o.rejected = true
		}
	}
	for i, f := range o.findings {
		o.findings[i].Message = fmt.Sprintf("step %s: %s", j.step.Name, done.portable(f.Message))
	}
	o.add(o.listed...)
	return o
}

// listsOwn reports whether the helper listed a finding under a rule of its own.
func (o *outcome) listsOwn() bool {
	return slices.ContainsFunc(o.listed, func(f checks.Finding) bool { return ruleid.StepOf(f.Rule) != "" })
}

func (o *outcome) fail(f checks.Finding) {
	o.failure = &f
	o.add(f)
}

// judgeEnd fails a helper that met a limit, or whose exit code says that it did not do its job.
func (r *Runner) judgeEnd(step *plan.Step, o *outcome) {
	if f, ok := o.exceeded(); ok {
		o.fail(f)
		return
	}
	switch listed := report.AllowsExit(step.Step, o.ExitCode); {
	case o.ExitCode == 0:
	case listed && !o.isJSON && step.Report != config.ReportNone: // Python and Node crash with 1
		o.fail(r.exited(o, step, "with no readable report"))
	case listed:
	case len(step.ExitCodes) > 1:
		o.fail(r.exited(o, step, "which is not in exit_codes"))
	default:
		f := r.exited(o, step, "not 0")
		if o.whole && len(o.listed) > 0 && o.ExitCode < 126 {
			f.Hint = fmt.Sprintf("if that only means that it has findings, give the step exit_codes: [0, %d] and lock again", o.ExitCode)
		}
		o.fail(f)
		// From 126 up, a code means that the program could not start or was killed.
		// A helper that says it ran out of something has not judged its input either,
		// and one that lists findings must say what it found.
		o.rejected = o.ExitCode < 126 && exhaustedBy(o.Stderr) == "" && (!step.ListsFindings() || o.whole)
	}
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
	case j.step.Report != config.ReportJSON && !j.step.ListsFindings():
		findings, o.rejected = checks.Report(o.report, archives), saysInvalid(value)
		if len(findings) > 0 && r.mask.values != nil {
			// Quote the masked report, unless masking a short value such as "12" changes what it says.
			if masked := checks.Report(r.mask.Bytes(o.report), archives); len(masked) == len(findings) {
				findings = masked
			}
		}
	case len(j.step.Assertions) == 0 && !o.listsOwn() && saysInvalid(value):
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
	for i, assertion := range j.step.Assertions {
		if err := assertion.Check(ctx, facts, func(text string) string { return o.portable(r.mask.text(text)) }); err != nil {
			f := finding.Newf(ruleid.ReportMismatch, "", "%v", err)
			f.Hint = "fix what the report shows; if the assertion is wrong, change it and lock again"
			if message := j.step.ExpectMessages[j.step.Expect[i]]; message != "" && !errors.Is(err, expect.ErrCost) {
				f.Message = fmt.Sprintf("%s (%v)", message, err)
			}
			o.add(f)
			o.rejected = o.rejected || !errors.Is(err, expect.ErrCost)
		}
	}
}

func saysInvalid(value any) bool {
	object, ok := value.(strictjson.Object)
	if !ok {
		return false
	}
	valid, _ := object.Get("valid")
	return valid == false
}

func factsOf(value any, tag string, archives []*dist.Archive) expect.Facts {
	facts := expect.Facts{Report: expect.NewReport(value), Tag: tag, Packages: []map[string]string{}, Files: []map[string]any{}}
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
	// A SARIF log holds times, so only its results are compared.
	sarif := step.Report == config.ReportSARIF
	switch {
	case sarif && !maps.Equal(setOf(o.listed), setOf(other.listed)):
		parts = append(parts, "its findings")
	case !sarif && step.ReportFile != "" && !same(o.report, other.report):
		parts = append(parts, "the report")
	case !sarif && step.ReportFile == "" && !same(o.Stdout, other.Stdout):
		parts = append(parts, "standard output")
	}
	if o.ExitCode != other.ExitCode && other.failure == nil {
		parts = append(parts, "the exit code")
	}
	remaining := map[string][]byte{}
	for _, file := range other.files {
		remaining[file.name] = file.data
	}
	var names []string
	for _, file := range o.files {
		if data, ok := remaining[file.name]; !ok || !same(file.data, data) && (!sarif || "{out}/"+file.name != step.ReportFile) {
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

func setOf(findings []checks.Finding) map[checks.Finding]bool {
	set := map[checks.Finding]bool{}
	for _, f := range findings {
		set[f] = true
	}
	return set
}
