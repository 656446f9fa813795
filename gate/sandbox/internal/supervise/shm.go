//go:build linux && (amd64 || arm64)

package supervise

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The C library keeps semaphores and shared memory in /dev/shm, which Python's
// multiprocessing needs. The host's holds other programs' memory, so the calls
// that name it are served from a folder in the command's scratch instead. Calls
// on other paths go on to Landlock.

// sharedName returns NAME if the path at address is /dev/shm/NAME.
func (c *call) sharedName(address uint64) (string, bool) {
	path, err := c.readPath(address)
	name, ok := strings.CutPrefix(path, "/dev/shm/")
	return name, err == nil && ok && name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// withSharedFolder calls act with the folder that stands in for /dev/shm.
func (c *call) withSharedFolder(act func(dir int) error) error {
	return c.withFile(unix.AT_FDCWD, c.Temp, true, func(temp string) error {
		folder := temp + "/.shm"
		if err := unix.Mkdir(folder, 0o700); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
		dir, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer closeFD(dir)
		return act(dir)
	})
}

func (c *call) openShared(path, flags, mode uint64) error {
	name, ok := c.sharedName(path)
	if !ok {
		return errProceed
	}
	return c.withSharedFolder(func(dir int) error {
		asked := int(flags) & (unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC)
		fd, err := unix.Openat(dir, name, asked|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(mode)&0o777)
		if err != nil {
			return err
		}
		defer closeFD(fd)
		add := struct {
			id                            uint64
			flags, source, number, opened uint32
		}{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), opened: uint32(flags) & unix.O_CLOEXEC}
		if err := c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add)); err != nil {
			return err
		}
		return errAnswered
	})
}

func (c *call) linkShared(oldPath, newPath uint64) error {
	oldName, oldOK := c.sharedName(oldPath)
	newName, newOK := c.sharedName(newPath)
	if !oldOK || !newOK {
		return errProceed
	}
	return c.withSharedFolder(func(dir int) error { return unix.Linkat(dir, oldName, dir, newName, 0) })
}

func (c *call) unlinkShared(path uint64) error {
	name, ok := c.sharedName(path)
	if !ok {
		return errProceed
	}
	return c.withSharedFolder(func(dir int) error { return unix.Unlinkat(dir, name, 0) })
}
