package main

import (
	"context"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
)

type lockCommand struct {
	configFlag
	Yes bool `short:"y" help:"Approve the changes without being asked."`
}

func (c *lockCommand) Help() string { return "Example:\n\n  skillgate lock" }

func (c *lockCommand) Run(ctx context.Context, con *console) error {
	file, err := c.require()
	if err != nil {
		return err
	}
	proposal, err := gate.ProposeLock(ctx, file)
	if err != nil {
		return err
	}
	for _, warning := range proposal.Warnings {
		con.say("warning: %s", warning)
	}
	if len(proposal.Changes) == 0 {
		con.say("nothing to lock: %s is up to date", file.LockPath())
		return nil
	}
	render.Changes(con.stdout, proposal.Changes, render.Options{Color: con.color})

	if !c.Yes {
		const question = "Have you reviewed these changes, and may this code run in the gate?"
		if err := con.confirm(ctx, question, file.LockPath()+" is unchanged"); err != nil {
			return err
		}
	}
	if err := proposal.Lock.Write(file.LockPath()); err != nil {
		return err
	}
	con.say("wrote %s; commit it with the skill", file.LockPath())
	return nil
}
