package gate

import (
	"context"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/learn"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// traceSlowdown is how many times its usual time a traced command may take.
const traceSlowdown = 3

// observe traces the command and its baselines.
func (l *learner) observe(ctx context.Context, r *runner, in *inputs) (input learn.Input, err error) {
	input = learn.Input{
		Config: l.Config, Step: l.step.Step, Skill: l.skill, Tests: l.Tests, Partial: l.Partial,
		Home: granted([]string{"HOME"}, l.Environ)["HOME"], Scratch: l.workspace.root,
	}
	if input.Run, input.SkillDir, err = r.trace(ctx, job{&l.traced, in}, nil); err != nil {
		return input, err
	}
	if bare := l.step; l.skill.Bare() != nil {
		bare.Step = config.Step{Skill: bare.Skill, Run: l.skill.Bare(), Permissions: bare.Permissions}
		if input.Bare, _, err = r.trace(ctx, job{&bare, in}, nil); err != nil {
			return input, err
		}
	}
	if emptied := l.skill.WithoutTests(); l.Tests && !l.Partial && len(emptied) > 0 {
		run, dir, err := r.trace(ctx, job{&l.traced, in}, emptied)
		if err != nil {
			return input, err
		}
		if !l.skill.StartedIn(run, dir) { // or else it was not empty
			input.NoTests = run
		}
	}
	return input, nil
}

// trace runs a job with no sandbox, on a copy of its skill in which some files
// may be replaced. It returns where that copy was.
func (r *runner) trace(ctx context.Context, j job, replaced map[string]string) (result trace.Result, skillDir string, err error) {
	host, err := r.folders(ctx, j)
	if err != nil {
		return result, "", err
	}
	skillDir = host.Volumes["skill"]
	for name, text := range replaced {
		file := filepath.Join(skillDir, name)
		if err := os.Remove(file); err != nil {
			return result, "", err
		}
		if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
			return result, "", err
		}
	}
	spec := sandbox.Spec{Host: host, Python: r.config.Locate(j.step.environment.Python), Network: j.step.Permissions.Network, Limits: j.limits()}
	spec.Limits.Time *= traceSlowdown
	if spec.Stdin, err = r.prepare(j, host, copyGrant); err != nil {
		return result, "", err
	}
	spec.Argv, spec.Dir, spec.Env = j.command(host)
	grants := granted(j.step.Permissions.Env, r.environ)
	for name, value := range grants {
		spec.Env[name] = value
	}
	result, err = trace.Run(ctx, spec, r.environ)
	for name := range grants {
		result.Inherited = append(result.Inherited, name)
	}
	return result, skillDir, err
}
