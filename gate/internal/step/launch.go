package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// What a step gets unless its config says otherwise.
const (
	defaultTimeout = 30 * time.Second
	defaultMemory  = 512 << 20
	// The default timeout grows by a second for each of these in the candidate.
	bytesPerSecond = 16 << 20
	// It grows by ten seconds for each of these. Most candidates have fewer, so
	// their timeout does not depend on the scan.
	membersPerTenSeconds = 20_000

	maxOutput    = 16 << 20
	maxProcesses = 256
	// A helper may write this much, and several times the candidate's size.
	baseDisk = 1 << 30
)

// A job is one command of a step, and the inputs to run it on.
type job struct {
	step   *plan.Step
	inputs *inputs
}

// timeout is the step's own, or else what the inputs need as far as is known.
func (j job) timeout() time.Duration {
	seconds := j.inputs.files.Size()/bytesPerSecond + int64(j.inputs.members/membersPerTenSeconds)*10
	return cmp.Or(time.Duration(j.step.Timeout), defaultTimeout+time.Duration(seconds)*time.Second)
}

// A run is what a job did in a sandbox.
type run struct {
	sandbox.Result
	backend string
	limits  sandbox.Limits
	// host and inside say where the placeholders' folders are.
	host, inside sandbox.Dirs
	// temp is the worst state in which TMPDIR was seen during the run.
	temp tempdir.State
}

// An unavailableError says that no sandbox could run the helper.
type unavailableError struct{ error }

// launch runs a job. The run is nil if no sandbox was asked to start.
func (r *Runner) launch(ctx context.Context, j job) (*run, error) {
	spec, given, err := r.spec(ctx, j)
	if err != nil {
		return nil, err
	}
	for _, grant := range j.step.Permissions.Read {
		path := r.hostPath(grant)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, r.blame(j, inputError{fmt.Errorf("`permissions.read` names %q, but there is no such file or folder", grant)})
		}
		spec.Read = append(spec.Read, path)
	}
	if spec.Stdin, err = r.prepare(j, spec.Host, linkGrant); err != nil {
		return nil, err
	}

	done := &run{limits: spec.Limits, host: spec.Host}
	worst := tempdir.Watch(r.TempDir())
	backend, result, err := auto.Run(ctx, r.opts.Backends, spec.Host, func(inside sandbox.Dirs) sandbox.Spec {
		done.inside = inside
		spec.Argv, spec.Dir, spec.Env = j.command(inside, given, r.opts.Environ)
		return spec
	})
	r.freeCore()
	done.temp = worst()
	if backend == nil {
		return nil, unavailableError{error: err}
	}
	done.backend, done.Result = backend.Name(), result
	if err != nil && ctx.Err() == nil {
		if done.temp.NoExec && errors.Is(err, sandbox.ErrNoProgram) && strings.Contains(j.step.Run[0], "{") {
			err = tempdir.ErrNoExec
		}
		return done, unavailableError{error: fmt.Errorf("step %s could not run in the %s sandbox: %w", j.step.Name, done.backend, err)}
	}
	return done, ctx.Err()
}

// Unsandboxed lays out a step for a traced run with no sandbox, which only learn makes.
func (r *Runner) Unsandboxed(ctx context.Context, step *plan.Step) (sandbox.Spec, error) {
	j := job{step, r.inputs}
	spec, given, err := r.spec(ctx, j)
	if err == nil {
		spec.Stdin, err = r.prepare(j, spec.Host, copyGrant)
		spec.Argv, spec.Dir, spec.Env = j.command(spec.Host, given, r.opts.Environ)
	}
	return spec, err
}

func (r *Runner) spec(ctx context.Context, j job) (sandbox.Spec, evidence.Given, error) {
	given, err := r.give(j)
	if err != nil {
		return sandbox.Spec{}, given, err
	}
	host, err := r.folders(ctx, j)
	size := j.inputs.files.Size()
	return sandbox.Spec{
		Host:     host,
		Python:   r.config.Locate(j.step.Runtime.Python),
		Image:    j.step.Runtime.Image,
		Network:  j.step.Permissions.Network,
		Loopback: j.step.Permissions.Loopback,
		Limits: sandbox.Limits{
			Time:      j.timeout(),
			Memory:    cmp.Or(int64(j.step.Memory), defaultMemory),
			Output:    maxOutput,
			Processes: maxProcesses,
			Disk:      baseDisk + 8*size,
		},
	}, given, err
}

// portable puts placeholders back in place of this run's folders, so that text
// holds no host path and reads the same in every back end.
func (r *run) portable(text string) string { return r.placeholders().Replace(text) }

func (r *run) placeholders() *strings.Replacer {
	var pairs []string
	for _, dirs := range []sandbox.Dirs{r.host, r.inside} {
		for volume, dir := range dirs.Volumes {
			if volume == "manifest" {
				pairs = append(pairs, place(dirs, volume), "{manifest}")
			} else {
				pairs = append(pairs, dir, "{"+strings.Replace(volume, "out-", "out.", 1)+"}")
			}
		}
		pairs = append(pairs, dirs.Work, "{work}", dirs.Out, "{out}")
	}
	for pair := range slices.Chunk(pairs, 2) {
		// As JSON spells a path that is not ASCII.
		pairs = append(pairs, strings.Trim(strconv.QuoteToASCII(pair[0]), `"`), pair[1])
	}
	return longestFirst(pairs)
}

// hide takes this machine's folders out of a back end's message, which goes
// into the record.
func (r *Runner) hide(text string) string {
	pairs := []string{r.TempDir(), "{tmp}"}
	for _, dir := range []string{".", r.config.Dir()} {
		if resolved := fsx.Resolve(dir); resolved != filepath.Dir(resolved) {
			pairs = append(pairs, resolved+string(filepath.Separator), "")
		}
	}
	return longestFirst(pairs).Replace(text)
}
