package main

import (
	"cmp"
	"path/filepath"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/skilldir"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

type newCommand struct {
	Name     string `arg:"" help:"The name of the skill and of its step, such as changelog."`
	Language string `default:"python" enum:"python,node,shell" placeholder:"python|node|shell" help:"The helper's language (default: python)."`
}

func (c *newCommand) Help() string { return "Example:\n\n  skillgate new changelog --language node" }

func (c *newCommand) Run(con *console) error {
	configPath, err := configToEdit()
	if err != nil {
		return err
	}
	files, err := skilldir.New(configPath, c.Name, c.Language)
	if err != nil {
		return err
	}
	for _, file := range files {
		con.say("Wrote %s", file)
	}
	con.say("Added the step %s to %s", c.Name, configPath)
	con.say("")
	con.say("Next:")
	con.say("  1. Write your check in scripts/, and change the test, the control and SKILL.md to match.")
	con.say("  2. Review and pin it: skillgate lock")
	con.say("  3. Try it: skillgate test %s, then skillgate check", c.Name)
	return nil
}

// configToEdit returns the path of the nearest config, or of a new one at the top of the checkout.
func configToEdit() (string, error) {
	found, err := nearestConfig(".", checkoutRoot())
	if err != nil {
		return "", fault.Usagef("%w", err)
	}
	top, err := filepath.Rel(fsx.Resolve("."), fsx.Resolve(cmp.Or(checkoutRoot(), ".")))
	return cmp.Or(found, filepath.Join(top, "skillgate.yml")), err
}
