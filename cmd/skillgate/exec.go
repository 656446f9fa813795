package main

import (
	"context"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/exec"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
)

type execCommand struct {
	exec.Options
	configFlag
	sandboxFlags
	Format string `default:"text" enum:"text,json" placeholder:"text|json" help:"What to print."`
}

func (c *execCommand) Help() string {
	return "It exits with the command's code, 124 on a timeout, or 125 if the sandbox or a write-back failed.\n\n" +
		"Example:\n\n  skillgate exec --file report.py --volume data=./data -- python3 report.py"
}

func (c *execCommand) Run(ctx context.Context, con *console) error {
	file, err := c.load()
	if err != nil {
		return err
	}
	c.Options.Sandbox, c.JSON = c.choice(file), c.Format == "json"
	result, err := exec.Run(ctx, c.Options)
	if err != nil {
		return err
	}
	if c.Format == "text" {
		render.Exec(con.stdout, result)
	} else if err := con.printJSON(result); err != nil {
		return err
	}
	return exitCode(result.ExitCode)
}
