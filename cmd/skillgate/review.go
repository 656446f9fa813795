package main

import (
	"context"
	"fmt"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/fault"
)

type reviewCommand struct {
	Base   string `required:"" placeholder:"REF" help:"The branch, tag or commit into which the work will be merged."`
	Format string `enum:"text,markdown,json" default:"text" help:"What to print: text, markdown or json."`
	Config string `placeholder:"FILE" help:"The configuration. By default skillgate.yml, here or further up in the checkout."`
}

func (c *reviewCommand) Help() string {
	return "It runs no helper, and exits 0 whatever it finds.\n\nExample:\n\n  skillgate review --base origin/main"
}

func (c *reviewCommand) Run(ctx context.Context, con *console) error {
	if c.Format != "text" {
		con.reserveStdout()
	}
	if c.Config == "none" {
		return fault.Usagef("with --config none there is nothing to review")
	}
	if c.Config == "" {
		if err := enterCheckout(); err != nil {
			return err
		}
	}
	review, err := gate.ReviewChanges(ctx, gate.ReviewOptions{Base: c.Base, Config: c.Config})
	if err != nil {
		return err
	}
	markdown := render.ReviewMarkdown(review)
	switch c.Format {
	case "json":
		err = con.printJSON(review)
	case "markdown":
		_, err = fmt.Fprint(con.stdout, markdown)
	default:
		render.Review(con.stdout, review, render.Options{Color: con.color})
	}
	if err != nil {
		return err
	}
	return con.runner.Summary(markdown)
}
