package docker

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
)

// cgroupFiles hold a container's limits and counters, in cgroup v2 and then v1.
// An engine can accept a limit and discard it, so the kernel is asked.
const cgroupFiles = `memory.max memory.swap.max memory.events pids.max pids.events cpu.max
	memory/memory.limit_in_bytes memory/memory.memsw.limit_in_bytes memory/memory.oom_control
	pids/pids.max pids/pids.events cpu/cpu.cfs_quota_us`

// A cgroup holds numbers by "FILE" or "FILE KEY". What is unlimited is absent.
type cgroup map[string]int64

func parseCgroup(report []byte) cgroup {
	g := cgroup{}
	for line := range strings.Lines(string(report)) {
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			if n, err := strconv.ParseInt(words[i], 10, 64); err == nil {
				if n >= 0 {
					g[strings.Join(words[:i], " ")] = n
				}
				break
			}
		}
	}
	return g
}

func (g cgroup) atMost(key string, limit int64) bool {
	n, ok := g[key]
	return ok && n <= limit
}

func (g cgroup) exceeded() sandbox.Limit {
	switch {
	case g["memory.events oom_kill"] > 0 || g["memory/memory.oom_control oom_kill"] > 0:
		return sandbox.LimitMemory
	case g["pids.events max"] > 0 || g["pids/pids.events max"] > 0:
		return sandbox.LimitProcesses
	}
	return ""
}

func (c *container) enforced(g cgroup) map[string]string {
	how := map[string]string{
		"filesystem": "container with a read-only root and read-only inputs",
		"signals":    "pid namespace",
		"time":       "timer",
		"output":     "counted",
		"disk":       "sampled",
	}
	if launch.OnlyLoopback(c.spec) {
		how["network"] = launch.LoopbackEnforced
	} else if !c.spec.Network {
		how["network"] = "network namespace and seccomp"
	}
	switch memory := c.spec.Limits.Memory; {
	case g.atMost("memory.max", memory) && g.atMost("memory.swap.max", 0), g.atMost("memory/memory.memsw.limit_in_bytes", memory):
		how["memory"] = "cgroup, with no swap"
	case g.atMost("memory.max", memory), g.atMost("memory/memory.limit_in_bytes", memory):
		how["memory"] = "cgroup, but swap is not limited"
	}
	if g.atMost("pids.max", c.tasks()) || g.atMost("pids/pids.max", c.tasks()) {
		how["processes"] = fmt.Sprintf("cgroup, counting threads, with %d to spare", spareTasks)
	}
	// The engine counts in periods of 100 ms, and was given three decimals.
	if quota := int64(math.Ceil(c.cpu*1000)) * 100; g.atMost("cpu.max", quota) || g.atMost("cpu/cpu.cfs_quota_us", quota) {
		how["cpu"] = "cgroup"
	}
	return how
}
