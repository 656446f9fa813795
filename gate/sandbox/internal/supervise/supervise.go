//go:build linux && (amd64 || arm64)

package supervise

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Supervisor serves one command and its descendants, which must be the only
// descendants of the calling process.
type Supervisor struct {
	// Listener is the descriptor that loading the filter returned.
	Listener int
	// Writable holds the folders that the command may change, free of links.
	Writable []string
	// Temp is the command's folder for temporary files, in the first of them.
	Temp string
}

// A call is a system call that waits for an answer.
type call struct {
	*Supervisor
	notification
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// Two answers that are neither success nor an error number.
var (
	errProceed  = errors.New("let the kernel make the call")
	errAnswered = errors.New("the call has its answer")
)

// Serve answers calls until no process is left to make one. It returns an error
// if it cannot go on.
func (s *Supervisor) Serve() error {
	if err := dropCapabilities(); err != nil {
		return err
	}
	// Only a matter of speed, and unknown before Linux 6.6.
	_ = unix.IoctlSetInt(s.Listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		c := &call{Supervisor: s}
		switch err := s.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); {
		case errors.Is(err, unix.ENOENT): // the caller was interrupted, or has ended
			if s.noCallersLeft() {
				return nil
			}
		case err != nil:
			return err
		case c.number == unix.SYS_CONNECT: // it may block
			go func() { c.answer(c.connect()) }()
		default:
			c.answer(c.decide())
		}
	}
}

func (s *Supervisor) noCallersLeft() bool {
	fds := []unix.PollFd{{Fd: int32(s.Listener), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&unix.POLLHUP != 0
}

// dropCapabilities leaves the goroutine, for good, with no more rights than the
// command on whose behalf it acts.
func dropCapabilities() error {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func (c *call) decide() error {
	a := c.args
	switch c.number {
	case unix.SYS_FCHMOD:
		return c.chmod(descriptor(a[0]), a[1])
	case unix.SYS_FCHMODAT:
		return c.chmod(at(a[0], a[1], 0), a[2])
	case unix.SYS_FCHMODAT2:
		return c.chmod(at(a[0], a[1], a[3]), a[2])
	case unix.SYS_FCHOWN:
		return c.chown(descriptor(a[0]), a[1], a[2])
	case unix.SYS_FCHOWNAT:
		return c.chown(at(a[0], a[1], a[4]), a[2], a[3])
	case unix.SYS_UTIMENSAT:
		return c.setTimes(atOrDescriptor(a[0], a[1], a[3]), a[2], inNanoseconds)
	case unix.SYS_OPENAT:
		return c.openShared(a[1], a[2], a[3])
	case unix.SYS_KILL:
		return kill(int(int32(a[0])))
	case unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PRLIMIT64,
		unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR:
		return ownProcess(int(int32(a[0])))
	case unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		return ownProcess(int(int32(a[1])))
	}
	return c.decideForArchitecture()
}

func (c *call) answer(err error) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id}
	switch {
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		errno := unix.EPERM
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_ = c.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // fails only if the caller has ended
}

// waiting fails if the caller has ended, in which case its id, and whatever was
// read through it, may be another process's.
func (c *call) waiting() error {
	return c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

func (s *Supervisor) ioctl(request uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.Listener), request, uintptr(arg)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
