// Package backends lists the sandbox back ends, and builds those that --sandbox selects.
package backends

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/bwrap"
	"github.com/skillgate/skillgate/gate/sandbox/docker"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
	"github.com/skillgate/skillgate/gate/sandbox/opensandbox"
	"github.com/skillgate/skillgate/internal/fault"
)

// Auto is the name that selects every local back end.
const Auto = "auto"

// NeedsImage says what a back end that runs an image lacks without one.
const NeedsImage = "needs an image with Python, pinned by digest; give --image, or sandbox.image in skillgate.yml"

// remote is the back end to which files leave this machine, so auto never takes it.
const remote = "opensandbox"

// Names lists the values of --sandbox.
func Names() []string { return []string{Auto, "native", "landlock", "bwrap", "docker", remote} }

// Choices is Names as a phrase.
func Choices() string {
	names := Names()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// RunsImage reports whether a back end takes its programs from an image.
func RunsImage(backend sandbox.Backend) bool {
	return backend.Name() == "docker" || backend.Name() == remote
}

// A Choice is the values of --sandbox and --image, and the configuration.
type Choice struct {
	Name, Image string
	Config      config.File
}

// Candidates returns the back ends to try, in order.
func (c Choice) Candidates() ([]sandbox.Backend, error) {
	if c.Image != "" {
		if err := config.CheckImage(c.Image); err != nil {
			return nil, fault.Usagef("--image: %w", err)
		}
	}
	chosen := slices.DeleteFunc(c.Listed(), func(b sandbox.Backend) bool { return c.Name == Auto && b.Name() == remote })
	if len(chosen) == 0 {
		return nil, fault.Usagef("there is no sandbox %q; choose %s", c.Name, Choices())
	}
	if c.Name != Auto && RunsImage(chosen[0]) && !c.HasImage() {
		return nil, fault.Usagef("the %s sandbox %s", c.Name, NeedsImage)
	}
	return chosen, nil
}

// Listed is Candidates and, for auto, the remote back ends too.
func (c Choice) Listed() []sandbox.Backend {
	environ, image, cpu := os.Environ(), cmp.Or(c.Image, c.Config.Sandbox.Image), c.Config.Sandbox.CPU
	all := []sandbox.Backend{ // in the order in which auto tries them
		native.New(native.Options{Environ: environ}),
		landlock.New(landlock.Options{Environ: environ}),
		bwrap.New(bwrap.Options{Environ: environ}),
		docker.New(docker.Options{Environ: environ, Image: image, CPU: cpu}),
		opensandbox.New(opensandbox.Options{Environ: environ, Image: image, CPU: cpu}),
	}
	return slices.DeleteFunc(all, func(b sandbox.Backend) bool { return c.Name != Auto && c.Name != b.Name() })
}

// HasImage reports whether the flag, the configuration or an environment names an image.
func (c Choice) HasImage() bool {
	return c.Image != "" || c.Config.Sandbox.Image != "" ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Config.Environments)), func(e config.Environment) bool { return e.Image != "" })
}
