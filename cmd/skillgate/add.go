package main

import (
	"context"
	"path/filepath"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/skilldir"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/skillsource"
)

type addCommand struct {
	Source string `arg:"" help:"A folder, or the URL of a git repository."`
	Ref    string `placeholder:"REF" help:"A branch, a tag or a full commit ID. By default the repository's HEAD, or a folder's files as they are."`
	Path   string `placeholder:"DIR" help:"The skill's folder within SOURCE. By default its top."`
}

func (c *addCommand) Help() string {
	return "Example:\n\n  skillgate add https://example.com/team/skills.git --ref v1.0 --path changelog"
}

func (c *addCommand) Run(ctx context.Context, con *console) error {
	configPath, err := configToEdit()
	if err != nil {
		return err
	}
	got, err := skillsource.Read(ctx, c.Source, c.Ref, c.Path)
	if err != nil {
		return err
	}
	placed, err := skilldir.Place(filepath.Dir(configPath), got.Name, got.Files)
	if err != nil {
		return err
	}
	for _, warning := range placed.Warnings {
		con.say("warning: %s", warning)
	}
	con.say("Copied %s to %s. Nothing was run or locked.", got.Origin, placed.Dir)
	con.say("%s says where it came from.", filepath.Join(placed.Dir, skillsource.OriginFile))
	con.say("")
	con.say("Next:")
	con.say("  1. Read its files.")
	con.say("  2. Add a step to %s with `skill: skills/%s`, and the `run` and `report` that its SKILL.md gives.", configPath, got.Name)
	con.say("  3. Review and pin it: skillgate lock")
	return nil
}
