package main

import (
	"cmp"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
)

var sandboxNames = backends.Choices()

type sandboxFlags struct {
	Sandbox string `default:"auto" placeholder:"NAME" help:"The sandbox: ${sandboxes}. A named one never falls back."`
	Image   string `placeholder:"REF" help:"The image for docker and opensandbox, pinned by digest."`
}

func (f sandboxFlags) choice(file *config.File) backends.Choice {
	return backends.Choice{Name: f.Sandbox, Image: f.Image, Config: *cmp.Or(file, &config.File{})}
}

// backends returns the back ends to try.
func (f sandboxFlags) backends(file *config.File) ([]sandbox.Backend, error) {
	return f.choice(file).Candidates()
}

type volumeFlag struct {
	Volume []string `sep:"none" placeholder:"NAME=DIR" help:"Show a folder read-only, at /sandbox/volumes/NAME and in the variable VOLUME_NAME."`
}
