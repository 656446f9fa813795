//go:build linux && (amd64 || arm64)

package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// read copies up to len(into) bytes of the caller's memory.
func (c *call) read(address uint64, into []byte) (int, error) {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	return unix.ProcessVMReadv(int(c.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}

func (c *call) readAll(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	n, err := c.read(address, data)
	if err == nil && n < size {
		err = unix.EFAULT
	}
	return data, err
}

func (c *call) readPath(address uint64) (string, error) {
	data := make([]byte, unix.PathMax)
	n, err := c.read(address, data)
	if err != nil {
		return "", err
	}
	path, _, ended := bytes.Cut(data[:n], []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(path), nil
}

// A target is how a call names a file, in the caller's terms.
type target struct {
	dir     int32
	path    uint64 // an address
	flags   uint32
	dirOnly bool
}

func at(dir, path, flags uint64) target {
	return target{dir: int32(dir), path: path, flags: uint32(flags)}
}

func descriptor(fd uint64) target { return target{dir: int32(fd), dirOnly: true} }

// atOrDescriptor is for the calls where a null path means the descriptor itself.
func atOrDescriptor(dir, path, flags uint64) target {
	if path == 0 {
		return descriptor(dir)
	}
	return at(dir, path, flags)
}

// withTarget calls act as withFile does, on the file that a call names.
func (c *call) withTarget(t target, act func(pinned string) error) error {
	if t.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return unix.EINVAL
	}
	if t.dirOnly {
		if t.dir < 0 {
			return unix.EBADF
		}
		return c.withFile(t.dir, "", true, act)
	}
	path, err := c.readPath(t.path)
	if err != nil {
		return err
	}
	if path == "" && t.flags&unix.AT_EMPTY_PATH == 0 {
		return unix.ENOENT
	}
	return c.withFile(t.dir, path, t.flags&unix.AT_SYMLINK_NOFOLLOW == 0, act)
}

// withFile opens a file and, if it is in a writable folder, calls act with a
// path that leads to that very file whatever is renamed meanwhile. Nothing can
// be moved or linked into those folders from outside.
func (c *call) withFile(dir int32, path string, follow bool, act func(pinned string) error) error {
	fd, err := c.open(dir, path, follow)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	pinned := "/proc/self/fd/" + strconv.Itoa(fd)
	place, err := os.Readlink(pinned)
	if err != nil {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Writable, func(folder string) bool { return strings.HasPrefix(place+"/", folder+"/") }) {
		return act(pinned)
	}
	return unix.EPERM
}

// open finds a file as the caller would, without opening its contents.
func (c *call) open(dir int32, path string, follow bool) (int, error) {
	// The C library names open files this way, and "self" is not us.
	for _, prefix := range [...]string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			number, rest, _ := strings.Cut(rest, "/")
			if fd, err := strconv.ParseUint(number, 10, 31); err == nil && (follow || rest != "") {
				dir, path = int32(fd), rest
			}
			break
		}
	}
	// A link in /proc could lead into another mount namespace, where the same
	// path means another file.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	if strings.HasPrefix(path, "/") {
		return unix.Openat2(unix.AT_FDCWD, path, &how)
	}
	start := fmt.Sprintf("/proc/%d/fd/%d", c.thread, dir)
	if dir == unix.AT_FDCWD {
		start = fmt.Sprintf("/proc/%d/cwd", c.thread)
	}
	base, err := unix.Open(start, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	}
	if err != nil || path == "" {
		return base, err
	}
	defer closeFD(base)
	return unix.Openat2(base, path, &how)
}

// closeFD closes a descriptor through which nothing was written.
func closeFD(fd int) { _ = unix.Close(fd) }
