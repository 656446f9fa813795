// Package doctor finds out which sandboxes and interpreters work on this machine.
package doctor

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
	"github.com/skillgate/skillgate/internal/tempdir"
	"github.com/skillgate/skillgate/internal/words"
)

const probeTimeout = time.Minute

var errNoImage = fmt.Errorf("%w: it %s", sandbox.ErrUnsupported, backends.NeedsImage)

// Run probes the back ends, and runs Python in the one that a check would take.
func Run(ctx context.Context, choice backends.Choice, volumes map[string]string, version string) (*Report, error) {
	candidates, err := choice.Candidates()
	if err != nil {
		return nil, err
	}
	report := &Report{Version: version, Platform: runtime.GOOS + "/" + runtime.GOARCH, Requested: choice.Name}
	listed := choice.Listed()
	problems := probe(ctx, listed, choice.HasImage())
	for _, backend := range listed {
		report.Sandboxes = append(report.Sandboxes, describeBackend(backend.Name(), problems[backend.Name()]))
	}
	selected := selectBackend(candidates, problems)
	if selected != nil {
		report.Selected = selected.Name()
	}
	report.inspectInterpreters(ctx, selected, &choice.Config, volumes)
	switch temp := tempdir.Measure(os.TempDir()); {
	case temp.Full():
		report.Ready, report.TempProblem = false, tempdir.ErrFull.Error()
	case temp.NoExec && report.Selected != tempdir.UnaffectedBackend:
		report.Ready, report.TempProblem = false, tempdir.ErrNoExec.Error()
	}
	return report, ctx.Err()
}

// probe tries all back ends at once, but contacts none that has no image.
func probe(ctx context.Context, listed []sandbox.Backend, hasImage bool) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	found := make([]error, len(listed))
	var group sync.WaitGroup
	for i, backend := range listed {
		if backends.RunsImage(backend) && !hasImage {
			found[i] = errNoImage
			continue
		}
		group.Go(func() { found[i] = backend.Probe(ctx) })
	}
	group.Wait()
	problems := map[string]error{}
	for i, backend := range listed {
		problems[backend.Name()] = found[i]
	}
	return problems
}

func describeBackend(name string, problem error) SandboxState {
	state := SandboxState{Name: name, Status: Unavailable, Problem: problemText(problem)}
	switch {
	case problem == nil:
		state.Status = Works
	case errors.Is(problem, errNoImage):
		state.Status = NotConfigured
	case errors.Is(problem, context.DeadlineExceeded):
		state.Problem = fmt.Sprintf("no answer within %v: %s", probeTimeout, state.Problem)
	}
	return state
}

// selectBackend chooses as a check does. It returns nil if the check would fail.
func selectBackend(candidates []sandbox.Backend, problems map[string]error) sandbox.Backend {
	backend, err := auto.First(candidates, func(b sandbox.Backend) error { return problems[b.Name()] })
	if err != nil {
		return nil
	}
	return backend
}

func problemText(err error) string {
	if err == nil {
		return ""
	}
	return string(secrets.Mask([]byte(strings.TrimPrefix(err.Error(), sandbox.ErrUnsupported.Error()+": "))))
}

// inspectInterpreters runs the default Python, which also lists the volumes, and
// each environment's. The back end may be nil.
func (r *Report) inspectInterpreters(ctx context.Context, backend sandbox.Backend, file *config.File, volumes map[string]string) {
	var group sync.WaitGroup
	group.Go(func() {
		seen := inspect(ctx, backend, sandbox.Spec{Host: sandbox.Dirs{Volumes: volumes}})
		r.Python, r.Volumes, r.Ready = seen.Python, seen.Volumes, seen.Python.Problem == ""
	})
	r.Environments = make([]EnvironmentState, len(file.Environments))
	slots := make(chan struct{}, 4)
	for i, name := range slices.Sorted(maps.Keys(file.Environments)) {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			e := file.Environments[name]
			seen := inspect(ctx, backend, sandbox.Spec{Python: file.Locate(e.Python), Image: e.Image})
			r.Environments[i] = EnvironmentState{Name: name, Description: e.Description, Python: seen.Python}
			if backend != nil && !backends.RunsImage(backend) && e.Python == "" && e.Image != "" {
				r.Environments[i].Note = "it has only an image, which " + backend.Name() + " does not use; give it a python, or use --sandbox docker"
			}
		})
	}
	group.Wait()
}

//go:embed inspector.py
var inspector []byte

// An inspection is what inspector.py prints.
type inspection struct {
	Python  PythonState   `json:"python"`
	Volumes []VolumeState `json:"volumes"`
}

// inspect runs inspector.py with a spec's interpreter, image and volumes. A
// failure is the Problem of the result's Python.
func inspect(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec) inspection {
	var seen inspection
	output, err := runInspector(ctx, backend, spec)
	if err == nil && (json.Unmarshal([]byte(words.LastLine(output)), &seen) != nil || seen.Python.Version == "") {
		err = fmt.Errorf("it did not answer as Python 3 does, but with %.200q", words.LastLine(output))
	}
	if err != nil {
		return inspection{PythonState{Problem: problemText(err), Packages: []Installed{}}, []VolumeState{}}
	}
	return seen
}

func runInspector(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec) (stdout []byte, err error) {
	if backend == nil {
		return nil, errors.New("skipped: no sandbox is available")
	}
	work, err := tempdir.New("doctor")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	spec.Host.Work = fsx.Resolve(work.Path)
	spec.Limits = sandbox.Limits{Time: 30 * time.Second, Output: 8 << 20, Memory: 512 << 20, Processes: 64, Disk: 64 << 20}
	spec.Argv, spec.Stdin = []string{"python3", "-"}, inspector
	inside := backend.Inside(spec.Host).Volumes
	for _, name := range slices.Sorted(maps.Keys(inside)) {
		spec.Argv = append(spec.Argv, name+"="+inside[name])
	}

	done, err := backend.Run(ctx, spec)
	switch err = errors.Join(err, auto.CleanupError(done)); {
	case err != nil:
		return nil, err
	case done.Exceeded != "":
		l := spec.Limits
		number := map[sandbox.Limit]any{
			sandbox.LimitTime: l.Time, sandbox.LimitOutput: config.Size(l.Output), sandbox.LimitMemory: config.Size(l.Memory),
			sandbox.LimitProcesses: l.Processes, sandbox.LimitDisk: config.Size(l.Disk),
		}[done.Exceeded]
		return nil, fmt.Errorf("it was stopped at the %s limit of %v", done.Exceeded, number)
	case done.ExitCode != 0:
		return nil, fmt.Errorf("it exited with %d: %.500s", done.ExitCode, words.LastLine(done.Stderr))
	}
	return done.Stdout, nil
}
