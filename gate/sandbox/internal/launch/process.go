//go:build linux && (amd64 || arm64)

package launch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/internal/host/proctree"
	"github.com/skillgate/skillgate/gate/internal/host/watch"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// oldestABI is the first version of Landlock that stops truncation.
const oldestABI = 3

// checkMachine returns the version of Landlock to use, or 0 for namespaces.
func (l Launcher) checkMachine() (int, error) {
	// The watchdog and the supervisor find processes there.
	if self, err := os.Readlink("/proc/self"); err != nil || self != fmt.Sprint(os.Getpid()) {
		return 0, Unsupportedf("/proc does not show this process; mount it")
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

// setKernelLimits sets the kernel's limits. They are above the watchdog's, since
// they count address space and threads, and a command that reaches one just sees
// a call fail. They bound what can happen between two samples.
func setKernelLimits(plan *child.Plan, limits sandbox.Limits) {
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
// Only bubblewrap has to wait for the plan.
func (l Launcher) childCommand(spec sandbox.Spec, planned planner, control *os.File) (*exec.Cmd, error) {
	if l.Bubblewrap {
		plan, err := planned()
		if err != nil {
			return nil, err
		}
		return bubblewrapCommand(plan, control)
	}
	// In its own session it survives a signal to the gate's group, and cleans up.
	attr := &syscall.SysProcAttr{Setsid: true}
	if !l.Landlock {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
		if !spec.Network {
			attr.Cloneflags |= unix.CLONE_NEWNET
		}
		uid, gid := insideIDs()
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
		if OnlyLoopback(spec) {
			attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_NET_ADMIN)
		}
	}
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{child.Name}, ExtraFiles: []*os.File{control}, SysProcAttr: attr}, nil
}

// insideIDs are the user's ids in a namespace. Root appears as nobody, or
// programs such as tar would count on rights that it has lost.
func insideIDs() (uid, gid int) {
	const nobody = 65534
	return cmp.Or(os.Geteuid(), nobody), cmp.Or(os.Getegid(), nobody)
}

// startChild returns the running child, or bubblewrap, and the connection to it.
func (l Launcher) startChild(spec sandbox.Spec, planned planner, stdout, stderr io.Writer) (*exec.Cmd, *net.UnixConn, error) {
	control, childEnd, err := controlPair()
	if err != nil {
		return nil, nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	cmd, err := l.childCommand(spec, planned, childEnd)
	if err != nil {
		return nil, nil, errors.Join(err, control.Close(), childEnd.Close())
	}
	cmd.Dir, cmd.Env = "/", []string{"GOMAXPROCS=2"} // the command's own environment travels in the plan
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(spec.Stdin), stdout, stderr, stopTimeout/2
	err = cmd.Start()
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		_ = control.Close()
		return nil, nil, l.startError(err)
	}
	return cmd, control, nil
}

// startError tells an unsupported feature from a lack of resources, which would
// stop another back end too.
func (l Launcher) startError(err error) error {
	var errno unix.Errno
	refusals := []unix.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EUSERS, unix.EINVAL, unix.ENOSYS, unix.EROFS}
	if l.Bubblewrap && errors.As(err, &errno) && errno != unix.EAGAIN && errno != unix.ENOMEM {
		return l.unsupported(fmt.Sprintf("running bwrap: %v", errno))
	}
	if !l.Landlock && errors.As(err, &errno) && slices.Contains(refusals, errno) {
		return l.unsupported(fmt.Sprintf("making a user namespace: %v", errno))
	}
	return fmt.Errorf("starting the sandbox: %w", err)
}

// controlPair returns the gate's and the child's ends of their connection.
func controlPair() (*net.UnixConn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	gateEnd, childEnd := os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "gate")
	defer gateEnd.Close() // FileConn makes its own copy
	if err := unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err != nil {
		return nil, nil, errors.Join(err, childEnd.Close())
	}
	conn, err := net.FileConn(gateEnd)
	if err != nil {
		return nil, nil, errors.Join(err, childEnd.Close())
	}
	return conn.(*net.UnixConn), childEnd, nil
}

// awaitChildPID waits for the child's first byte, and returns the id that the kernel
// gives its sender. It is 0 if the child never ran.
func awaitChildPID(control *net.UnixConn) int {
	extra := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	n, size, _, _, err := control.ReadMsgUnix(make([]byte, 1), extra)
	if err != nil || n == 0 {
		return 0
	}
	if messages, _ := unix.ParseSocketControlMessage(extra[:size]); len(messages) == 1 {
		if sender, err := unix.ParseUnixCredentials(&messages[0]); err == nil {
			return int(sender.Pid)
		}
	}
	return 0
}
