package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
	"github.com/skillgate/skillgate/internal/imageref"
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
	// Host is only in Podman's answer, which has none of the fields above.
	Host struct{ BuildahVersion string }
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
	case e.Host.BuildahVersion != "":
		return nil, launch.Unsupportedf("%s runs Podman, which is not supported: put Docker's own CLI first in PATH, with a Docker engine, or choose another --sandbox", e.cli)
	case e.OSType == "":
		return nil, launch.Unsupportedf("`%s info` names no OSType, as a Docker engine would: check that it is Docker's own CLI, and that an engine runs", e.cli)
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

// An image is what "docker image inspect" says of one.
type image struct {
	ID     string
	Config struct {
		Env     []string
		Volumes map[string]struct{}
	}
}

func isLocal(reference string) bool { return !strings.Contains(reference, "@") }

// checkReference allows only what names one image for ever.
func checkReference(reference string) error {
	if reference == "" {
		return launch.Unsupportedf("docker needs an image: name one as NAME@sha256:HEX with --image, or with sandbox.image in the config")
	}
	return imageref.CheckImage(reference, true)
}

// image describes an image, after pulling it if the engine lacks it.
func (e *engine) image(ctx context.Context, reference string) (image, error) {
	inspect := []string{"image", "inspect", "--format", "{{json .}}", reference}
	out, err := e.run(ctx, cliTimeout, inspect...)
	if err != nil && !isLocal(reference) {
		if _, err = e.run(ctx, pullTimeout, "pull", "--quiet", reference); err == nil {
			out, err = e.run(ctx, cliTimeout, inspect...)
		}
	}
	if err != nil {
		return image{}, launch.Unsupportedf("the image %s is not available: check its digest, and load it or log in to its registry: %v",
			reference, err)
	}
	var img image
	if err := json.Unmarshal(out, &img); err != nil || checkReference(img.ID) != nil {
		return image{}, fmt.Errorf("docker image inspect did not describe %s: %s", reference, oneLine(out))
	}
	return img, nil
}

// searchPath lists where the image keeps its programs.
func (img image) searchPath() (dirs []string) {
	for _, entry := range img.Config.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			for dir := range strings.SplitSeq(list, ":") {
				if path.IsAbs(dir) {
					dirs = append(dirs, path.Clean(dir))
				}
			}
		}
	}
	return append(dirs, system.StandardPath()...)
}
