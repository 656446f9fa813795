package main

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/bwrap"
	"github.com/skillgate/skillgate/gate/sandbox/docker"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
	"github.com/skillgate/skillgate/gate/sandbox/opensandbox"
	"github.com/skillgate/skillgate/internal/fault"
)

const sandboxNames = "auto, native, landlock, bwrap, docker or opensandbox"

type sandboxFlags struct {
	Sandbox string `default:"auto" placeholder:"NAME" help:"The sandbox: ${sandboxes}. A named one never falls back."`
	Image   string `placeholder:"REF" help:"The image for docker and opensandbox, pinned by digest."`
}

// container returns the settings of the back ends that run an image.
func (f sandboxFlags) container(file *config.File) config.Sandbox {
	var settings config.Sandbox
	if file != nil {
		settings = file.Sandbox
	}
	settings.Image = cmp.Or(f.Image, settings.Image)
	return settings
}

// all returns every back end, in the order in which auto tries the local ones.
func (f sandboxFlags) all(file *config.File) ([]sandbox.Backend, error) {
	if f.Image != "" {
		if err := config.CheckImage(f.Image); err != nil {
			return nil, fault.Usagef("--image: %w", err)
		}
	}
	environ, container := os.Environ(), f.container(file)
	return []sandbox.Backend{
		native.New(native.Options{Environ: environ}),
		landlock.New(landlock.Options{Environ: environ}),
		bwrap.New(bwrap.Options{Environ: environ}),
		docker.New(docker.Options{Environ: environ, Image: container.Image, CPU: container.CPU}),
		opensandbox.New(opensandbox.Options{Environ: environ, Image: container.Image, CPU: container.CPU}),
	}, nil
}

// backends returns the back ends to try.
func (f sandboxFlags) backends(file *config.File) ([]sandbox.Backend, error) {
	all, err := f.all(file)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(all, func(backend sandbox.Backend) bool {
		if f.Sandbox == "auto" {
			return backend.Name() == "opensandbox" // the files leave this machine only when asked
		}
		return backend.Name() != f.Sandbox
	})
	if len(chosen) == 0 {
		return nil, fault.Usagef("there is no sandbox %q; choose %s", f.Sandbox, sandboxNames)
	}
	if (f.Sandbox == "docker" || f.Sandbox == "opensandbox") && !f.hasImage(file) {
		return nil, fault.Usagef("the %s sandbox needs an image with Python, pinned by digest; give --image, or sandbox.image in skillgate.yml", f.Sandbox)
	}
	return chosen, nil
}

func (f sandboxFlags) hasImage(file *config.File) bool {
	return f.container(file).Image != "" || file != nil &&
		slices.ContainsFunc(slices.Collect(maps.Values(file.Environments)), func(e config.Environment) bool { return e.Image != "" })
}
