// Package exec runs one command of the user's in a sandbox, on copies of their files.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// Options are the flags of `skillgate exec`.
type Options struct {
	Command []string `arg:"" optional:"" passthrough:"partial" placeholder:"CMD" help:"The command; with --shell or --python, its arguments."`
	Shell   string   `xor:"form" placeholder:"STRING" help:"Run this with sh -c."`
	Python  string   `xor:"form" placeholder:"FILE|-" help:"Run this Python program; - reads it from standard input."`

	Files []string `name:"file" sep:"none" placeholder:"PATH" help:"Copy a file or folder into scratch."`
	VolumeFlag
	Env         []string `sep:"none" placeholder:"NAME" help:"Pass on a variable, or set one with NAME=VALUE."`
	Environment string   `placeholder:"NAME" help:"An environment of skillgate.yml."`
	Stdin       bool     `help:"Pass on standard input."`
	Network     string   `default:"none" enum:"none,loopback" placeholder:"none|loopback" help:"With loopback, the command can talk to a server that it starts."`

	Timeout   config.Duration `default:"30s" placeholder:"D" help:"Stop the command after this long (default: 30s)."`
	Memory    config.Size     `default:"1GiB" placeholder:"SIZE" help:"Its memory (default: 1GiB)."`
	WriteBack bool            `help:"After exit 0, copy changes at or below the --file paths back."`
	Work      string          `placeholder:"DIR" help:"A scratch folder that lasts across commands, and keeps the files made."`

	Sandbox backends.Choice `kong:"-"`
	JSON    bool            `kong:"-"`
}

// Run returns an error only for wrong usage. Any other failure is in the Result.
func Run(ctx context.Context, opts Options) (*Result, error) {
	j := &job{Options: opts}
	if err := j.plan(); err != nil {
		return nil, err
	}
	return j.run(ctx)
}

// A job is Options, checked and turned into a sandbox's terms.
type job struct {
	Options
	candidates []sandbox.Backend
	spec       sandbox.Spec
}

func (j *job) run(ctx context.Context) (*Result, error) {
	result := &Result{WriteBack: WriteBack{Status: "not requested"}, Files: []scratch.File{}}
	if j.WriteBack {
		result.WriteBack.Status = "skipped"
	}
	err := j.execute(ctx, result)
	if fault.IsUsage(err) {
		return nil, err
	}
	if err != nil {
		result.ExitCode, result.Error = ExitSandboxFailed, err.Error()
		if errors.Is(err, sandbox.ErrNoProgram) {
			result.ExitCode = ExitNotFound
		} else if ctx.Err() != nil {
			// An unconfirmed cleanup must still be reported.
			result.Error = strings.Replace(result.Error, context.Canceled.Error(), "interrupted", 1)
		}
	}
	return result, nil
}

func (j *job) execute(ctx context.Context, result *Result) error {
	temp, err := tempdir.New("exec")
	if err != nil {
		return err
	}
	defer temp.Remove() //nolint:errcheck // the command's own result matters more
	j.spec.Host.Work = fsx.Resolve(cmp.Or(j.Work, filepath.Join(temp.Path, "work")))
	folder, err := scratch.Open(j.spec.Host.Work)
	if err != nil {
		return fault.Usagef("--work cannot be used: %w", err)
	}
	defer folder.Close()
	if err := j.prepare(ctx, folder); err != nil {
		return fault.Usagef("%w", err)
	}
	before, err := folder.Files(ctx)
	if err != nil {
		return err
	}

	result.Command, result.Work = j.spec.Argv, j.Work
	backend, done, err := auto.Run(ctx, j.candidates, j.spec.Host, j.specFor)
	if backend != nil {
		folder.RestoreDirs()
		result.Sandbox = backend.Name()
		err = errors.Join(err, auto.CleanupError(done))
	}
	if err = errors.Join(err, j.describeRun(result, done)); err != nil {
		return err
	}

	after, err := folder.Files(ctx)
	result.Files = scratch.Made(before, after)
	if err == nil && j.WriteBack && result.ExitCode == 0 {
		result.WriteBack = WriteBack{Status: "done", Changes: folder.WriteBack(ctx, result.Files)}
		if slices.ContainsFunc(result.WriteBack.Changes, func(c scratch.Change) bool { return c.Action == scratch.Refused }) {
			result.WriteBack.Status = "incomplete"
			return errors.New("the command exited 0, but not every file could be written back")
		}
	}
	return err
}

func (j *job) describeRun(result *Result, done sandbox.Result) error {
	result.ExitCode, result.Exceeded = done.ExitCode, string(done.Exceeded)
	if done.Exceeded == sandbox.LimitTime {
		result.ExitCode = ExitTimeout
	} else if done.Exceeded != "" && done.ExitCode == 0 {
		result.ExitCode = 128 + 9 // as if it had been killed in time
	}
	result.Enforced, result.Interpreter = done.Enforced, done.Interpreter
	result.DurationMS = done.Duration.Milliseconds()

	var errOut, errErr error
	result.Stdout, result.StdoutFile, errOut = j.truncate(done.Stdout, "stdout")
	result.Stderr, result.StderrFile, errErr = j.truncate(done.Stderr, "stderr")
	return errors.Join(errOut, errErr)
}

// truncate cuts long output to its head and tail, and keeps the whole in a file.
// It also keeps bytes that JSON cannot carry. That file is not in scratch, where
// the next command could change it.
func (j *job) truncate(output []byte, stream string) (text, whole string, err error) {
	const part = 4 << 10
	switch {
	case len(output) > 3*part:
		text = fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", output[:part], len(output)-2*part, output[len(output)-part:])
	case j.JSON && !utf8.Valid(output):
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

// The exit codes that are not the command's own, as timeout(1) has them.
const (
	ExitTimeout       = 124
	ExitSandboxFailed = 125
	ExitNotFound      = 127
)

// A Result is the result of exec. Its JSON form is a stable format.
type Result struct {
	ExitCode int      `json:"exitCode"`
	Command  []string `json:"command"`
	// Exceeded is the limit that ended the command, and Error why the sandbox failed.
	Exceeded string `json:"exceeded,omitempty"`
	Error    string `json:"error,omitempty"`

	Sandbox     string            `json:"sandbox,omitempty"`
	Enforced    map[string]string `json:"enforced,omitempty"`
	Interpreter string            `json:"interpreter,omitempty"`
	DurationMS  int64             `json:"durationMs"`

	// StdoutFile and StderrFile hold the whole of a stream that was cut, or is not UTF-8.
	Stdout     string `json:"stdout"`
	StdoutFile string `json:"stdoutFile,omitempty"`
	Stderr     string `json:"stderr"`
	StderrFile string `json:"stderrFile,omitempty"`

	WriteBack WriteBack      `json:"writeBack"`
	Files     []scratch.File `json:"files"`
	// Work is the folder in which Files are kept, or empty if they were not.
	Work string `json:"work,omitempty"`
}

// WriteBack says what --write-back did.
type WriteBack struct {
	// Status is "not requested", "skipped", "done" or "incomplete".
	Status  string           `json:"status"`
	Changes []scratch.Change `json:"changes,omitempty"`
}
