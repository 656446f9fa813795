// Package doctor finds out which sandboxes and interpreters work on this machine.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/secrets"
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

// selectBackend chooses as a check does. It reslots nil if the check would fail.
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
			r.Environments[i] = EnvironmentState{
				Name: name, Description: e.Description, Note: imageOnlyNote(backend, e),
				Python: inspect(ctx, backend, sandbox.Spec{Python: file.Locate(e.Python), Image: e.Image}).Python,
			}
		})
	}
	group.Wait()
}

// imageOnlyNote warns of an environment that was prepared for another kind of back end.
func imageOnlyNote(backend sandbox.Backend, e config.Environment) string {
	if backend != nil && !backends.RunsImage(backend) && e.Python == "" && e.Image != "" {
		return "it has only an image, which " + backend.Name() + " does not use; give it a python, or use --sandbox docker"
	}
	return ""
}
