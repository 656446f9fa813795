// Package landlock is the sandbox for machines that refuse user namespaces.
// Landlock confines files, a seccomp filter refuses what Landlock does not
// cover, and a supervisor makes the calls that are safe only on the command's
// own files and processes. The program must call sandbox.Init.
package landlock

import (
	"context"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

// Options configure the back end.
type Options struct {
	// Environ is the user's environment. It is used only to find programs.
	Environ []string
	// MaxABI makes the back end work as on a kernel with no newer Landlock than
	// this. Zero means the kernel's own.
	MaxABI int
}

// A Backend is a sandbox.Backend.
type Backend struct{ launcher launch.Launcher }

// New returns the back end, whether or not this machine can provide it.
func New(options Options) *Backend {
	return &Backend{launch.Launcher{
		Environ:  slices.Clone(options.Environ),
		Inside:   inPlace,
		Landlock: true,
		MaxABI:   options.MaxABI,
		Remedy: "use Linux 6.2 or later with seccomp, and with landlock in its lsm= boot parameter; " +
			"a container's seccomp profile must allow both",
	}}
}

// Name returns "landlock".
func (*Backend) Name() string { return "landlock" }

// Probe builds an empty sandbox, and reports why that failed.
func (b *Backend) Probe(ctx context.Context) error { return b.launcher.Probe(ctx) }

// Inside returns the host's own paths, since there are no mounts.
func (*Backend) Inside(host sandbox.Dirs) sandbox.Dirs { return inPlace(host) }

// Run runs one command under a fresh ruleset.
func (b *Backend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	return b.launcher.Run(ctx, spec)
}

func inPlace(host sandbox.Dirs) sandbox.Dirs {
	host.Volumes = maps.Clone(host.Volumes)
	return host
}
