package main

import (
	"fmt"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
)

type explainCommand struct {
	Rule string `arg:"" optional:"" help:"A rule's ID, as a finding gives it in brackets."`
}

func (c *explainCommand) Help() string { return "Example:\n\n  skillgate explain version-tag" }

func (c *explainCommand) Run(con *console) error {
	if c.Rule == "" {
		fmt.Fprint(con.stdout, render.RuleList())
		return nil
	}
	if rule, ok := render.StepRule(c.Rule); ok {
		fmt.Fprint(con.stdout, render.Rule(rule))
		return nil
	}
	rule, err := checks.Find(c.Rule)
	if err != nil {
		return &gate.UsageError{Err: err}
	}
	fmt.Fprint(con.stdout, render.Rule(rule))
	return nil
}
