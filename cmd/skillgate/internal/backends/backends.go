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

type kind struct {
	name      string
	runsImage bool // commands come from an image, not from this machine
	remote    bool // the files leave this machine, so auto never takes it
	build     func(environ []string, s config.Sandbox) sandbox.Backend
}

// kinds is in the order in which auto tries them.
var kinds = []kind{
	{name: "native", build: func(environ []string, _ config.Sandbox) sandbox.Backend {
		return native.New(native.Options{Environ: environ})
	}},
	{name: "landlock", build: func(environ []string, _ config.Sandbox) sandbox.Backend {
		return landlock.New(landlock.Options{Environ: environ})
	}},
	{name: "bwrap", build: func(environ []string, _ config.Sandbox) sandbox.Backend {
		return bwrap.New(bwrap.Options{Environ: environ})
	}},
	{name: "docker", runsImage: true, build: func(environ []string, s config.Sandbox) sandbox.Backend {
		return docker.New(docker.Options{Environ: environ, Image: s.Image, CPU: s.CPU})
	}},
	{name: "opensandbox", runsImage: true, remote: true, build: func(environ []string, s config.Sandbox) sandbox.Backend {
		return opensandbox.New(opensandbox.Options{Environ: environ, Image: s.Image, CPU: s.CPU})
	}},
}

// Names lists the values of --sandbox.
func Names() []string {
	names := []string{Auto}
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Choices is Names as a phrase.
func Choices() string {
	names := Names()
	return strings.Join(names[:len(kinds)], ", ") + " or " + names[len(kinds)]
}

// RunsImage reports whether a back end takes its programs from an image.
func RunsImage(backend sandbox.Backend) bool {
	return slices.ContainsFunc(kinds, func(k kind) bool { return k.runsImage && k.name == backend.Name() })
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
	chosen := c.build(func(k kind) bool { return k.name == c.Name || c.Name == Auto && !k.remote })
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
	return c.build(func(k kind) bool { return k.name == c.Name || c.Name == Auto })
}

func (c Choice) build(wanted func(kind) bool) (built []sandbox.Backend) {
	settings := c.Config.Sandbox
	settings.Image = cmp.Or(c.Image, settings.Image)
	for _, k := range kinds {
		if wanted(k) {
			built = append(built, k.build(os.Environ(), settings))
		}
	}
	return built
}

// HasImage reports whether the flag, the configuration or an environment names an image.
func (c Choice) HasImage() bool {
	return c.Image != "" || c.Config.Sandbox.Image != "" ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Config.Environments)), func(e config.Environment) bool { return e.Image != "" })
}
