package main

import (
	"context"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/exec"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate/config"
)

type execCommand struct {
	Command []string `arg:"" optional:"" passthrough:"partial" placeholder:"CMD" help:"The command; with --shell or --python, its arguments."`
	Shell   string   `xor:"form" placeholder:"STRING" help:"Run this with sh -c."`
	Python  string   `xor:"form" placeholder:"FILE|-" help:"Run this Python program; - reads it from standard input."`

	File []string `sep:"none" placeholder:"PATH" help:"Copy a file or folder into scratch."`
	volumeFlag
	Env         []string `sep:"none" placeholder:"NAME" help:"Pass on a variable, or set one with NAME=VALUE."`
	Environment string   `placeholder:"NAME" help:"An environment of skillgate.yml."`
	Stdin       bool     `help:"Pass on standard input."`

	Timeout   config.Duration `default:"30s" placeholder:"D" help:"Stop the command after this long (default: 30s)."`
	Memory    config.Size     `default:"1GiB" placeholder:"SIZE" help:"Its memory (default: 1GiB)."`
	WriteBack bool            `help:"After exit 0, copy changes at or below the --file paths back."`
	Work      string          `placeholder:"DIR" help:"A scratch folder that lasts across commands, and keeps the files made."`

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
	result, err := exec.Run(ctx, exec.Options{
		Sandbox: c.choice(file), Command: c.Command, Shell: c.Shell, Python: c.Python,
		Files: c.File, Volumes: c.Volume, Env: c.Env, Environment: c.Environment, Stdin: c.Stdin,
		Timeout: time.Duration(c.Timeout), Memory: int64(c.Memory), WriteBack: c.WriteBack, Work: c.Work, JSON: c.Format == "json",
	})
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
