package main

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/secrets"
)

type learnCommand struct {
	Step string `arg:"" help:"The step to trace."`

	Tests    bool   `help:"Trace the step's whole test command instead."`
	Partial  bool   `help:"With --tests: only what the helper touches."`
	Dist     string `default:"dist" placeholder:"DIR" help:"The candidate to run it on (default: dist)."`
	Manifest string `placeholder:"FILE" help:"A CSV of package,version, as for check."`
	Tag      string `placeholder:"TAG" help:"The release's tag, for a step that names it."`
	Checkout string `placeholder:"DIR|none" help:"The git checkout that {source} comes from. By default the one around the working directory or the config."`
	configFlag
	sandboxFlags
	Yes bool `short:"y" help:"Run it with no sandbox without being asked."`
}

func (c *learnCommand) Help() string {
	return "The step runs with no sandbox. --sandbox is for the earlier steps whose output it uses.\n\nExample:\n\n  skillgate learn manifest --tests"
}

func (c *learnCommand) Run(ctx context.Context, con *console) error {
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
	learned, err := gate.Learn(ctx, gate.LearnOptions{
		Config: file, Step: c.Step, Tests: c.Tests, Partial: c.Partial, Dist: c.Dist, Manifest: c.Manifest,
		Tag: c.Tag, Checkout: checkout, Backends: backends, Environ: os.Environ(), Now: time.Now(),
		Approve: func(skill string, commands [][]string) error { return c.approve(ctx, con, skill, commands) },
	})
	if err != nil {
		return err
	}
	printLearned(con, learned)
	if learned.Failure != "" {
		return exitBlocked
	}
	return nil
}

func (c *learnCommand) approve(ctx context.Context, con *console, skill string, commands [][]string) error {
	con.say("This is no sandbox. These commands will run as you, with your files, variables and network:")
	for _, command := range commands {
		var words []string
		for _, word := range command {
			if quoted := strconv.Quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
				word = quoted
			}
			words = append(words, word)
		}
		con.say("  %s", strings.Join(words, " "))
	}
	if c.Partial {
		con.say("If the tests import the helper, the test command runs a second time with its tests emptied, as a baseline.")
	} else if c.Tests {
		con.say("The test command runs a second time with its tests emptied, as a baseline.")
	}
	con.say("{skill} is a copy of %s as it is now, reviewed or not.", skill)
	if c.Yes {
		return nil
	}
	return con.confirm(ctx, "Have you read this code, and may it run with no sandbox?", "nothing ran")
}

func printLearned(con *console, learned *gate.Lesson) {
	say := func(line string) { con.say("%s", secrets.Mask([]byte(line))) }
	say("")
	if len(learned.Candidates) == 0 {
		say("no candidates: this run reached nothing that a grant would give it")
	}
	for _, c := range learned.Candidates {
		line := strings.TrimSpace(c.Key+" "+c.Name) + ": " + c.Class + " (" + strings.Join(c.Access, ", ") + ")"
		if c.Code != "" {
			line += " at " + c.Code
		}
		if c.Granted {
			line += ", already granted"
		}
		say(line)
	}
	for _, note := range learned.Notes {
		say("note: " + note)
	}
	for line := range strings.Lines(learned.Output) {
		say("  output: " + strings.TrimRight(line, "\r\n"))
	}
	say("wrote " + learned.Path + "; nothing is granted until you copy it into the step and run `skillgate lock`")
}
