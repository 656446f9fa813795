//go:build linux && (amd64 || arm64)

package watch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/internal/host/proctree"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// Threads is how many threads a command may have in all. Runtimes start
// several for each processor, so they do not count as processes.
func Threads(limits sandbox.Limits) int { return 512 + 4*min(limits.Processes, 1<<22) }

// A Watchdog measures the memory, processes and disk of a local command. It
// samples, so a command can be over a limit for a moment.
type Watchdog struct {
	limits   sandbox.Limits
	writable []string
	before   int64
}

// NewWatchdog notes what the writable folders hold before the command starts.
func NewWatchdog(limits sandbox.Limits, writable []string) *Watchdog {
	return &Watchdog{limits, writable, diskUsed(context.Background(), writable, nil)}
}

// Watch measures the descendants of root until ctx ends. It calls exceeded with
// each limit that they exceed.
func (w *Watchdog) Watch(ctx context.Context, root int, exceeded func(sandbox.Limit)) {
	// A large tree of files is slow to measure, and must not delay the rest.
	var group sync.WaitGroup
	group.Go(func() {
		sample(ctx, 20*time.Millisecond, func() {
			tree, _ := proctree.Descendants(root) // the next sample tries again
			if limit := w.overLimit(tree); limit != "" {
				exceeded(limit)
			}
		})
	})
	sample(ctx, 100*time.Millisecond, func() {
		tree, _ := proctree.Descendants(root)
		if diskUsed(ctx, w.writable, tree)-w.before > w.limits.Disk {
			exceeded(sandbox.LimitDisk)
		}
	})
	group.Wait()
}

// OverDiskLimit reports whether the finished command is over its disk limit.
func (w *Watchdog) OverDiskLimit(ctx context.Context) bool {
	return diskUsed(ctx, w.writable, nil)-w.before > w.limits.Disk
}

// sample calls measure repeatedly, and less often when measuring is slow.
func sample(ctx context.Context, interval time.Duration, measure func()) {
	for pause := interval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		measure()
		pause = min(max(interval, 8*time.Since(start)), 5*interval)
	}
}

func (w *Watchdog) overLimit(tree []proctree.Process) sandbox.Limit {
	var processes, threads int
	var memory int64
	for _, p := range tree {
		if !p.Zombie {
			processes++
		}
		threads += p.Threads
		memory += p.Resident
	}
	if processes > w.limits.Processes || threads > Threads(w.limits) {
		return sandbox.LimitProcesses
	}
	// The quick figure counts mapped files, and shared pages many times. The
	// exact one is too high if processes end while it is taken, as their shares
	// pass to those not yet counted, so it must be over twice.
	for range 2 {
		if memory > w.limits.Memory {
			memory = exactMemory(tree)
		}
	}
	if memory > w.limits.Memory {
		return sandbox.LimitMemory
	}
	return ""
}

// exactMemory adds up each process's share of the pages that no file on disk backs.
func exactMemory(tree []proctree.Process) (total int64) {
	for _, p := range tree {
		if sharesParentMemory(p) {
			continue
		}
		n, ok := sumKiB(p.PID, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:")
		if !ok { // a process can hide the first file, but not this one
			n, _ = sumKiB(p.PID, "status", "RssAnon:", "RssShmem:", "VmSwap:")
		}
		total += n
	}
	return total
}

func sumKiB(pid int, file string, keys ...string) (total int64, ok bool) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	for line := range bytes.Lines(text) {
		for _, key := range keys {
			if rest, found := bytes.CutPrefix(line, []byte(key)); found {
				n, _ := strconv.ParseInt(string(bytes.Trim(rest, " \tkB\n")), 10, 64)
				total, ok = total+n<<10, true
			}
		}
	}
	return total, ok
}

// sharesParentMemory reports whether a process runs in its parent's memory, as it
// does between vfork and exec. Both then show all of it as their own.
func sharesParentMemory(p proctree.Process) bool {
	const kcmpVM = 1
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(p.PID), uintptr(p.Parent), kcmpVM, 0, 0, 0)
	return errno == 0 && order == 0
}
