package main

import (
	"context"
	"os"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
)

type testCommand struct {
	Step string `arg:"" optional:"" help:"The step to test. By default, all that have tests or controls."`

	Dist     string `default:"dist" placeholder:"DIR" help:"A candidate, which a step with controls must pass (default: dist)."`
	Tag      string `placeholder:"TAG" help:"The release's tag, for steps and assertions that name it."`
	Checkout string `placeholder:"DIR|none" help:"The git checkout that {source} comes from. By default the one around the working directory or the config."`
	configFlag
	sandboxFlags
}

func (c *testCommand) Help() string { return "Example:\n\n  skillgate test manifest" }

func (c *testCommand) Run(ctx context.Context, con *console) error {
	file, err := c.require()
	if err != nil {
		return err
	}
	backends, err := c.backends(file)
	if err != nil {
		return err
	}
	checkout, err := chooseCheckout(c.Checkout, file)
	if err != nil {
		return err
	}
	result, err := gate.Test(ctx, gate.TestOptions{
		Config: file, Step: c.Step, Dist: c.Dist, Tag: c.Tag, Checkout: checkout, Backends: backends, Environ: os.Environ(), Now: time.Now(),
	})
	if err != nil {
		return err
	}
	render.Steps(con.stdout, result, render.Options{Color: con.color})
	con.annotate(render.Annotations(result))
	return exitFor(result.Record.Predicate.Decision)
}
