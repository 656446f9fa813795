//go:build linux && (amd64 || arm64)

package supervise

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/internal/host/proctree"
)

// ownProcess lets a call go on if it names a process or thread of the command's.
func ownProcess(pid int) error {
	switch own, err := proctree.Below(os.Getpid(), pid); {
	case err != nil:
		return unix.ESRCH
	case !own:
		return unix.EPERM
	}
	return errProceed
}

// kill judges a signal. The command has a session of its own and groups do not
// span sessions, so a group with one process of the command's has no others.
func kill(pid int) error {
	switch {
	case pid > 0:
		return ownProcess(pid)
	case pid == 0:
		return errProceed
	case pid == -1:
		return unix.EPERM
	}
	if leader, err := proctree.Read(-pid); err == nil && leader.Group == -pid {
		return ownProcess(-pid)
	}
	tree, err := proctree.Descendants(os.Getpid())
	if err != nil {
		return unix.EPERM
	}
	if slices.ContainsFunc(tree, func(p proctree.Process) bool { return p.Group == -pid }) {
		return errProceed
	}
	return unix.ESRCH
}
