//go:build linux && (amd64 || arm64)

package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanConnect reports whether this machine lets a supervisor copy a command's socket.
// Docker's default profile does not, nor do Yama's two strictest settings.
func CanConnect() bool {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] > '1' {
		return false
	}
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
}

// connect connects the caller's socket for it. A unix socket may reach only a
// listener in the writable folders, as multiprocessing's fork server is. An IP
// socket exists only if the command was granted the network or a loopback, and
// stays in the namespace in which it was made.
func (c *call) connect() error {
	if err := dropCapabilities(); err != nil {
		return err
	}
	size := int(int32(c.args[2]))
	if size < 2 || size > 128 {
		return unix.EINVAL
	}
	address, err := c.readAll(c.args[1], size)
	if err != nil {
		return err
	}
	socket, err := c.copyFD(int(int32(c.args[0])))
	if err != nil {
		return err
	}
	defer closeFD(socket)
	domain, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN)
	if err != nil {
		return err
	}
	if domain == unix.AF_INET || domain == unix.AF_INET6 {
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(size)); errno != 0 {
			return errno
		}
		return nil
	}
	path, _, _ := bytes.Cut(address[2:], []byte{0})
	if len(path) == 0 { // an abstract name, which could be anyone's
		return unix.EPERM
	}
	return c.withFile(unix.AT_FDCWD, string(path), true, func(pinned string) error {
		return unix.Connect(socket, &unix.SockaddrUnix{Name: pinned})
	})
}

// copyFD returns a copy of one of the caller's descriptors.
func (c *call) copyFD(fd int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.thread))
	if err != nil {
		return -1, err
	}
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:\t"))
	number, _, _ := bytes.Cut(rest, []byte("\n"))
	pid, err := strconv.Atoi(string(number))
	if err != nil {
		return -1, errors.New("the thread's status names no process")
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1, err
	}
	defer closeFD(process)
	if err := c.waiting(); err != nil {
		return -1, err
	}
	return unix.PidfdGetfd(process, fd, 0)
}
