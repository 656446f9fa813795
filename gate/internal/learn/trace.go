package learn

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/internal/trace"
)

// traceSlowdown is how many times its usual time a traced command may take.
const traceSlowdown = 3

// observe traces the command and its baselines.
func (l *learner) observe(ctx context.Context, r *step.Runner) (input Input, err error) {
	input = Input{
		Config: l.Config, Step: l.step.Step, Skill: l.skill, Tests: l.Tests, Partial: l.Partial,
		Home: step.Granted([]string{"HOME"}, l.Environ)["HOME"], Scratch: r.TempDir(),
	}
	if input.Run, input.SkillDir, err = l.trace(ctx, r, &l.traced, nil); err != nil {
		return input, err
	}
	if bare := l.step; l.skill.Bare() != nil {
		bare.Step = config.Step{Skill: bare.Skill, Run: l.skill.Bare(), Permissions: bare.Permissions}
		if input.Bare, _, err = l.trace(ctx, r, &bare, nil); err != nil {
			return input, err
		}
	}
	if emptied := l.skill.WithoutTests(); l.Tests && !l.Partial && len(emptied) > 0 {
		run, dir, err := l.trace(ctx, r, &l.traced, emptied)
		if err != nil {
			return input, err
		}
		if !l.skill.StartedIn(run, dir) { // or else it was not empty
			input.NoTests = run
		}
	}
	return input, nil
}

// trace runs a step with no sandbox, on a copy of its skill in which some files
// may be replaced. It returns where that copy was.
func (l *learner) trace(ctx context.Context, r *step.Runner, s *plan.Step, replaced map[string]string) (result trace.Result, skillDir string, err error) {
	spec, err := r.Unsandboxed(ctx, s)
	if err != nil {
		return result, "", err
	}
	spec.Limits.Time *= traceSlowdown
	skillDir = spec.Host.Volumes["skill"]
	for name, text := range replaced {
		file := filepath.Join(skillDir, name)
		if err := errors.Join(os.Remove(file), os.WriteFile(file, []byte(text), 0o755)); err != nil {
			return result, "", err
		}
	}
	result, err = trace.Run(ctx, spec, l.Environ)
	result.Inherited = slices.AppendSeq(result.Inherited, maps.Keys(step.Granted(s.Permissions.Env, l.Environ)))
	return result, skillDir, err
}
