//go:build linux && (amd64 || arm64)

package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/sandbox/internal/supervise"
)

// An unsupportedError is an error from a part of the set-up that depends only on the machine.
type unsupportedError struct{ error }

func unsupported(what string, err error) error {
	if err == nil {
		return nil
	}
	return unsupportedError{fmt.Errorf("%s: %w", what, err)}
}

// A process that was started as the child becomes it here, and so does not wait
// for the rest of the program to be initialised. Go takes a package as soon as
// its imports are ready and its path sorts first, so this one imports little.
func init() {
	if slices.Equal(os.Args, []string{Name}) || slices.Equal(os.Args, []string{Self, Name}) {
		run()
	}
}

func run() {
	// The command is told to die with the thread that starts it.
	runtime.LockOSThread()
	parent := os.NewFile(3, "parent")
	_, _ = unix.SendmsgN(3, []byte{0}, nil, nil, unix.MSG_NOSIGNAL) // with no parent, there is no plan either
	var plan Plan
	if err := Receive(parent, &plan); err != nil {
		fmt.Fprintf(os.Stderr, "%s is not meant to be run by hand: %v\n", Name, err)
		unix.Exit(125)
	}
	var outcome Outcome
	var err error
	if outcome.ExitCode, err = plan.run(parent); err != nil {
		outcome.Problem, outcome.Unsupported = err.Error(), errors.As(err, new(unsupportedError))
	}
	_ = Send(parent, &outcome) // the parent may be dead
	unix.Exit(0)
}

// run returns only when no process of the command's can outlive this one.
func (p *Plan) run(parent io.Reader) (int, error) {
	// Whatever the gate itself inherited must not reach the command.
	if err := unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return 0, unsupported("closing inherited descriptors", err)
	}
	unix.Umask(0o022)
	stop := make(chan os.Signal, 1)
	ruleset, err := p.isolate(stop)
	if err != nil {
		return 0, err
	}
	if err := unix.Chdir(p.Dir); err != nil {
		return 0, fmt.Errorf("working directory %s: %w", p.Dir, err)
	}
	p.Filter.UnixSockets = p.Filter.UnixSockets && supervise.CanConnect()
	pid, listener, err := p.start(ruleset)
	if err != nil {
		return 0, err
	}

	failed := make(chan error, 2)
	if listener >= 0 {
		_, writable := p.WritableFolders()
		supervisor := supervise.Supervisor{Listener: listener, Writable: writable, Temp: p.Temp}
		go func() {
			if err := supervisor.Serve(); err != nil {
				failed <- fmt.Errorf("supervising the command: %w", err)
			}
		}()
	}
	go func() {
		_, _ = io.Copy(io.Discard, parent) // EOF or an error means stop
		failed <- nil
	}()
	exited, empty := make(chan int, 1), make(chan struct{})
	go reap(pid, exited, empty)

	code := 128 + int(unix.SIGKILL)
	select {
	case code = <-exited:
	case err = <-failed:
	case sig := <-stop:
		err = fmt.Errorf("the sandbox was stopped from outside (%v)", sig)
	}
	if p.LandlockABI > 0 { // in a namespace, the kernel does this when we exit
		killDescendants(empty)
	}
	return code, err
}

// isolate builds the sandbox. It returns the Landlock ruleset, or -1.
func (p *Plan) isolate(stop chan<- os.Signal) (int, error) {
	if p.LandlockABI == 0 {
		return -1, p.enterNamespaces()
	}
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	// Orphans become our children, so none can leave the tree.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return -1, unsupported("adopting orphans", err)
	}
	return p.ruleset()
}
