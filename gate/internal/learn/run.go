package learn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

const learnName = "skillgate.learn.yml"

// Options say which step to trace. Package gate exports them as LearnOptions.
type Options struct {
	Config *config.File
	Step   string
	// Tests traces the step's test command. With Partial, only what the
	// helper touches counts, whether the tests start it or import it.
	Tests, Partial bool
	// Dist and Manifest are the step's inputs, as for Check.
	Dist, Manifest string
	// Tag is {tag}.
	Tag string
	// Checkout is the top of a git checkout, or empty. Its commit under Tag, or
	// else its HEAD, is {source} and {commit}.
	Checkout string
	// Approve is shown the commands that will run with no sandbox, with their
	// placeholders, before anything runs. An error from it ends Learn.
	Approve func(skill string, commands [][]string) error

	// Backends run the earlier steps whose output the step uses.
	Backends []sandbox.Backend
	// Environ is the environment, which the traced commands get.
	Environ []string
	// Now decides which waivers apply to the earlier steps' findings. With no time, none does.
	Now time.Time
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

// Run traces one step with no sandbox, and writes the lesson beside the config.
func Run(ctx context.Context, opts Options) (*Lesson, error) {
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
	c := candidate.Open(ctx, opts.Dist, manifest, l.earlier.Config.Assets...)
	if c.Err != nil {
		return nil, c.Err
	}
	defer c.Close()
	if c.Empty() && (l.traced.ReadsCandidate() || c.Manifest == nil && slices.Contains(l.traced.Placeholders(), "manifest")) {
		return nil, fault.Usagef("step %s needs a candidate, and there is none in %s; build one, or name it with --dist", l.Step, l.Dist)
	}
	commands := [][]string{l.traced.Run}
	if bare := l.skill.Bare(); bare != nil {
		commands = append(commands, bare)
	}
	if err := l.Approve(l.step.Skill, commands); err != nil {
		return nil, err
	}
	r := step.NewRunner(ctx, l.earlier, c, step.Options{
		Now: opts.Now, Backends: opts.Backends, Environ: opts.Environ, Tag: opts.Tag, Checkout: git.Lazy(ctx, opts.Checkout, "", opts.Tag),
	})
	defer r.Close()
	if err := l.runEarlier(ctx, r, c); err != nil {
		return nil, err
	}
	observed, err := l.observe(ctx, r)
	if err != nil {
		return nil, err
	}
	return l.write(observed.Run, l.study(observed))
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

func (l *learner) write(run trace.Result, lesson Lesson) (*Lesson, error) {
	lesson.Path = l.path()
	var variables []string
	for _, c := range lesson.Candidates {
		if c.Key == "env" {
			variables = append(variables, c.Name)
		}
	}
	if run.Exceeded != "" {
		lesson.Failure = fmt.Sprintf("passed its %s limit", run.Exceeded)
	} else if run.ExitCode != 0 {
		lesson.Failure = fmt.Sprintf("exited %d", run.ExitCode)
	}
	if lesson.Failure != "" {
		lesson.Notes = slices.Insert(lesson.Notes, 0, "The command "+lesson.Failure+", so the trace may be incomplete.")
		seen := plan.Step{Step: config.Step{Permissions: config.Permissions{Env: variables}}}
		output := step.NewMasker(append(l.earlier.Steps, l.traced, seen), l.Environ).Bytes(slices.Concat(run.Stdout, run.Stderr))
		lesson.Output = strings.TrimSpace(string(output[max(0, len(output)-2000):]))
	}

	traced := "the helper"
	if l.Partial {
		traced = "the helper, as its tests run it"
	} else if l.Tests {
		traced = "the tests"
	}
	if err := l.mayWrite(); err != nil { // the command could write there too
		return nil, err
	}
	return &lesson, os.WriteFile(lesson.Path, secrets.Mask(lesson.asYAML(l.step.Step, traced)), 0o666)
}

// traceSlowdown is how many times its usual time a traced command may take.
const traceSlowdown = 3

// observe traces the command and its baselines.
func (l *learner) observe(ctx context.Context, r *step.Runner) (observed observation, err error) {
	observed.Home, observed.Scratch = step.Granted([]string{"HOME"}, l.Environ)["HOME"], r.TempDir()
	if observed.Run, observed.SkillDir, err = l.trace(ctx, r, &l.traced, nil); err != nil {
		return observed, err
	}
	if bare := l.step; l.skill.Bare() != nil {
		bare.Step = config.Step{Skill: bare.Skill, Run: l.skill.Bare(), Permissions: bare.Permissions}
		if observed.Bare, _, err = l.trace(ctx, r, &bare, nil); err != nil {
			return observed, err
		}
	}
	// Partial needs the baseline only where the helper runs in the tests' processes.
	imported := slices.ContainsFunc(observed.Run.Processes, func(p *trace.Process) bool {
		return !l.skill.isHelper(p, observed.SkillDir) && l.skill.importedBy(p, observed.SkillDir)
	})
	if emptied := l.skill.WithoutTests(); l.Tests && (!l.Partial || imported) && len(emptied) > 0 {
		run, dir, err := l.trace(ctx, r, &l.traced, emptied)
		if err != nil {
			return observed, err
		}
		if !slices.ContainsFunc(run.Processes, func(p *trace.Process) bool { return l.skill.isHelper(p, dir) }) {
			// The helper never started, so this really was a run with no tests.
			observed.NoTests = run
		}
	}
	return observed, nil
}

// trace runs a step with no sandbox, on a copy of its skill in which some files
// may be replaced. It returns where that copy was.
func (l *learner) trace(ctx context.Context, r *step.Runner, s *plan.Step, replaced map[string]string) (trace.Result, string, error) {
	spec, err := r.Unsandboxed(ctx, s)
	if err != nil {
		return trace.Result{}, "", fmt.Errorf("step %s: %w", l.Step, err)
	}
	spec.Limits.Time *= traceSlowdown
	skillDir := spec.Host.Volumes["skill"]
	for name, text := range replaced {
		file := filepath.Join(skillDir, name)
		if err := errors.Join(os.Remove(file), os.WriteFile(file, []byte(text), 0o755)); err != nil {
			return trace.Result{}, "", err
		}
	}
	result, err := trace.Run(ctx, spec, l.Environ)
	result.Inherited = slices.AppendSeq(result.Inherited, maps.Keys(step.Granted(s.Permissions.Env, l.Environ)))
	return result, skillDir, err
}
