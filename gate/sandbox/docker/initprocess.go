package docker

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/watch"
)

// initScript waits for its input to close or for $1 seconds, and reaps orphans
// meanwhile. Then it prints the cgroup files that its other arguments name, with
// no fork, since the command may have used up the processes.
const initScript = `PATH=/usr/local/bin:/usr/bin:/bin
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

// An initProcess is the "docker run" that is attached to a container's first process.
type initProcess struct {
	cmd            *exec.Cmd
	stdin          io.Closer
	stdout         *frame
	stderr, report watch.Output
	ended          chan struct{}
}

func (c *container) startInit(ctx context.Context, flags []string) (*initProcess, error) {
	lifetime := int64(min(c.spec.Limits.Time.Seconds(), 1<<30) + 2*cliTimeout.Seconds())
	args := slices.Concat([]string{"run"}, flags,
		[]string{c.image.ID, "-i", "/bin/sh", "-c", initScript, "init", strconv.FormatInt(lifetime, 10)}, strings.Fields(cgroupFiles))
	p := &initProcess{cmd: c.engine.command(ctx, args...), ended: make(chan struct{})}
	p.stderr.Limit, p.report.Limit = maxCLIOutput, maxCLIOutput
	p.stdout = newFrame("<ready>", "<never>", &p.report)
	p.cmd.Stdout, p.cmd.Stderr = p.stdout, &p.stderr
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("docker run: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // what it printed says more than its status
		p.stdout.flush()
		close(p.ended)
	}()
	return p, nil
}

// await waits until the container runs.
func (p *initProcess) await(ctx context.Context) error {
	select {
	case <-p.stdout.opened:
		return nil
	case <-p.ended:
		return fmt.Errorf("the container did not start (the engine must see this machine's files, and the image needs /bin/sh, /usr/bin/env and sleep): %s", oneLine(p.stderr.Bytes))
	case <-time.After(cliTimeout):
		return fmt.Errorf("the container did not start in %v", cliTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stop ends the container, and returns the cgroup's final counters.
func (p *initProcess) stop() cgroup {
	_ = p.stdin.Close() // it is closed already if the CLI has ended
	select {
	case <-p.ended:
	case <-time.After(cliTimeout / 3):
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
	return parseCgroup(p.report.Bytes)
}

// createUnanswered reports whether the stopped CLI may have asked for a container and never
// got the answer.
func (p *initProcess) createUnanswered() bool {
	if isClosed(p.stdout.opened) {
		return false
	}
	// The CLI ends with these when it, or the engine, has refused.
	refused := slices.Contains([]int{125, 126, 127}, p.cmd.ProcessState.ExitCode())
	return !refused && !bytes.Contains(p.stderr.Bytes, []byte("the image has no")) ||
		bytes.Contains(p.stderr.Bytes, []byte("error during connect"))
}
