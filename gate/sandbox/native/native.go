// Package native is the sandbox made of Linux namespaces, a seccomp filter and
// no capabilities. It needs nothing installed, but the machine must let the
// user make a user namespace. The program must call sandbox.Init.
package native

import (
	"context"
	"slices"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

// Options configure the back end.
type Options struct {
	// Environ is the user's environment. It is used only to find programs.
	Environ []string
}

// A Backend is a sandbox.Backend.
type Backend struct{ launcher launch.Launcher }

// New returns the back end, whether or not this machine can provide it.
func New(options Options) *Backend {
	return &Backend{launch.Launcher{
		Environ: slices.Clone(options.Environ),
		Inside:  system.Mounted,
		Remedy: "use the landlock sandbox, or allow user namespaces (see the sysctls user.max_user_namespaces " +
			"and kernel.apparmor_restrict_unprivileged_userns, or the container's security options)",
	}}
}

// Name returns "native".
func (*Backend) Name() string { return "native" }

// Probe builds an empty sandbox, and reports why that failed.
func (b *Backend) Probe(ctx context.Context) error { return b.launcher.Probe(ctx) }

// Inside returns /sandbox/work, /sandbox/out and /sandbox/volumes/NAME.
func (*Backend) Inside(host sandbox.Dirs) sandbox.Dirs { return system.Mounted(host) }

// Run runs one command in fresh namespaces.
func (b *Backend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	return b.launcher.Run(ctx, spec)
}
