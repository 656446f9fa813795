//go:build linux && (amd64 || arm64)

package launch

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
	"github.com/skillgate/skillgate/gate/sandbox/internal/watch"
)

// grace is how long a sandbox may take to end once it is told to.
const grace = 10 * time.Second

// overLimit is the cause with which a run's context ends at a limit.
type overLimit sandbox.Limit

func (o overLimit) Error() string { return "over the limit on " + string(o) }

// An ending is what is known once the child has exited.
type ending struct {
	outcome  child.Outcome
	reported bool  // the child lived to give its outcome
	waitErr  error // how it exited
}

func (l Launcher) execute(ctx context.Context, plan *child.Plan, spec sandbox.Spec) (sandbox.Result, error) {
	setBackstops(plan, spec.Limits)
	watchdog := watch.NewWatchdog(spec.Limits, writable(plan))
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	exceeded := func(limit sandbox.Limit) { stop(overLimit(limit)) }
	stdout := watch.Output{Limit: spec.Limits.Output, Full: func() { exceeded(sandbox.LimitOutput) }}
	stderr := stdout

	control, theirs, err := controlPair()
	if err != nil {
		return nothingMade(), err
	}
	cmd := childCommand(plan, theirs)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(spec.Stdin), &stdout, &stderr, grace/2
	start := time.Now()
	err = cmd.Start()
	theirs.Close()
	defer control.Close()
	if err != nil {
		return nothingMade(), l.startError(err)
	}
	timer := time.AfterFunc(spec.Limits.Time, func() { exceeded(sandbox.LimitTime) })
	defer timer.Stop()
	go watchdog.Watch(running, cmd.Process.Pid, exceeded)

	end, ok := await(running, cmd, control, plan)
	stop(nil)
	result := sandbox.Result{ExitCode: end.outcome.ExitCode, Duration: time.Since(start)}
	if !ok {
		result.Cleanup.Problem = fmt.Sprintf("the sandbox's processes were still there %v after they were killed", grace)
		return result, errors.Join(ctx.Err(), errors.New(result.Cleanup.Problem))
	}
	result.Stdout, result.Stderr, result.Cleanup = stdout.Bytes, stderr.Bytes, end.cleanup(plan)
	if err := l.failure(ctx, end); err != nil {
		return result, err
	}
	var over overLimit
	switch {
	case errors.As(context.Cause(running), &over):
		result.Exceeded = sandbox.Limit(over)
	case watchdog.LeftTooMuch(ctx):
		result.Exceeded = sandbox.LimitDisk
	}
	return result, ctx.Err()
}

// await gives the child its plan and waits for it to exit, telling it to when
// running ends. It gives up if the child does not obey.
func await(running context.Context, cmd *exec.Cmd, control *os.File, plan *child.Plan) (ending, bool) {
	ended, sent := make(chan ending, 1), make(chan struct{})
	go func() {
		var end ending
		err := gob.NewEncoder(control).Encode(plan)
		close(sent)
		end.reported = err == nil && gob.NewDecoder(control).Decode(&end.outcome) == nil
		end.waitErr = cmd.Wait()
		ended <- end
	}()
	select {
	case end := <-ended:
		return end, true
	case <-running.Done():
	}
	patience := time.After(grace)
	for {
		select {
		case <-sent:
			hangUp(control)
			sent = nil
		case end := <-ended:
			return end, true
		case <-patience:
			// This ends a namespace. With Landlock it would free the processes
			// that the child is still killing.
			if plan.LandlockABI == 0 {
				_ = cmd.Process.Kill()
			}
			return ending{}, false
		}
	}
}

// cleanup rests on the kernel's word. The first process of a namespace cannot
// be waited for until all others are gone, and with Landlock the child reports
// only when it has no child left.
func (e ending) cleanup(plan *child.Plan) sandbox.Cleanup {
	if plan.LandlockABI > 0 && !e.reported {
		return sandbox.Cleanup{Problem: "the sandbox's first process died before it had ended the others"}
	}
	return sandbox.Cleanup{Confirmed: true}
}

func (l Launcher) failure(ctx context.Context, end ending) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case end.outcome.Refused:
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

func writable(plan *child.Plan) []string {
	var folders []string
	for _, share := range plan.Shares {
		if share.Access == child.Writable {
			folders = append(folders, share.Host)
		}
	}
	return folders
}
