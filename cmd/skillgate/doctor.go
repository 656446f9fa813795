package main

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

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
)

const probeTime = time.Minute

type doctorCommand struct {
	volumeFlag
	configFlag
	sandboxFlags
	Format string `default:"text" enum:"text,json" placeholder:"text|json" help:"What to print."`
}

func (c *doctorCommand) Help() string {
	return "It tries each sandbox, and runs Python in the one that a check would take. " +
		"It exits 0 if the gate can run here, and 3 if not.\n\n" +
		"Example:\n\n  skillgate doctor --volume data=./data"
}

func (c *doctorCommand) Run(ctx context.Context, con *console) error {
	file, err := c.load()
	if err != nil {
		return err
	}
	volumes, err := c.volumes()
	if err != nil {
		return err
	}
	candidates, err := c.backends(file)
	shown := candidates
	if err == nil && c.Sandbox == "auto" {
		shown, err = c.all(file)
	}
	if err != nil {
		return err
	}

	report := &render.Diagnosis{Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Requested: c.Sandbox}
	problems := c.probe(ctx, shown, file)
	for _, backend := range shown {
		report.Sandboxes = append(report.Sandboxes, describeBackend(backend.Name(), problems[backend.Name()]))
	}
	selected := firstProvided(candidates, problems)
	if selected != nil {
		report.Selected = selected.Name()
	}
	examine(ctx, selected, file, volumes, report)
	if ctx.Err() != nil {
		return ctx.Err()
	}

	if c.Format == "text" {
		render.Doctor(con.stdout, report)
	} else if err := con.printJSON(report); err != nil {
		return err
	}
	if !report.Ready {
		return exitUnverified
	}
	return nil
}

var errNoImage = fmt.Errorf("%w: it needs an image with Python, pinned by digest; give --image, or sandbox.image in skillgate.yml", sandbox.ErrUnsupported)

func runsImage(backend string) bool { return backend == "docker" || backend == "opensandbox" }

// probe tries all back ends at once, but contacts none that has no image.
func (c *doctorCommand) probe(ctx context.Context, backends []sandbox.Backend, file *config.File) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	found := make([]error, len(backends))
	var group sync.WaitGroup
	for i, backend := range backends {
		if runsImage(backend.Name()) && !c.hasImage(file) {
			found[i] = errNoImage
			continue
		}
		group.Go(func() { found[i] = backend.Probe(ctx) })
	}
	group.Wait()
	problems := map[string]error{}
	for i, backend := range backends {
		problems[backend.Name()] = found[i]
	}
	return problems
}

func describeBackend(name string, problem error) render.SandboxState {
	state := render.SandboxState{Name: name, Status: render.Unavailable, Problem: problemText(problem)}
	switch {
	case problem == nil:
		state.Status = render.Works
	case errors.Is(problem, errNoImage):
		state.Status = render.NotConfigured
	case errors.Is(problem, context.DeadlineExceeded):
		state.Problem = fmt.Sprintf("no answer within %v: %s", probeTime, state.Problem)
	}
	return state
}

// firstProvided chooses as a check does, which moves on only from a back end
// that the machine cannot provide. It returns nil if the check would fail.
func firstProvided(backends []sandbox.Backend, problems map[string]error) sandbox.Backend {
	for _, backend := range backends {
		if err := problems[backend.Name()]; err == nil {
			return backend
		} else if !errors.Is(err, sandbox.ErrUnsupported) {
			break
		}
	}
	return nil
}

func problemText(err error) string {
	if err == nil {
		return ""
	}
	return string(checks.Mask([]byte(strings.TrimPrefix(err.Error(), sandbox.ErrUnsupported.Error()+": "))))
}

// examine runs the default Python, which also lists the volumes, and each
// environment's. The back end may be nil.
func examine(ctx context.Context, backend sandbox.Backend, file *config.File, volumes map[string]string, report *render.Diagnosis) {
	var environments map[string]config.Environment
	if file != nil {
		environments = file.Environments
	}
	var group sync.WaitGroup
	group.Go(func() {
		seen := inspect(ctx, backend, sandbox.Spec{Host: sandbox.Dirs{Volumes: volumes}})
		report.Python, report.Volumes, report.Ready = seen.Python, seen.Volumes, seen.Python.Problem == ""
	})
	report.Environments = make([]render.EnvironmentState, len(environments))
	turns := make(chan struct{}, 4)
	for i, name := range slices.Sorted(maps.Keys(environments)) {
		turns <- struct{}{}
		group.Go(func() {
			defer func() { <-turns }()
			e := environments[name]
			report.Environments[i] = render.EnvironmentState{
				Name: name, Description: e.Description, Note: unusedPart(backend, e),
				Python: inspect(ctx, backend, sandbox.Spec{Python: file.Locate(e.Python), Image: e.Image}).Python,
			}
		})
	}
	group.Wait()
}

// unusedPart warns of an environment that was prepared for another kind of back end.
func unusedPart(backend sandbox.Backend, e config.Environment) string {
	if backend != nil && !runsImage(backend.Name()) && e.Python == "" && e.Image != "" {
		return "it has only an image, which " + backend.Name() + " does not use; give it a python, or use --sandbox docker"
	}
	return ""
}
