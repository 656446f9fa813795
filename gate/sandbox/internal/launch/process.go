//go:build linux && (amd64 || arm64)

package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
	"github.com/skillgate/skillgate/gate/sandbox/internal/proctree"
	"github.com/skillgate/skillgate/gate/sandbox/internal/watch"
)

// oldestABI is the first version of Landlock that stops truncation.
const oldestABI = 3

// checkMachine returns the version of Landlock to use, or 0 for namespaces.
func (l Launcher) checkMachine() (int, error) {
	// The watchdog and the supervisor find processes there.
	if self, err := os.Readlink("/proc/self"); err != nil || self != fmt.Sprint(os.Getpid()) {
		return 0, fmt.Errorf("%w: /proc does not show this process; mount it", sandbox.ErrUnsupported)
	}
	if !l.Landlock {
		return 0, nil
	}
	abi, err := child.NewestLandlock()
	if err != nil {
		return 0, l.unsupported(fmt.Sprintf("the kernel offers no Landlock (%v)", err))
	}
	if abi = min(abi, cmp.Or(l.MaxABI, abi)); abi < oldestABI {
		return 0, l.unsupported(fmt.Sprintf("Landlock ABI %d cannot keep a file from being truncated", abi))
	}
	return abi, nil
}

// setBackstops sets the kernel's limits. They lie beyond the watchdog's, since
// they count address space and threads, and a command that meets one just sees
// a call fail. They bound what can happen between two samples.
func setBackstops(plan *child.Plan, limits sandbox.Limits) {
	memory := uint64(min(limits.Memory, 1<<60))
	plan.SharedMemory = memory
	plan.MaxData = 2*memory + 2<<30
	plan.MaxFile = uint64(min(limits.Disk, 1<<60)) + 1
	plan.MaxThreads = 2 * uint64(watch.Threads(limits))
	if plan.LandlockABI > 0 { // outside a user namespace, all of the user's threads count
		_, running := proctree.Newest()
		plan.MaxThreads += uint64(running) + 1024
	}
}

// childCommand returns the command that runs this binary as a sandbox's child.
func childCommand(plan *child.Plan, control *os.File) *exec.Cmd {
	// In its own session it survives a signal to the gate's group, and cleans up.
	attr := &syscall.SysProcAttr{Setsid: true}
	if plan.LandlockABI == 0 {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
		if !plan.Filter.Network {
			attr.Cloneflags |= unix.CLONE_NEWNET
		}
		// Root appears as nobody, or programs such as tar would count on rights that it has lost.
		const nobody = 65534
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Geteuid(), nobody), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Getegid(), nobody), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
	}
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{child.Name}, Env: []string{"GOMAXPROCS=2"}, Dir: "/",
		ExtraFiles: []*os.File{control}, SysProcAttr: attr,
	}
}

// startError tells a refusal from a shortage, which another back end would meet too.
func (l Launcher) startError(err error) error {
	var errno unix.Errno
	refusals := []unix.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EUSERS, unix.EINVAL, unix.ENOSYS, unix.EROFS}
	if !l.Landlock && errors.As(err, &errno) && slices.Contains(refusals, errno) {
		return l.unsupported(fmt.Sprintf("making a user namespace: %v", errno))
	}
	return fmt.Errorf("starting the sandbox: %w", err)
}

// controlPair returns the gate's and the child's ends of their connection.
func controlPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	ours, theirs = os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "gate")
	return ours, theirs, nil
}

// hangUp tells the child to end the command. The child can still answer.
func hangUp(control *os.File) {
	if conn, err := control.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) }) // fails only if the child is gone
	}
}
