package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
)

// The exit codes that are not the command's own, as timeout(1) has them.
const (
	exitTimeout       = 124
	exitSandboxFailed = 125
	exitNotFound      = 127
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
	result := &render.Execution{WriteBack: render.WriteBack{Status: "not requested"}, Files: []scratch.File{}}
	if c.WriteBack {
		result.WriteBack.Status = "skipped"
	}
	err := c.execute(ctx, result)
	if _, wrong := errors.AsType[*gate.UsageError](err); wrong {
		return err
	}
	if err != nil {
		result.ExitCode, result.Error = exitSandboxFailed, err.Error()
		if errors.Is(err, sandbox.ErrNoProgram) {
			result.ExitCode = exitNotFound
		} else if ctx.Err() != nil {
			// An unconfirmed cleanup must still be told.
			result.Error = strings.Replace(result.Error, context.Canceled.Error(), "interrupted", 1)
		}
	}

	if c.Format == "text" {
		render.Exec(con.stdout, result)
	} else if err := con.printJSON(result); err != nil {
		return err
	}
	return exitCode(result.ExitCode)
}

func (c *execCommand) execute(ctx context.Context, result *render.Execution) error {
	job, err := c.plan()
	if err != nil {
		return err
	}
	defer job.close()
	folder, err := job.fill(ctx, c)
	if err != nil {
		return err
	}
	defer folder.Close()
	before, err := folder.Files(ctx)
	if err != nil {
		return err
	}

	result.Command, result.Work = job.spec.Argv, c.Work
	backend, done, err := auto.Run(ctx, job.backends, job.spec.Host, job.specFor)
	if backend != nil {
		folder.Mend()
		result.Sandbox = backend.Name()
		if !done.Cleanup.Confirmed {
			err = errors.Join(err, fmt.Errorf("the sandbox was not confirmed to be destroyed: %s", done.Cleanup.Problem))
		}
	}
	if err = errors.Join(err, c.describeRun(result, done)); err != nil {
		return err
	}

	after, err := folder.Files(ctx)
	result.Files = scratch.Made(before, after)
	if err == nil && c.WriteBack && result.ExitCode == 0 {
		result.WriteBack = render.WriteBack{Status: "done", Changes: folder.WriteBack(ctx, result.Files)}
		if slices.ContainsFunc(result.WriteBack.Changes, func(c scratch.Change) bool { return c.Action == scratch.Refused }) {
			result.WriteBack.Status = "incomplete"
			return errors.New("the command exited 0, but not every file could be written back")
		}
	}
	return err
}

func (c *execCommand) describeRun(result *render.Execution, done sandbox.Result) error {
	result.ExitCode, result.Exceeded = done.ExitCode, string(done.Exceeded)
	if done.Exceeded == sandbox.LimitTime {
		result.ExitCode = exitTimeout
	} else if done.Exceeded != "" && done.ExitCode == 0 {
		result.ExitCode = 128 + 9 // as if it had been killed in time
	}
	result.Enforced, result.Interpreter = done.Enforced, done.Interpreter
	result.DurationMS = int64(done.Duration / time.Millisecond)

	var errOut, errErr error
	result.Stdout, result.StdoutFile, errOut = c.shorten(done.Stdout, "stdout")
	result.Stderr, result.StderrFile, errErr = c.shorten(done.Stderr, "stderr")
	return errors.Join(errOut, errErr)
}

// shorten cuts long output to its head and tail, and keeps the whole in a file.
// It also keeps bytes that JSON cannot carry. That file is not in scratch, where
// the next command could change it.
func (c *execCommand) shorten(output []byte, stream string) (text, whole string, err error) {
	const part = 4 << 10
	switch {
	case len(output) > 3*part:
		text = fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", output[:part], len(output)-2*part, output[len(output)-part:])
	case c.Format == "json" && !utf8.Valid(output):
		text = string(output)
	default:
		return string(output), "", nil
	}
	file, err := os.CreateTemp("", "sandbox-"+stream+"-*.txt")
	if err != nil {
		return text, "", err
	}
	_, err = file.Write(output)
	return text, file.Name(), errors.Join(err, file.Close())
}
