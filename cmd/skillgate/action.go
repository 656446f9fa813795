package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/actionstep"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/secrets"
)

// actionCommand is the hidden command that action.yml's steps run. Its
// parameters are the variables that those steps set.
type actionCommand struct {
	Step string `arg:"" enum:"plan,place,run,collect" help:"The step of action.yml."`
}

// Run reports an error as one annotation, which the runner also shows in the log.
func (c *actionCommand) Run(ctx context.Context, con *console, parsed *kong.Context) error {
	work := os.Getenv("WORK")
	if con.runner == nil || work == "" {
		return fault.Usagef("only the GitHub Action runs this command")
	}
	err := c.step(ctx, con, parsed.Model, work)
	if _, reported := errors.AsType[exitCode](err); err == nil || reported {
		return err
	}
	con.runner.Annotate("error", "skillgate", "", 0, string(secrets.Mask([]byte(err.Error()))))
	if _, blocked := errors.AsType[actionstep.ArtifactError](err); blocked {
		return exitBlocked
	}
	if fault.IsUsage(err) {
		return exitUsage
	}
	return exitUnverified
}

func (c *actionCommand) step(ctx context.Context, con *console, cli *kong.Application, work string) error {
	switch c.Step {
	case "plan":
		job := actionstep.Job{Work: work, PullRequestBase: os.Getenv("PULL_REQUEST_BASE"), TokenIsEmpty: os.Getenv("TOKEN_IS_EMPTY") != "false"}
		plan, err := actionstep.NewPlan(cli, actionstep.ReadInputs(os.Environ()), job)
		if err != nil {
			return err
		}
		for name, value := range plan.Outputs {
			err = errors.Join(err, con.runner.SetOutput(name, value))
		}
		return errors.Join(err, plan.Save(work))
	case "collect":
		name, err := actionstep.CollectEvidence(work, os.Getenv("EVIDENCE"), os.Getenv("DIGEST"))
		if err != nil {
			return err
		}
		return con.runner.SetOutput("name", name)
	}
	plan, err := actionstep.LoadPlan(work)
	if err != nil {
		return err
	}
	if c.Step == "place" {
		return plan.PlaceArtifacts(work)
	}
	return runGate(ctx, os.Getenv("BINARY"), plan)
}

// runGate replaces this process with the planned command. Unsetting a token is
// not enough: /proc/PID/environ shows the environment that a process started with.
func runGate(ctx context.Context, binary string, plan *actionstep.Plan) error {
	var granted []string
	if plan.Inputs["command"] == "check" {
		// A config that does not load grants nothing, and check reports why.
		if file, _ := (configFlag{Config: plan.Inputs["config"]}).load(); file != nil {
			granted = actionstep.Granted(file)
		}
		if path := plan.Inputs["policy"]; path != "" {
			if policy, _ := (configFlag{Config: path}).load(); policy != nil {
				granted = append(granted, actionstep.Granted(policy)...)
			}
		}
	}
	if err := errors.Join(actionstep.DropTokens(granted), ctx.Err()); err != nil {
		return err
	}
	if runtime.GOOS != "windows" {
		return &os.PathError{Op: "exec", Path: binary, Err: syscall.Exec(binary, append([]string{binary}, plan.Args...), os.Environ())}
	}
	// Windows cannot replace a process. There, helpers run only in containers.
	cmd := exec.Command(binary, plan.Args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return exitCode(exit.ExitCode())
	}
	return err
}
