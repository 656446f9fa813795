package main

import (
	"os"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
)

const sandboxNames = "auto, native or landlock"

type sandboxFlags struct {
	Sandbox string `default:"auto" placeholder:"NAME" help:"The sandbox: ${sandboxes}. A named one never falls back."`
}

// backends returns the back ends to try, strongest first.
func (f sandboxFlags) backends() ([]sandbox.Backend, error) {
	environ := os.Environ()
	all := []sandbox.Backend{
		native.New(native.Options{Environ: environ}),
		landlock.New(landlock.Options{Environ: environ}),
	}
	if f.Sandbox == "auto" {
		return all, nil
	}
	for _, backend := range all {
		if backend.Name() == f.Sandbox {
			return []sandbox.Backend{backend}, nil
		}
	}
	return nil, usagef("there is no sandbox %q; choose %s", f.Sandbox, sandboxNames)
}
