// Package opensandbox runs commands on an OpenSandbox server.
//
// Each run makes a sandbox, uploads the folders and a supervisor written in
// Python, reads them back, starts the supervisor once, downloads its result and
// destroys the sandbox. The supervisor is root there and the command is not,
// which keeps the inputs and the result out of the command's reach.
package opensandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
	"github.com/skillgate/skillgate/internal/imageref"
)

// Options configure a Backend.
type Options struct {
	// Environ holds OPEN_SANDBOX_DOMAIN, OPEN_SANDBOX_PROTOCOL and
	// OPEN_SANDBOX_API_KEY, as NAME=value. The process's own environment is
	// never read, and there is no default address.
	Environ []string
	// Image is the default image, as NAME@sha256:DIGEST. Spec.Image wins.
	Image string
	// CPU is the number of cores that a sandbox may use. Zero means one.
	CPU float64
}

// A Backend is a client of one OpenSandbox server.
type Backend struct {
	opts Options
	// deleteTimeout is how long a deleted sandbox may take to disappear.
	deleteTimeout time.Duration
}

// New returns a Backend. Probe and Run report any fault in the options.
func New(opts Options) *Backend {
	opts.CPU = cmp.Or(opts.CPU, 1)
	return &Backend{opts: opts, deleteTimeout: 15 * time.Second}
}

// Name returns "opensandbox".
func (*Backend) Name() string { return "opensandbox" }

// Inside returns the folders under /sandbox.
func (*Backend) Inside(host sandbox.Dirs) sandbox.Dirs { return system.Mounted(host) }

// Probe checks that the server answers and accepts the key. It makes no
// sandbox, so it cannot tell whether the network policy will be enforced.
func (b *Backend) Probe(ctx context.Context) error {
	server, err := newServer(b.opts.Environ)
	if err != nil {
		return err
	}
	defer server.close()
	if _, err := server.api().ListSandboxes(ctx, sdk.ListOptions{PageSize: 1}); err != nil {
		return server.scrubError(ctx, fmt.Errorf("%w: asking the OpenSandbox server: %w", sandbox.ErrUnsupported, err))
	}
	return nil
}

// Run runs one command in a new sandbox, and destroys the sandbox.
func (b *Backend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := ctx.Err(); err != nil {
		return launch.NoSandbox(), err
	}
	server, err := newServer(b.opts.Environ)
	if err != nil {
		return launch.NoSandbox(), err
	}
	defer server.close()
	if err := b.check(spec); err != nil {
		return launch.NoSandbox(), err
	}
	s := newSession(server, b.opts, spec)
	result, err := s.run(ctx)
	if err != nil {
		result, err = sandbox.Result{}, server.scrubError(ctx, err)
	}
	if problem := s.destroy(context.WithoutCancel(ctx), b.deleteTimeout); problem != nil {
		result.Cleanup.Problem = server.scrub(problem.Error())
	} else {
		result.Cleanup.Confirmed = true
	}
	return result, err
}

const (
	mib = 1 << 20
	// maxBytes keeps sums of limits from overflowing.
	maxBytes = 1 << 50
	// serviceMemory is for execd and the supervisor, which share the sandbox.
	serviceMemory = 64 * mib
	minLifetime   = 3 * time.Minute
	// transferTime is what a lifetime leaves for all but the command.
	transferTime = time.Minute
)

func (b *Backend) check(spec sandbox.Spec) error {
	if err := errors.Join(launch.CheckCommand(spec), launch.CheckFolders(spec), checkImage(cmp.Or(spec.Image, b.opts.Image))); err != nil {
		return err
	}
	switch l, cpu := spec.Limits, b.opts.CPU; {
	case !(cpu >= 0.01 && cpu <= 1024): // so that NaN fails too
		return fmt.Errorf("the CPU limit is %v, but must be from 0.01 to 1024 cores", cpu)
	case max(l.Memory, l.Disk, l.Output) > maxBytes || l.Time > 365*24*time.Hour:
		return fmt.Errorf("no limit may exceed 1 PiB or a year, but they are %+v", l)
	case launch.OnlyLoopback(spec):
		return launch.Unsupportedf("the server's agent and egress sidecar listen on a sandbox's loopback, so `network: loopback` cannot be confined there; " +
			"use the native, bwrap or docker sandbox")
	case len(spec.Read) > 0:
		return errors.New("an OpenSandbox server cannot read this machine's paths; pass the files as inputs, or use a local sandbox")
	case spec.Python != "" && spec.Image == "":
		return errors.New("an OpenSandbox server cannot use this machine's Python; give the environment an image")
	}
	return nil
}

func checkImage(image string) error {
	if image == "" {
		return errors.New("the opensandbox back end needs an image: give --image, or sandbox.image in the configuration")
	}
	return imageref.CheckImage(image, false)
}

// run does everything but destroy the sandbox.
func (s *session) run(ctx context.Context) (sandbox.Result, error) {
	for _, name := range []string{sandbox.HomeDir, sandbox.TempDir} {
		if err := os.Mkdir(filepath.Join(s.spec.Host.Work, name), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
			return sandbox.Result{}, err
		}
	}
	if err := s.start(ctx); err != nil {
		return sandbox.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.lifetime())
	defer cancel()
	sent, err := s.send(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	if err := s.supervise(ctx); err != nil {
		return sandbox.Result{}, err
	}
	return s.receive(ctx, s.spec, sent)
}
