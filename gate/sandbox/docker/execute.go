package docker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/internal/host/watch"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

const killed = 128 + 9

// execute runs the command in the container, and returns when it has ended or
// must be ended. Its status comes from the script, never from the CLI. The
// Result has a Duration only if the command started.
func (c *container) execute(ctx context.Context) (sandbox.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	start, end := "<"+rand.Text()+">", "</"+rand.Text()+">"
	stdout := watch.Output{Limit: c.spec.Limits.Output, Full: func() { stop(launch.LimitError(sandbox.LimitOutput)) }}
	stderr := stdout
	outFrame, errFrame := newFrame(start, end, &stdout), newFrame(start, end, &stderr)

	cmd := c.engine.command(ctx, "exec", "--interactive", "--user="+c.user.String(), c.name, "/usr/bin/env", "-i", "/bin/sh", "-c", bootScript)
	cmd.Stdin = io.MultiReader(strings.NewReader(c.script(start, end)), bytes.NewReader(c.spec.Stdin))
	cmd.Stdout, cmd.Stderr = outFrame, errFrame

	var result sandbox.Result
	var group sync.WaitGroup
	group.Go(func() { result.Duration = c.supervise(ctx, stop, outFrame, errFrame) })
	var cliFailure string
	if err := cmd.Run(); err != nil {
		cliFailure = " (docker exec: " + err.Error() + ")"
	}
	stop(nil)
	group.Wait()
	outFrame.flush()
	errFrame.flush()

	if !isClosed(outFrame.opened) {
		if string(outFrame.before.Bytes) == noProgram {
			return result, fmt.Errorf("%w: the image has no %q", sandbox.ErrNoProgram, c.spec.Argv[0])
		}
		output := oneLine(append(outFrame.before.Bytes, errFrame.before.Bytes...))
		return result, fmt.Errorf("the command did not start in its container: %s", strings.TrimSpace(output+cliFailure))
	}
	result.Stdout, result.Stderr, result.ExitCode = stdout.Bytes, stderr.Bytes, killed
	result.Interpreter = interpreter(string(outFrame.before.Bytes))
	if limit, ok := errors.AsType[launch.LimitError](context.Cause(ctx)); ok {
		result.Exceeded = sandbox.Limit(limit)
	} else if stdout.Overflowed || stderr.Overflowed {
		result.Exceeded = sandbox.LimitOutput
	}
	code, ok := errFrame.status()
	if !ok || !isClosed(outFrame.done) {
		return result, errors.New("the container gave no exit status for the command" + cliFailure)
	}
	result.ExitCode = code
	return result, nil
}

// supervise enforces the time and disk limits, from when the command starts
// until it ends or ctx does. It returns how long that was.
func (c *container) supervise(ctx context.Context, stop context.CancelCauseFunc, stdout, stderr *frame) time.Duration {
	select {
	case <-stdout.opened:
	case <-time.After(cliTimeout):
		stop(nil)
	case <-ctx.Done():
	}
	if !isClosed(stdout.opened) {
		return 0
	}
	start := time.Now()
	timer := time.AfterFunc(c.spec.Limits.Time, func() { stop(launch.LimitError(sandbox.LimitTime)) })
	defer timer.Stop()
	go c.sampleDisk(ctx, stop)
	for _, f := range []*frame{stdout, stderr} {
		select {
		case <-f.done:
		case <-ctx.Done():
		}
	}
	// The CLI would wait for descendants that keep the streams open.
	stop(nil)
	return max(time.Since(start), time.Nanosecond)
}

const tooLarge = 1 << 61

func (c *container) overDiskLimit(ctx context.Context) bool {
	return c.diskUsed(ctx)-c.diskBefore > c.spec.Limits.Disk
}

// sampleDisk ends ctx if the disk limit is exceeded first.
func (c *container) sampleDisk(ctx context.Context, stop context.CancelCauseFunc) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(250 * time.Millisecond):
			if c.overDiskLimit(ctx) {
				stop(launch.LimitError(sandbox.LimitDisk))
			}
		}
	}
}

// diskUsed counts a tree too deep to measure as too large, and an empty file as
// its inode.
func (c *container) diskUsed(ctx context.Context) (total int64) {
	for _, folder := range system.Writable(c.spec.Host) {
		// The separator makes the walk enter a folder that is named by a link.
		_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if err == nil {
				total = min(total+min(max(info.Size(), 256), tooLarge), tooLarge)
			} else if len(path) > 1000 && !errors.Is(err, fs.ErrNotExist) {
				total = tooLarge
			}
			return ctx.Err()
		})
	}
	return total
}
