package proctree

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// readLine reads a one-line file of /proc, in a third of os.ReadFile's calls.
func readLine(path string) ([]byte, error) {
	for {
		var line [2048]byte // 52 numbers and a name
		var n int
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			n, err = unix.Read(fd, line[:])
			_ = unix.Close(fd) // nothing was written
		}
		if err == nil {
			return append([]byte(nil), line[:n]...), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, &os.PathError{Op: "read", Path: path, Err: err}
		}
	}
}

// outsideOf returns a quick test that is true only of processes that are not
// below root. A process can start a session but never join one, so nothing below
// a session's leader is in the kernel's session, nor in ours unless that is root's.
func outsideOf(root int) func(pid int) bool {
	if session, err := unix.Getsid(root); err != nil || session != root {
		return func(int) bool { return false }
	}
	ours, _ := unix.Getsid(0)
	return func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err == nil && session != root && (session == 0 || session == ours)
	}
}
