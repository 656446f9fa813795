package docker

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/watch"
)

// keeperScript waits for its input to close or for $1 seconds, and reaps orphans
// meanwhile. Then it prints the cgroup files that its other arguments name, with
// no fork, since the command may have used up the processes.
const keeperScript = `PATH=/usr/local/bin:/usr/bin:/bin
command -v sleep >/dev/null || { echo the image has no sleep >&2; exit 1; }
exec 3<&0
sleep "$1" & timer=$!
{ read -r line <&3; kill $timer; } &
printf '<ready>'
wait $timer 2>/dev/null
shift
for file; do
	[ -r "/sys/fs/cgroup/$file" ] && while read -r line; do echo "$file $line"; done <"/sys/fs/cgroup/$file"
done
echo complete 1`

// A keeper is the "docker run" that is attached to a container's first process.
type keeper struct {
	cmd            *exec.Cmd
	stdin          io.Closer
	stdout         *frame
	stderr, report watch.Output
	ended          chan struct{}
}

func (c *container) startKeeper(ctx context.Context, flags []string) (*keeper, error) {
	lifetime := int64(min(c.spec.Limits.Time.Seconds(), 1<<30) + 2*patience.Seconds())
	args := slices.Concat([]string{"run"}, flags,
		[]string{c.image.ID, "-i", "/bin/sh", "-c", keeperScript, "keeper", strconv.FormatInt(lifetime, 10)}, cgroupFiles())
	k := &keeper{cmd: c.engine.command(ctx, args...), ended: make(chan struct{})}
	k.stderr.Limit, k.report.Limit = chatter, chatter
	k.stdout = newFrame("<ready>", "<never>", &k.report)
	k.cmd.Stdout, k.cmd.Stderr = k.stdout, &k.stderr
	var err error
	if k.stdin, err = k.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := k.cmd.Start(); err != nil {
		return nil, fmt.Errorf("docker run: %w", err)
	}
	go func() {
		_ = k.cmd.Wait() // what it printed says more than its status
		k.stdout.flush()
		close(k.ended)
	}()
	return k, nil
}

// await waits until the container runs.
func (k *keeper) await(ctx context.Context) error {
	select {
	case <-k.stdout.opened:
		return nil
	case <-k.ended:
		return fmt.Errorf("the container did not start (the engine must see this machine's files, and the image needs /bin/sh, /usr/bin/env and sleep): %s", oneLine(k.stderr.Bytes))
	case <-time.After(patience):
		return fmt.Errorf("the container did not start in %v", patience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stop ends the container, and returns what its kernel said at the last.
func (k *keeper) stop() cgroup {
	_ = k.stdin.Close() // it is closed already if the CLI has ended
	select {
	case <-k.ended:
	case <-time.After(patience / 3):
		_ = k.cmd.Process.Kill()
		<-k.ended
	}
	return parseCgroup(k.report.Bytes)
}

// lost reports whether the stopped CLI may have asked for a container and never
// heard the answer.
func (k *keeper) lost() bool {
	if isClosed(k.stdout.opened) {
		return false
	}
	// The CLI ends with these when it, or the engine, has refused.
	refused := slices.Contains([]int{125, 126, 127}, k.cmd.ProcessState.ExitCode())
	return !refused && !bytes.Contains(k.stderr.Bytes, []byte("the image has no")) ||
		bytes.Contains(k.stderr.Bytes, []byte("error during connect"))
}
