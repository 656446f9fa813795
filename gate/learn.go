package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/learn"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

const learnName = "skillgate.learn.yml"

// LearnOptions say which step to trace. Config, Step and Approve are required.
type LearnOptions struct {
	Config *config.File
	Step   string
	// Tests traces the step's test command. With Partial, only what the
	// helper's own processes touch counts.
	Tests, Partial bool
	// Dist and Manifest are the step's inputs, as for Check.
	Dist, Manifest string
	// Approve is shown the commands that will run with no sandbox, with their
	// placeholders, before anything runs. An error from it ends Learn.
	Approve func(skill string, commands [][]string) error

	// Backends run the earlier steps whose output the step uses.
	Backends []sandbox.Backend
	// Environ is the environment, which the traced commands get.
	Environ []string
}

// A Lesson is what Learn found.
type Lesson struct {
	// Path is the file that holds the candidates and the notes.
	Path       string
	Candidates []LearnedGrant
	Notes      []string
	// Failure is how the traced command failed, if it did, and Output is the
	// end of what it said then. The candidates may be incomplete.
	Failure, Output string
}

// A LearnedGrant is one permission that a traced run would have needed.
type LearnedGrant struct {
	// Key is read, env or network, and Name is the path or the variable.
	Key, Name string
	// Class is helper, test runner, test data, shared or unclear.
	Class string
	// Access is what was seen.
	Access []string
	// Code is the FILE:LINE in the skill that names it, or empty.
	Code string
	// Granted says that the config has it already.
	Granted bool
}

// A learner is the state of one call of Learn.
type learner struct {
	*check
	LearnOptions
	step  plannedStep
	skill *learn.Skill
	// traced is the step, or its tests.
	traced plannedStep
}

// Learn runs one step with no sandbox, whether or not it is locked, and writes
// the permissions that it would have needed to skillgate.learn.yml, beside the
// config. It grants nothing.
func Learn(ctx context.Context, opts LearnOptions) (*Lesson, error) {
	if err := trace.Supported(); err != nil {
		return nil, err
	}
	l, err := newLearner(opts)
	if err != nil {
		return nil, err
	}
	var lesson *Lesson
	var failure error
	_, err = l.unofficially(ctx, func(ctx context.Context) error {
		lesson, failure = l.learn(ctx)
		return failure
	})
	return lesson, errors.Join(failure, err)
}

func newLearner(opts LearnOptions) (*learner, error) {
	if opts.Step == "" || opts.Approve == nil {
		return nil, fault.Usagef("learn needs a step's name, and approval to run it")
	}
	all, _, err := planSteps(opts.Config)
	if err != nil {
		return nil, err
	}
	picked, err := pick(all, opts.Step)
	if err != nil {
		return nil, err
	}
	l := &learner{LearnOptions: opts, step: picked[0], traced: picked[0]}
	switch step := l.step; {
	case opts.Partial && !opts.Tests:
		return nil, fault.Usagef("--partial narrows a trace of the tests, so it needs --tests")
	case opts.Tests && step.Test == nil:
		return nil, fault.Usagef("step %s has no tests: give it `test` in %s", step.Name, opts.Config.Path)
	case step.treeErr != nil:
		return nil, fault.Usagef("step %s: its skill %s cannot be read: %v", step.Name, step.Skill, fsx.Cause(step.treeErr))
	case step.environment.Image != "" && step.environment.Python == "":
		return nil, fault.Usagef("step %s runs in an image, where it cannot be traced; give its environment a `python` too", step.Name)
	case opts.Tests:
		l.traced = step.asTest()
	}
	l.skill = learn.NewSkill(l.step.Step, l.step.tree.Files())
	l.check = newCheck(CheckOptions{Dist: opts.Dist, Config: opts.Config, Backends: opts.Backends, Environ: opts.Environ})
	l.stepsOnly, l.steps = true, prerequisites(all, []plannedStep{l.traced})
	if opts.Manifest != "" {
		if l.manifest, err = readNamedManifest(opts.Manifest, opts.Dist); err != nil {
			return nil, err
		}
	}
	return l, l.mayWrite()
}

func (l *learner) path() string { return filepath.Join(l.Config.Dir(), learnName) }

// mayWrite refuses to replace a file that Learn did not write.
func (l *learner) mayWrite() error {
	info, err := os.Lstat(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if data, _ := fsx.Read(l.path(), 1<<28); !info.Mode().IsRegular() || !bytes.HasPrefix(data, []byte(learn.Header)) {
		return fault.Usagef("%s was not written by skillgate learn, so it is left alone; move it away", l.path())
	}
	return nil
}

func (l *learner) learn(ctx context.Context) (*Lesson, error) {
	in, err := l.rehearsalInputs(ctx)
	if err != nil {
		return nil, err
	}
	if len(l.files) == 0 && (l.traced.readsCandidate() || l.manifest == nil && slices.Contains(l.traced.Placeholders(), "manifest")) {
		return nil, fault.Usagef("step %s needs a candidate, and there is none in %s; build one, or name it with --dist", l.Step, l.Dist)
	}
	commands := [][]string{l.traced.Run}
	if bare := l.skill.Bare(); bare != nil {
		commands = append(commands, bare)
	}
	if err := l.Approve(l.step.Skill, commands); err != nil {
		return nil, err
	}
	r := l.newRunner()
	if err := l.runEarlier(ctx, r, in); err != nil {
		return nil, err
	}
	input, err := l.observe(ctx, r, in)
	if err != nil {
		return nil, err
	}
	return l.write(input.Run, learn.Study(input))
}

// runEarlier runs the steps whose output is needed, in the sandbox and under the lock.
func (l *learner) runEarlier(ctx context.Context, r *runner, in *inputs) error {
	for i, step := range l.steps {
		if err := l.conduct(ctx, r, job{step: &l.steps[i], inputs: in}, (*trial).run); err != nil {
			return err
		}
		if r.outputs[step.Name] == "" {
			faults := []error{fmt.Errorf("step %s uses the output of %s, which must first pass in the sandbox and under the lock", l.Step, step.Name)}
			for _, finding := range l.findings {
				faults = append(faults, fmt.Errorf("%s [%s]", finding.Message, finding.Rule))
			}
			return errors.Join(faults...)
		}
	}
	return nil
}

func (l *learner) write(run trace.Result, report learn.Report) (*Lesson, error) {
	lesson := &Lesson{Path: l.path()}
	var variables []string
	for _, c := range report.Candidates {
		if lesson.Candidates = append(lesson.Candidates, LearnedGrant(c)); c.Key == "env" {
			variables = append(variables, c.Name)
		}
	}
	if run.Exceeded != "" {
		lesson.Failure = fmt.Sprintf("passed its %s limit", run.Exceeded)
	} else if run.ExitCode != 0 {
		lesson.Failure = fmt.Sprintf("exited %d", run.ExitCode)
	}
	if lesson.Failure != "" {
		report.Notes = slices.Insert(report.Notes, 0, "The command "+lesson.Failure+", so the trace may be incomplete.")
		seen := plannedStep{Step: config.Step{Permissions: config.Permissions{Env: variables}}}
		said := newMasker(append(l.steps, l.traced, seen), l.Environ).bytes(slices.Concat(run.Stdout, run.Stderr))
		lesson.Output = strings.TrimSpace(string(said[max(0, len(said)-2000):]))
	}
	lesson.Notes = report.Notes

	traced := "the helper"
	if l.Partial {
		traced = "the helper, as its tests start it"
	} else if l.Tests {
		traced = "the tests"
	}
	if err := l.mayWrite(); err != nil { // the command could write there too
		return nil, err
	}
	return lesson, os.WriteFile(lesson.Path, checks.Mask(report.YAML(l.step.Step, traced)), 0o666)
}
