// Skillgate is a release gate for Python packages. Between build and publish
// it reads every archive, runs reviewed helpers in a sandbox, compares their
// reports with what it read, and writes a record of its decision.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/sandbox"
)

type commands struct {
	Check   checkCommand   `cmd:"" help:"Decide whether the built files may be published."`
	Verify  verifyCommand  `cmd:"" help:"Prove that the files are the ones that a check accepted."`
	Publish publishCommand `cmd:"" help:"Verify, then make a GitHub Release of the accepted files."`
	Audit   auditCommand   `cmd:"" help:"Check a published release, with no credentials."`
	Init    initCommand    `cmd:"" help:"Write a starting configuration and workflow."`
	New     newCommand     `cmd:"" help:"Write a working skill, and add its step to the configuration."`
	Add     addCommand     `cmd:"" help:"Copy a skill from a folder or a git URL into the repository."`
	Lock    lockCommand    `cmd:"" help:"Show what changed in the steps and, once approved, pin them."`
	Review  reviewCommand  `cmd:"" help:"Show what the working tree changes in the gate, with its risk."`
	Learn   learnCommand   `cmd:"" help:"Propose a step's permissions from a traced run, with no sandbox."`
	Test    testCommand    `cmd:"" help:"Run the steps' own tests and their controls."`
	Exec    execCommand    `cmd:"" help:"Run any command in the sandbox."`
	Doctor  doctorCommand  `cmd:"" help:"Say what this machine can isolate."`
	Explain explainCommand `cmd:"" help:"Document a rule, or list them all."`

	Completion completionCommand `cmd:"" help:"Print a script that completes commands in a shell."`

	Version kong.VersionFlag `help:"Print the version."`
}

// An exitCode ends a command that has already printed its result or error.
type exitCode int

const (
	exitBlocked    exitCode = 1
	exitUsage      exitCode = 2
	exitUnverified exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	sandbox.Init()
	paceCollector()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must not end the run before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	con := newConsole()

	options := []kong.Option{
		kong.Name("skillgate"),
		kong.Description("A release gate for Python packages. Exit codes: 0 accepted, 1 blocked, 2 wrong usage, 3 unverified."),
		kong.Vars{"version": "skillgate " + version(), "sandboxes": backends.Choices()},
		kong.Writers(con.stdout, con.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.PostBuild(refuseSecondValues),
		kong.BindTo(ctx, (*context.Context)(nil)),
	}
	// Added only when it is named, so that no help, suggestion or completion lists it.
	if len(args) > 0 && args[0] == "action" {
		options = append(options, kong.DynamicCommand("action", "Run a step of the GitHub Action.", "", &actionCommand{}))
	}
	command, err := kong.Must(&commands{}, options...).Parse(args)
	if err != nil {
		con.fail(fmt.Errorf("%w; see `skillgate --help`", err))
		return int(exitUsage)
	}
	return int(exitCodeOf(ctx, con, command.Run(con)))
}

// refuseSecondValues covers the flags that say what a release must meet. The
// parser would keep the last value, and silently drop what the first asked for.
func refuseSecondValues(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && slices.Contains([]string{"config", "policy", "key", "digest"}, flag.Name) {
			flag.Mapper = oneValue(flag.Mapper)
		}
		return next(nil)
	})
}

func oneValue(mapper kong.Mapper) kong.MapperFunc {
	var earlier any
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		if err := mapper.Decode(ctx, target); err != nil {
			return err
		}
		value := reflect.Indirect(target).Interface()
		if earlier != nil && !reflect.DeepEqual(earlier, value) {
			return errors.New("it is given twice, with different values; give it once")
		}
		earlier = value
		return nil
	}
}

func exitCodeOf(ctx context.Context, con *console, err error) exitCode {
	if code, reported := errors.AsType[exitCode](err); reported || err == nil {
		return code
	}
	if _, usage := errors.AsType[*gate.UsageError](err); usage {
		con.fail(err)
		return exitUsage
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	con.fail(err)
	return exitUnverified
}

// releaseVersion is set by the linker in a released binary.
var releaseVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(releaseVersion, info.Main.Version, "devel")
	}
	return cmp.Or(releaseVersion, "devel")
}
