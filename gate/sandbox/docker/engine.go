package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

const (
	// cliTimeout is how long the engine may take for anything but a pull.
	cliTimeout  = time.Minute
	pullTimeout = 20 * time.Minute
)

// An engine is the CLI, and what "docker info" said through it.
type engine struct {
	cli     string
	environ []string

	OSType, KernelVersion string
	NCPU                  int
	CPUCfsQuota           bool
	SecurityOptions       []string
	ServerErrors          []string
}

func findEngine(ctx context.Context, environ []string) (*engine, error) {
	// A nil environment would give the CLI the gate's own.
	e := &engine{cli: findCLI(environ), environ: append([]string{}, environ...)}
	if e.cli == "" {
		return nil, launch.Unsupportedf("docker is not in PATH: install Docker Engine or Docker Desktop")
	}
	out, err := e.run(ctx, cliTimeout, "info", "--format", "{{json .}}")
	if decodeErr := json.Unmarshal(out, e); len(e.ServerErrors) > 0 {
		err = errors.New(strings.Join(e.ServerErrors, "; "))
	} else if err == nil {
		err = decodeErr
	}
	switch {
	case err != nil:
		return nil, launch.Unsupportedf("no Docker engine answers: start one, or check DOCKER_HOST and `docker context ls`: %v", err)
	case e.OSType != "linux":
		return nil, launch.Unsupportedf("the Docker engine runs %q containers: switch it to Linux containers", e.OSType)
	case !e.has("seccomp"):
		return nil, launch.Unsupportedf("the Docker engine has no seccomp: use an engine and a kernel that were built with it")
	}
	return e, nil
}

// findCLI skips relative folders, which would be the workspace's.
func findCLI(environ []string) string {
	for _, dir := range filepath.SplitList(system.Getenv(environ, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "docker")); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// has reports whether the engine lists a security feature.
func (e *engine) has(feature string) bool {
	return slices.ContainsFunc(e.SecurityOptions, func(option string) bool {
		return strings.HasPrefix(option+",", "name="+feature+",")
	})
}

func (e *engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.cli, args...)
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = e.environ, newProcessGroup(), 5*time.Second
	return cmd
}

// run runs the CLI to its end, and returns what it printed.
func (e *engine) run(ctx context.Context, limit time.Duration, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := e.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, fmt.Errorf("docker %s gave no answer in time", args[0])
	}
	return out, fmt.Errorf("docker %s: %w: %s", args[0], err, oneLine(stderr.Bytes()))
}

// oneLine makes the CLI's output fit in an error message.
func oneLine(text []byte) string {
	return fmt.Sprintf("%.1000s", strings.Join(strings.Fields(string(text)), " "))
}
