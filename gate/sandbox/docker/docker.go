// Package docker runs each command in a fresh container. It drives the docker
// CLI, so that contexts and Docker Desktop work. The engine must be version
// 20.10 or later and see this machine's files, and the image must have /bin/sh,
// /usr/bin/env and sleep.
//
// A container's first process, its init process, belongs to another user than
// the command, which therefore cannot signal it. It ends the container when
// its input closes, as it does if the gate is killed, or when its time is up.
package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// Options configure the back end.
type Options struct {
	// Environ is the whole environment of the docker CLI: PATH, HOME,
	// DOCKER_HOST and the like. None of it reaches a command.
	Environ []string
	// Image is used where a Spec names none. It is NAME@sha256:HEX, which is
	// pulled if need be, or sha256:HEX for an image that the engine has.
	Image string
	// CPU is how many processors a command may keep busy. Zero means one.
	CPU float64
}

// A Backend is the docker back end.
type Backend struct {
	opts   Options
	engine atomic.Pointer[engine] // once it has answered
}

// New returns the back end. It does not contact the engine.
func New(opts Options) *Backend {
	opts.Environ = slices.Clone(opts.Environ)
	opts.CPU = cmp.Or(opts.CPU, 1)
	return &Backend{opts: opts}
}

// Name returns "docker".
func (*Backend) Name() string { return "docker" }

// Inside places the folders under /sandbox.
func (*Backend) Inside(host sandbox.Dirs) sandbox.Dirs { return system.Mounted(host) }

// Probe checks for a default image, the CLI and the engine. It pulls nothing.
func (b *Backend) Probe(ctx context.Context) error {
	e, err := b.connect(ctx, b.opts.Image)
	if err == nil && isLocal(b.opts.Image) {
		_, err = e.image(ctx, b.opts.Image)
	}
	return cmp.Or(ctx.Err(), err)
}

// Run runs a command in a new container, and confirms that the container is removed.
func (b *Backend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := cmp.Or(ctx.Err(), check(spec)); err != nil {
		return launch.NoSandbox(), err
	}
	reference := cmp.Or(spec.Image, b.opts.Image)
	e, err := b.connect(ctx, reference)
	if err != nil {
		return launch.NoSandbox(), cmp.Or(ctx.Err(), err)
	}
	img, err := e.image(ctx, reference)
	if err != nil {
		return launch.NoSandbox(), cmp.Or(ctx.Err(), err)
	}
	temp, err := tempdir.New("docker")
	if err != nil {
		return launch.NoSandbox(), err
	}
	defer func() { _ = temp.Remove() }() // it holds nothing of the command's
	private := temp.Path

	c := &container{
		name: "skillgate-" + strings.ToLower(rand.Text()), engine: e, image: img, spec: spec, inside: system.Mounted(spec.Host),
		user: chooseUser(e, runtime.GOOS, os.Geteuid(), os.Getegid()), cpu: min(b.opts.CPU, float64(e.NCPU)),
	}
	flags, err := c.flags(ctx, private)
	if err != nil {
		return launch.NoSandbox(), err
	}
	restoreOwners, err := c.user.chownFolders(system.Writable(c.spec.Host))
	defer restoreOwners()
	if err != nil {
		return launch.NoSandbox(), err
	}
	return c.run(ctx, flags)
}

// connect checks all that it can before it touches a socket.
func (b *Backend) connect(ctx context.Context, reference string) (*engine, error) {
	if err := checkReference(reference); err != nil {
		return nil, err
	}
	if cpu := b.opts.CPU; cpu < 0.01 || math.IsNaN(cpu) {
		return nil, fmt.Errorf("the CPU limit must be at least 0.01, but is %v", cpu)
	}
	if e := b.engine.Load(); e != nil {
		return e, nil
	}
	e, err := findEngine(ctx, b.opts.Environ)
	if err == nil {
		b.engine.Store(e)
	}
	return e, err
}

func check(spec sandbox.Spec) error {
	if err := cmp.Or(launch.CheckCommand(spec), launch.CheckFolders(spec)); err != nil {
		return err
	}
	if spec.Python != "" && spec.Image == "" {
		return errors.New("a container cannot run an interpreter of the host's: give the environment an image")
	}
	for name := range spec.Env {
		if !isShellName(name) {
			return fmt.Errorf("a container cannot be given the variable %q: use letters, digits and _, and begin with neither a digit nor skillgate_", name)
		}
	}
	return nil
}
