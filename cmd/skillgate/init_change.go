package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/scaffold"
)

// changeWorkflows shows, and with --apply makes, the change to the workflows that publish already.
func (c *initCommand) changeWorkflows(con *console, root *os.Root, p *scaffold.Proposal) error {
	for _, publisher := range p.Publishers {
		describePublisher(con, publisher)
	}
	for _, change := range p.Changes {
		con.say("")
		printDiff(con, change)
	}
	if !c.Apply {
		return nil
	}
	for _, change := range p.Changes {
		if err := root.WriteFile(change.Path, []byte(change.New), 0o666); err != nil {
			return err
		}
		con.say("")
		con.say("Changed %s.", change.Path)
	}
	return nil
}

func describePublisher(con *console, p *scaffold.Publisher) {
	if p.Gated {
		con.say("Kept %s, which has the gate already, for its job %s.", p.Workflow, p.Job)
		return
	}
	where := ""
	if p.Job != "" {
		where = ", in its job " + p.Job
	}
	if p.Through != "" {
		where += ", through " + p.Through
	}
	con.say("%s publishes already%s, so the gate belongs there.", p.Workflow, where)
	switch {
	case p.Obstacle != "":
		con.say("No change could be fitted to it: %s.", p.Obstacle)
		con.say("Aim for a job build that uploads the artifact dist, and then these two:")
		printBlock(con, p.Advice)
	case len(p.Added) == 2:
		con.say("  It makes the files too, so split it: the new job %s makes them, %s checks, and %s verifies and uploads.", p.Added[0], p.Added[1], p.Job)
	case len(p.Added) == 1:
		con.say("  The new job %s checks the files, and %s verifies them before it uploads.", p.Added[0], p.Job)
	default:
		con.say("  It verifies the files that the same gate checked.")
	}
}

// printDiff prints a patch that git can apply. Tabs stay, for a Makefile; other control characters are escaped.
func printDiff(con *console, change scaffold.Change) {
	for line := range strings.Lines(udiff.Unified("a/"+change.Path, "b/"+change.Path, change.Old, change.New)) {
		text := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		cells := strings.Split(text, "\t")
		for i := range cells {
			cells[i] = render.Plain(cells[i])
		}
		fmt.Fprint(con.stdout, strings.Join(cells, "\t"), line[len(text):])
	}
}
