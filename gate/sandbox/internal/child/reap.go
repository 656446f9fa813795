//go:build linux && (amd64 || arm64)

package child

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/internal/host/proctree"
)

// reap collects every child. It sends the command's exit code on exited, and
// closes empty when the kernel says that no child is left.
func reap(command int, exited chan<- int, empty chan<- struct{}) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			close(empty)
			return
		case pid == command:
			command = 0 // its id may be given out again
			if status.Signaled() {
				exited <- 128 + int(status.Signal())
			} else {
				exited <- status.ExitStatus()
			}
		}
	}
}

// killDescendants kills until empty is closed.
func killDescendants(empty <-chan struct{}) {
	for {
		select {
		case <-empty:
			return
		case <-time.After(time.Millisecond):
		}
		tree, _ := proctree.Descendants(os.Getpid()) // the next round tries again
		for _, p := range tree {
			killIfDescendant(p.PID)
		}
		// A process that keeps forking and exiting is gone before a list that
		// names it is complete, but it is usually the machine's newest.
		for range 16 {
			newest, _ := proctree.Newest()
			killIfDescendant(newest)
		}
	}
}

// killIfDescendant kills a process, and its group, if it descends from this one.
func killIfDescendant(pid int) {
	// The descriptor keeps meaning this process even if its id is reused.
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer closeFD(process)
	p, err := proctree.Read(pid)
	if own, _ := proctree.Below(os.Getpid(), pid); err != nil || !own {
		return
	}
	// No fork escapes a signal to a group. The command has its own session, so
	// its groups hold no other processes.
	if unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0) == nil && p.Group > 1 && p.Group != os.Getpid() {
		_ = unix.Kill(-p.Group, unix.SIGKILL)
	}
}

// closeFD closes a descriptor through which nothing was written.
func closeFD(fd int) { _ = unix.Close(fd) }
