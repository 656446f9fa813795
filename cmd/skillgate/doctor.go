package main

import (
	"context"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/doctor"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/exec"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
)

type doctorCommand struct {
	exec.VolumeFlag
	configFlag
	sandboxFlags
	Format string `default:"text" enum:"text,json" placeholder:"text|json" help:"What to print."`
}

func (c *doctorCommand) Help() string {
	return "It tries each sandbox, and runs Python in the one that a check would take. " +
		"It exits 0 if the gate can run here, and 3 if not.\n\n" +
		"Example:\n\n  skillgate doctor --volume data=./data"
}

func (c *doctorCommand) Run(ctx context.Context, con *console) error {
	file, err := c.load()
	if err != nil {
		return err
	}
	volumes, err := exec.ParseVolumes(c.Volume)
	if err != nil {
		return err
	}
	report, err := doctor.Run(ctx, c.choice(file), volumes, version())
	if err != nil {
		return err
	}
	if c.Format == "text" {
		render.Doctor(con.stdout, report)
	} else if err := con.printJSON(report); err != nil {
		return err
	}
	if !report.Ready {
		return exitUnverified
	}
	return nil
}
