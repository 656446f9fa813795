// Package launch is the gate's side of the native, landlock and bwrap back ends.
// It turns a Spec into a plan, starts the child that carries the plan out, and
// enforces the command's limits.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/program"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// A Launcher is the settings in which these back ends differ.
type Launcher struct {
	// Environ is the user's environment, in which programs are found.
	Environ []string
	// Inside is the back end's method of that name.
	Inside func(host sandbox.Dirs) sandbox.Dirs
	// Landlock chooses Landlock, up to MaxABI if that is set, over namespaces.
	Landlock bool
	MaxABI   int
	// Bubblewrap has bwrap make the namespaces.
	Bubblewrap bool
	// Remedy tells a user what to do when the machine refuses the back end.
	Remedy string
}

// Run is sandbox.Backend's Run.
func (l Launcher) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := CheckCommand(spec); err != nil {
		return NoSandbox(), err
	}
	if spec.Image != "" && spec.Python == "" {
		return NoSandbox(), Unsupportedf("the environment has only an image, which this sandbox cannot run")
	}
	if l.Landlock && OnlyLoopback(spec) {
		return NoSandbox(), Unsupportedf("Landlock has no network namespace, so it cannot keep `network: loopback` apart from the host's; " +
			"use the native, bwrap or docker sandbox")
	}
	return l.run(ctx, spec)
}

// Probe builds a whole sandbox, since only that shows whether the machine allows it.
func (l Launcher) Probe(ctx context.Context) (err error) {
	work, err := tempdir.New("probe")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	const generous = 1 << 30
	result, err := l.run(ctx, sandbox.Spec{
		Host:   sandbox.Dirs{Work: work.Path},
		Limits: sandbox.Limits{Time: time.Minute, Output: generous, Memory: generous, Processes: 8, Disk: generous},
	})
	if err == nil && result.ExitCode != 0 {
		return l.unsupported(fmt.Sprintf("an empty sandbox ended with status %d", result.ExitCode))
	}
	return err
}

// run only tries the set-up if the spec has no command.
func (l Launcher) run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := ctx.Err(); err != nil {
		return NoSandbox(), err
	}
	abi, err := l.checkMachine()
	if err != nil {
		return NoSandbox(), err
	}
	if !child.Initialized() {
		return NoSandbox(), errors.New("this program cannot start a sandbox: its main or TestMain must call sandbox.Init first")
	}
	if err := CheckFolders(spec); err != nil {
		return NoSandbox(), err
	}
	var bwrap string
	if l.Bubblewrap {
		if bwrap, err = program.OnHost(ctx, "bwrap", l.Environ, spec.Host); err != nil {
			return NoSandbox(), Unsupportedf("bwrap is not in PATH; install the package bubblewrap, 0.8 or later")
		}
	}
	var hosts string
	if OnlyLoopback(spec) {
		dir, err := tempdir.New("hosts")
		if err != nil {
			return NoSandbox(), err
		}
		defer dir.Remove() //nolint:errcheck // the command's own result matters more
		hosts = filepath.Join(dir.Path, "hosts")
	}
	var found program.Program
	var plan *child.Plan
	result, err := l.execute(ctx, spec, func() (_ *child.Plan, err error) {
		inside := l.Inside(spec.Host)
		if len(spec.Argv) > 0 {
			query := program.Query{Name: spec.Argv[0], Python: spec.Python, Environ: l.Environ, Dirs: spec.Host, Inside: inside}
			if found, err = program.Resolve(ctx, query); err != nil {
				return nil, err
			}
		}
		if plan, err = newPlan(spec, inside, found, abi); err != nil {
			return nil, err
		}
		if plan.Loopback {
			if err := shareHosts(plan, hosts); err != nil {
				return nil, err
			}
		}
		// Bubblewrap cannot mount a device read-only, and root owns the host's.
		plan.Bubblewrap, plan.Filter.Metadata = bwrap, l.Bubblewrap && os.Geteuid() == 0
		return plan, nil
	})
	if err == nil {
		result.Interpreter, result.Enforced = found.Version, enforced(plan)
	}
	return result, err
}

// A planner makes a run's plan.
type planner func() (*child.Plan, error)

func (l Launcher) unsupported(why string) error {
	return Unsupportedf("%s; %s", why, l.Remedy)
}

func enforced(plan *child.Plan) map[string]string {
	how := map[string]string{
		"filesystem":                   "mount namespace",
		"network":                      "network namespace and seccomp",
		"signals":                      "pid namespace",
		string(sandbox.LimitTime):      "timer",
		string(sandbox.LimitOutput):    "capped pipes",
		string(sandbox.LimitMemory):    "sampled",
		string(sandbox.LimitProcesses): "sampled",
		string(sandbox.LimitDisk):      "sampled, and measured at the end",
	}
	if plan.LandlockABI > 0 {
		how["filesystem"] = fmt.Sprintf("Landlock ABI %d and a seccomp supervisor", plan.LandlockABI)
		how["network"], how["signals"] = "seccomp", "Landlock scope"
	}
	if plan.Bubblewrap != "" {
		how["filesystem"] = "bubblewrap's mount namespace"
	}
	if plan.Filter.Signals {
		how["signals"] = "seccomp supervisor"
	}
	if plan.Loopback {
		how["network"] = LoopbackEnforced
	} else if plan.Filter.Network {
		delete(how, "network")
	}
	return how
}

// NoSandbox is the Result of a run that ended before there was a sandbox.
func NoSandbox() sandbox.Result { return sandbox.Result{Cleanup: sandbox.Cleanup{Confirmed: true}} }

// Unsupportedf returns a sandbox.ErrUnsupported that says why.
func Unsupportedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", sandbox.ErrUnsupported, fmt.Sprintf(format, args...))
}

// A LimitError is the cause with which a run's context ends at a limit.
type LimitError sandbox.Limit

func (e LimitError) Error() string { return "over the limit on " + string(e) }
