package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
	"github.com/skillgate/skillgate/internal/fsx"
)

// spareTasks is added to the process limit, for the init process, the shell that
// starts the command, and the threads with which the engine enters a container.
const spareTasks = 16

// A container is one run.
type container struct {
	name       string
	engine     *engine
	image      image
	spec       sandbox.Spec
	inside     sandbox.Dirs
	user       user
	cpu        float64
	diskBefore int64 // what the writable folders held before the run
}

func (c *container) tasks() int64 { return int64(min(c.spec.Limits.Processes, 1<<21)) + spareTasks }

// flags returns the options of "docker run". It keeps files in private.
func (c *container) flags(ctx context.Context, private string) ([]string, error) {
	profile := filepath.Join(private, "seccomp.json")
	if err := os.WriteFile(profile, seccompProfile(c.spec.Network || c.spec.Loopback), 0o600); err != nil {
		return nil, err
	}
	network := "none" // which has a loopback interface
	if c.spec.Network {
		network = "host"
	}
	limits := c.spec.Limits
	flags := []string{
		"--name=" + c.name, "--label=skillgate", "--rm", "--interactive", "--sig-proxy=false", "--pull=never",
		"--network=" + network, "--ipc=private", "--cgroupns=private", "--read-only", "--cap-drop=ALL",
		"--security-opt=no-new-privileges", "--security-opt=seccomp=" + profile,
		"--log-driver=none", "--no-healthcheck", "--init=false", "--workdir=/", "--entrypoint=/usr/bin/env",
		"--user=" + c.user.initUser().String(),
		fmt.Sprint("--memory=", limits.Memory), fmt.Sprint("--memory-swap=", limits.Memory),
		fmt.Sprint("--pids-limit=", c.tasks()),
		"--ulimit=core=0", fmt.Sprint("--ulimit=fsize=", min(limits.Disk, 1<<61)+1),
	}
	if c.engine.CPUCfsQuota { // an engine without it refuses the flag
		flags = append(flags, "--cpus="+strconv.FormatFloat(c.cpu, 'f', 3, 64))
	}
	// Older engines turn IPv6 off in the container's namespace, even on loopback.
	// The setting exists only in a kernel that has IPv6.
	if launch.OnlyLoopback(c.spec) && fsx.Exists("/proc/sys/net/ipv6") {
		flags = append(flags, "--sysctl=net.ipv6.conf.lo.disable_ipv6=0")
	}
	if c.engine.has("userns") { // remapped users could not use the gate's folders
		flags = append(flags, "--userns=host")
	}
	mounts, err := c.mounts(ctx, private)
	return append(flags, mounts...), err
}

// run makes the container, runs the command in it, and removes it.
func (c *container) run(ctx context.Context, flags []string) (sandbox.Result, error) {
	c.diskBefore = c.diskUsed(ctx)
	// Cancelling must not cut off a request to create, which would go on unseen.
	uncancelled := context.WithoutCancel(ctx)
	proc, err := c.startInit(uncancelled, flags)
	if err != nil {
		return launch.NoSandbox(), err
	}
	var result sandbox.Result
	if err = proc.await(ctx); err == nil {
		result, err = c.execute(ctx)
	}
	kernel := proc.stop()
	result.Cleanup = c.remove(uncancelled, proc.createUnanswered())
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if result.Duration == 0 { // the command never started
		return result, cmp.Or(err, errors.New("the command did not start in time"))
	}
	result.Enforced = c.enforced(kernel)
	result.Exceeded = cmp.Or(result.Exceeded, kernel.exceeded())
	if result.Exceeded == "" && c.overDiskLimit(ctx) {
		result.Exceeded = sandbox.LimitDisk
	}
	switch {
	case result.Exceeded != "":
		err = nil // the limit explains why the command's status is missing
	case err == nil && kernel["complete"] != 1:
		err = fmt.Errorf("the container ended without saying whether it reached a limit: %s", oneLine(proc.stderr.Bytes))
	}
	return result, cmp.Or(ctx.Err(), err)
}

// remove makes sure that the engine no longer lists the container. If the answer
// to its creation was lost, it may yet appear, so it must first be seen.
func (c *container) remove(ctx context.Context, lost bool) sandbox.Cleanup {
	const tries = 10
	var problem string
	for try := range tries {
		time.Sleep(time.Duration(try) * 50 * time.Millisecond)
		listed, err := c.engine.run(ctx, cliTimeout, "ps", "--all", "--quiet", "--filter", "name="+c.name)
		switch {
		case err != nil:
			return sandbox.Cleanup{Problem: fmt.Sprintf("cannot tell whether container %s is gone: %v", c.name, err)}
		case oneLine(listed) != "":
			lost, problem = false, "is still there"
			start := time.Now()
			if _, err := c.engine.run(ctx, cliTimeout, "rm", "--force", "--volumes", c.name); err != nil {
				problem += ": " + err.Error()
			}
			if time.Since(start) >= cliTimeout {
				return sandbox.Cleanup{Problem: "container " + c.name + " " + problem}
			}
		case lost:
			problem = "may yet appear, as the engine never answered the request to create it"
		default:
			return sandbox.Cleanup{Confirmed: true}
		}
	}
	return sandbox.Cleanup{Problem: "container " + c.name + " " + problem}
}
