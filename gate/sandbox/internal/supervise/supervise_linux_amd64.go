package supervise

import "golang.org/x/sys/unix"

func (c *call) decideForArchitecture() error {
	const here = unix.AT_FDCWD & (1<<32 - 1)
	a := c.args
	switch c.number {
	case unix.SYS_CHMOD:
		return c.chmod(at(here, a[0], 0), a[1])
	case unix.SYS_CHOWN:
		return c.chown(at(here, a[0], 0), a[1], a[2])
	case unix.SYS_LCHOWN:
		return c.chown(at(here, a[0], unix.AT_SYMLINK_NOFOLLOW), a[1], a[2])
	case unix.SYS_UTIME:
		return c.setTimes(at(here, a[0], 0), a[1], inSeconds)
	case unix.SYS_UTIMES:
		return c.setTimes(at(here, a[0], 0), a[1], inMicroseconds)
	case unix.SYS_FUTIMESAT:
		return c.setTimes(atOrDescriptor(a[0], a[1], 0), a[2], inMicroseconds)
	case unix.SYS_OPEN:
		return c.openShared(a[0], a[1], a[2])
	case unix.SYS_LINK:
		return c.linkShared(a[0], a[1])
	case unix.SYS_UNLINK:
		return c.unlinkShared(a[0])
	}
	return unix.ENOSYS
}
