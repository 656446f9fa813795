// Package bwrap is the sandbox whose namespaces and mounts are made by
// bubblewrap, 0.8 or later. It suits hosts that let bubblewrap make a user
// namespace, and no other program. Inside, the calling program is the first
// process and adds the seccomp filter, so it must call sandbox.Init.
package bwrap

import (
	"context"
	"slices"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

// Options configure the back end.
type Options struct {
	// Environ is the user's environment. It is used only to find programs,
	// bwrap among them.
	Environ []string
}

// A Backend is a sandbox.Backend.
type Backend struct{ launcher launch.Launcher }

// New returns the back end, whether or not this machine can provide it.
func New(options Options) *Backend {
	return &Backend{launch.Launcher{
		Environ:    slices.Clone(options.Environ),
		Inside:     system.Mounted,
		Bubblewrap: true,
		Remedy: "use the landlock sandbox, or bubblewrap 0.8 or later with the right to make user namespaces " +
			"(see its AppArmor profile, the sysctl user.max_user_namespaces, or the container's security options)",
	}}
}

// Name returns "bwrap".
func (*Backend) Name() string { return "bwrap" }

// Probe builds an empty sandbox, and reports why that failed.
func (b *Backend) Probe(ctx context.Context) error { return b.launcher.Probe(ctx) }

// Inside returns /sandbox/work, /sandbox/out and /sandbox/volumes/NAME.
func (*Backend) Inside(host sandbox.Dirs) sandbox.Dirs { return system.Mounted(host) }

// Run runs one command in a fresh bubblewrap sandbox.
func (b *Backend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	return b.launcher.Run(ctx, spec)
}
