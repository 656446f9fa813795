package learn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

const learnName = "skillgate.learn.yml"

// Options are gate.LearnOptions, which documents the fields.
type Options struct {
	Config         *config.File
	Step           string
	Tests, Partial bool
	Dist, Manifest string
	Approve        func(skill string, commands [][]string) error
	Backends       []sandbox.Backend
	Environ        []string
}

// A Result is a report, the file it was written to, and how the traced command
// failed, if it did.
type Result struct {
	Report
	Path, Failure, Output string
}

// A learner is one call of Run.
type learner struct {
	Options
	step  plan.Step
	skill *Skill
	// traced is the step, or its tests, and earlier has the steps whose output it uses.
	traced  plan.Step
	earlier *plan.Plan
}

// Run traces one step with no sandbox, and writes the report beside the config.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if err := trace.Supported(); err != nil {
		return nil, err
	}
	l, err := newLearner(opts)
	if err != nil {
		return nil, err
	}
	manifest, err := candidate.ReadNamedManifest(opts.Manifest, opts.Dist)
	if err != nil {
		return nil, err
	}
	c := candidate.Open(ctx, opts.Dist, manifest)
	if c.Err != nil {
		return nil, c.Err
	}
	defer c.Close()
	if len(c.Files) == 0 && (l.traced.ReadsCandidate() || c.Manifest == nil && slices.Contains(l.traced.Placeholders(), "manifest")) {
		return nil, fault.Usagef("step %s needs a candidate, and there is none in %s; build one, or name it with --dist", l.Step, l.Dist)
	}
	commands := [][]string{l.traced.Run}
	if bare := l.skill.Bare(); bare != nil {
		commands = append(commands, bare)
	}
	if err := l.Approve(l.step.Skill, commands); err != nil {
		return nil, err
	}
	r := step.NewRunner(ctx, l.earlier, c, step.Options{Backends: opts.Backends, Environ: opts.Environ})
	defer r.Close()
	if err := l.runEarlier(ctx, r, c); err != nil {
		return nil, err
	}
	input, err := l.observe(ctx, r)
	if err != nil {
		return nil, err
	}
	return l.write(input.Run, Study(input))
}

func newLearner(opts Options) (*learner, error) {
	if opts.Step == "" || opts.Approve == nil {
		return nil, fault.Usagef("learn needs a step's name, and approval to run it")
	}
	p, err := plan.Load(opts.Config)
	if err != nil {
		return nil, err
	}
	picked, err := p.Pick(opts.Step)
	if err != nil {
		return nil, err
	}
	l := &learner{Options: opts, step: picked[0], traced: picked[0]}
	switch step := l.step; {
	case opts.Partial && !opts.Tests:
		return nil, fault.Usagef("--partial narrows a trace of the tests, so it needs --tests")
	case opts.Tests && step.Test == nil:
		return nil, fault.Usagef("step %s has no tests: give it `test` in %s", step.Name, opts.Config.Path)
	case step.TreeErr != nil:
		return nil, fault.Usagef("step %s: its skill %s cannot be read: %v", step.Name, step.Skill, fsx.Cause(step.TreeErr))
	case step.Runtime.Image != "" && step.Runtime.Python == "":
		return nil, fault.Usagef("step %s runs in an image, where it cannot be traced; give its environment a `python` too", step.Name)
	case opts.Tests:
		l.traced = step.AsTest()
	}
	l.skill = NewSkill(l.step.Step, l.step.Tree.Files())
	l.earlier = p.With(p.Prerequisites(l.traced))
	return l, l.mayWrite()
}

func (l *learner) path() string { return filepath.Join(l.Config.Dir(), learnName) }

// mayWrite refuses to replace a file that Run did not write.
func (l *learner) mayWrite() error {
	info, err := os.Lstat(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if data, _ := fsx.Read(l.path(), 1<<28); !info.Mode().IsRegular() || !bytes.HasPrefix(data, []byte(Header)) {
		return fault.Usagef("%s was not written by skillgate learn, so it is left alone; move it away", l.path())
	}
	return nil
}

// runEarlier runs the steps whose output is needed, in the sandbox and under the lock.
func (l *learner) runEarlier(ctx context.Context, r *step.Runner, c *candidate.Candidate) error {
	scan := c.Files.Scan(ctx, dist.Options{})
	results := r.Run(ctx, scan)
	if _, err := scan.Wait(); err != nil || results.Err != nil {
		return cmp.Or(err, results.Err)
	}
	for _, earlier := range results.Steps {
		if earlier.Status != evidence.StepPassed {
			faults := []error{fmt.Errorf("step %s uses the output of %s, which must first pass in the sandbox and under the lock", l.Step, earlier.Name)}
			for _, f := range results.Findings {
				faults = append(faults, fmt.Errorf("%s [%s]", f.Message, f.Rule))
			}
			return errors.Join(faults...)
		}
	}
	return nil
}

func (l *learner) write(run trace.Result, report Report) (*Result, error) {
	result := &Result{Path: l.path()}
	var variables []string
	for _, c := range report.Candidates {
		if c.Key == "env" {
			variables = append(variables, c.Name)
		}
	}
	if run.Exceeded != "" {
		result.Failure = fmt.Sprintf("passed its %s limit", run.Exceeded)
	} else if run.ExitCode != 0 {
		result.Failure = fmt.Sprintf("exited %d", run.ExitCode)
	}
	if result.Failure != "" {
		report.Notes = slices.Insert(report.Notes, 0, "The command "+result.Failure+", so the trace may be incomplete.")
		seen := plan.Step{Step: config.Step{Permissions: config.Permissions{Env: variables}}}
		output := step.NewMasker(append(l.earlier.Steps, l.traced, seen), l.Environ).Bytes(slices.Concat(run.Stdout, run.Stderr))
		result.Output = strings.TrimSpace(string(output[max(0, len(output)-2000):]))
	}
	result.Report = report

	traced := "the helper"
	if l.Partial {
		traced = "the helper, as its tests start it"
	} else if l.Tests {
		traced = "the tests"
	}
	if err := l.mayWrite(); err != nil { // the command could write there too
		return nil, err
	}
	return result, os.WriteFile(result.Path, secrets.Mask(report.YAML(l.step.Step, traced)), 0o666)
}
