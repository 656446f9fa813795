package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fsx"
)

// What a step gets unless its config says otherwise.
const (
	defaultTimeout = 30 * time.Second
	defaultMemory  = 512 << 20
	// The default timeout grows by a second for each of these in the candidate.
	bytesPerSecond = 16 << 20

	maxOutput    = 16 << 20
	maxProcesses = 256
	// A helper may write this much, and several times the candidate's size.
	baseDisk = 1 << 30
)

// A runner runs helpers in the first back end that works.
type runner struct {
	workspace *workspace
	config    *config.File
	backends  []sandbox.Backend
	environ   []string
	tag       string
	mask      masker
	// outputs holds what each passed step left in {out}, by step.
	outputs map[string]string
}

// A job is one command of a step, and the inputs to run it on.
type job struct {
	step   *plannedStep
	inputs *inputs
}

// A run is what a job did in a sandbox.
type run struct {
	sandbox.Result
	backend string
	limits  sandbox.Limits
	// host and inside say where the placeholders' folders are.
	host, inside sandbox.Dirs
}

// An unavailableError says that no sandbox could run the helper.
type unavailableError struct{ error }

// An absentGrantError says that this machine lacks a path that a step may read.
type absentGrantError struct{ error }

// launch runs a job. The run is nil if no sandbox was asked to start.
func (r *runner) launch(ctx context.Context, j job) (*run, error) {
	host, err := r.folders(ctx, j)
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{
		Host:    host,
		Python:  r.config.Locate(j.step.environment.Python),
		Image:   j.step.environment.Image,
		Network: j.step.Permissions.Network,
		Limits:  j.limits(),
	}
	for _, grant := range j.step.Permissions.Read {
		path := r.hostPath(grant)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, absentGrantError{fmt.Errorf("step %s may read %q, but there is no such file or folder", j.step.Name, grant)}
		}
		spec.Read = append(spec.Read, path)
	}
	if spec.Stdin, err = r.prepare(j, host, linkGrant); err != nil {
		return nil, err
	}

	done := &run{limits: spec.Limits, host: host}
	backend, result, err := auto.Run(ctx, r.backends, host, func(inside sandbox.Dirs) sandbox.Spec {
		done.inside = inside
		spec.Argv, spec.Dir, spec.Env = j.command(inside)
		maps.Copy(spec.Env, granted(j.step.Permissions.Env, r.environ))
		return spec
	})
	if backend == nil {
		return nil, unavailableError{err}
	}
	done.backend, done.Result = backend.Name(), result
	if err != nil && ctx.Err() == nil {
		return done, unavailableError{fmt.Errorf("step %s could not run in the %s sandbox: %w", j.step.Name, done.backend, err)}
	}
	return done, cmp.Or(ctx.Err(), r.noteExhaustion(done))
}

func (j job) limits() sandbox.Limits {
	size := j.inputs.files.size()
	return sandbox.Limits{
		Time:      cmp.Or(time.Duration(j.step.Timeout), defaultTimeout+time.Duration(size/bytesPerSecond)*time.Second),
		Memory:    cmp.Or(int64(j.step.Memory), defaultMemory),
		Output:    maxOutput,
		Processes: maxProcesses,
		Disk:      baseDisk + 8*size,
	}
}

// portable puts placeholders back in place of this run's folders, so that text
// holds no host path and reads the same in every back end.
func (r *run) portable(text string) string {
	var pairs []string
	for _, dirs := range []sandbox.Dirs{r.host, r.inside} {
		for volume, dir := range dirs.Volumes {
			if volume == "manifest" {
				pairs = append(pairs, place(dirs, volume), "{manifest}")
			} else {
				pairs = append(pairs, dir, "{"+placeholderOf(volume)+"}")
			}
		}
		pairs = append(pairs, dirs.Work, "{work}", dirs.Out, "{out}")
	}
	for pair := range slices.Chunk(pairs, 2) {
		// As JSON spells a path that is not ASCII.
		pairs = append(pairs, strings.Trim(strconv.QuoteToASCII(pair[0]), `"`), pair[1])
	}
	return longestFirst(pairs).Replace(text)
}

// hide takes this machine's folders out of a back end's words, which are bound
// for the record.
func (r *runner) hide(text string) string {
	pairs := []string{r.workspace.root, "{tmp}"}
	for _, dir := range []string{".", r.config.Dir()} {
		if resolved := fsx.Resolve(dir); resolved != filepath.Dir(resolved) {
			pairs = append(pairs, resolved+string(filepath.Separator), "")
		}
	}
	return longestFirst(pairs).Replace(text)
}
