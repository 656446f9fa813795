//go:build linux && (amd64 || arm64)

package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/watch"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// stopTimeout is how long a sandbox may take to end once it is told to.
const stopTimeout = 10 * time.Second

// A childExit is what is known once the child has exited.
type childExit struct {
	outcome  child.Outcome
	planned  bool  // the child ran, and so may have started the command
	reported bool  // the child sent its outcome
	waitErr  error // how it exited
}

func (l Launcher) execute(ctx context.Context, spec sandbox.Spec, makePlan planner) (sandbox.Result, error) {
	if err := checkReach(spec.Host.Work); err != nil {
		return NoSandbox(), err
	}
	// The plan is made while the child starts.
	planned := sync.OnceValues(func() (*child.Plan, error) {
		plan, err := makePlan()
		if err == nil {
			setKernelLimits(plan, spec.Limits)
		}
		return plan, err
	})
	go planned() //nolint:errcheck // the next call returns the same
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	exceeded := func(limit sandbox.Limit) { stop(LimitError(limit)) }
	stdout := watch.Output{Limit: spec.Limits.Output, Full: func() { exceeded(sandbox.LimitOutput) }}
	stderr := stdout

	if l.Bubblewrap { // it dies with the thread that starts it
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	}
	cmd, control, startErr := l.startChild(spec, planned, &stdout, &stderr)
	plan, err := planned()
	if err != nil && startErr == nil {
		_ = control.Close()
		_ = cmd.Process.Kill() // with no plan, it has made nothing
		_ = cmd.Wait()
	}
	if err = cmp.Or(err, startErr); err != nil {
		return NoSandbox(), err
	}
	defer func() { _ = control.Close() }()
	writable, _ := plan.WritableFolders()
	watchdog := watch.NewWatchdog(spec.Limits, writable)
	start := time.Now()
	timer := time.AfterFunc(spec.Limits.Time, func() { exceeded(sandbox.LimitTime) })
	defer timer.Stop()

	end, ok := await(running, cmd, control, plan, func(pid int) { go watchdog.Watch(running, pid, exceeded) })
	stop(nil)
	result := sandbox.Result{ExitCode: end.outcome.ExitCode, Duration: time.Since(start)}
	if !ok {
		result.Cleanup.Problem = fmt.Sprintf("the sandbox's processes were still there %v after they were killed", stopTimeout)
		return result, errors.Join(ctx.Err(), errors.New(result.Cleanup.Problem))
	}
	if l.Bubblewrap && !end.planned && ctx.Err() == nil {
		return NoSandbox(), l.bubblewrapFailure(stderr.Bytes, end.waitErr)
	}
	result.Stdout, result.Stderr, result.Cleanup = stdout.Bytes, stderr.Bytes, end.cleanup(plan)
	if err := l.failure(ctx, end); err != nil {
		return result, err
	}
	if limit, ok := errors.AsType[LimitError](context.Cause(running)); ok {
		result.Exceeded = sandbox.Limit(limit)
	} else if watchdog.OverDiskLimit(ctx) {
		result.Exceeded = sandbox.LimitDisk
	}
	return result, ctx.Err()
}

// await gives the child its plan and waits for it to exit, telling it to when
// running ends. It gives up if the child does not exit.
func await(running context.Context, cmd *exec.Cmd, control *net.UnixConn, plan *child.Plan, started func(pid int)) (childExit, bool) {
	ended, sent := make(chan childExit, 1), make(chan struct{})
	go func() {
		var end childExit
		var planSent bool
		if pid := awaitChildPID(control); pid > 0 {
			started(pid)
			end.planned, planSent = true, child.Send(control, plan) == nil
		} else {
			_ = control.CloseWrite()
		}
		close(sent)
		end.reported = planSent && child.Receive(control, &end.outcome) == nil
		end.waitErr = cmd.Wait()
		ended <- end
	}()
	select {
	case end := <-ended:
		return end, true
	case <-running.Done():
	}
	deadline := time.After(stopTimeout)
	for {
		select {
		case <-sent:
			_ = control.CloseWrite() // the child ends the command, and can still answer
			sent = nil
		case end := <-ended:
			return end, true
		case <-deadline:
			// This ends a namespace. With Landlock it would free the processes
			// that the child is still killing.
			if plan.LandlockABI == 0 {
				_ = cmd.Process.Kill()
			}
			return childExit{}, false
		}
	}
}

// cleanup relies on the kernel. The first process of a namespace cannot
// be waited for until all others are gone, and with Landlock the child reports
// only when it has no child left.
func (e childExit) cleanup(plan *child.Plan) sandbox.Cleanup {
	if plan.LandlockABI > 0 && !e.reported {
		return sandbox.Cleanup{Problem: "the sandbox's first process died before it had ended the others"}
	}
	// Bubblewrap waits for that first process, unless it is killed itself.
	if exit, ok := errors.AsType[*exec.ExitError](e.waitErr); ok && plan.Bubblewrap != "" && !exit.Exited() {
		return sandbox.Cleanup{Problem: "bubblewrap was killed before it saw the sandbox end"}
	}
	return sandbox.Cleanup{Confirmed: true}
}

func (l Launcher) failure(ctx context.Context, end childExit) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case end.outcome.Unsupported:
		return l.unsupported(end.outcome.Problem)
	case end.outcome.Problem != "":
		return errors.New(end.outcome.Problem)
	case end.waitErr != nil:
		return fmt.Errorf("the sandbox's first process failed: %w", end.waitErr)
	case !end.reported:
		return errors.New("the sandbox's first process ended without a report")
	}
	return nil
}
