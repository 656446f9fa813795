package trace

import "golang.org/x/sys/unix"

// enterLegacy handles the calls that newer architectures lack.
func (c call) enterLegacy(number int64) {
	switch number {
	case unix.SYS_OPEN:
		c.open(noFolder, 0, c.args[1])
	case unix.SYS_STAT, unix.SYS_ACCESS:
		c.path(Stat, noFolder, 0, false)
	case unix.SYS_LSTAT, unix.SYS_READLINK:
		c.path(Stat, noFolder, 0, true)
	case unix.SYS_GETDENTS:
		c.list()
	case unix.SYS_CREAT, unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_UTIME, unix.SYS_UTIMES:
		c.path(Write, noFolder, 0, false)
	case unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_MKNOD, unix.SYS_LCHOWN:
		c.path(Write, noFolder, 0, true)
	case unix.SYS_RENAME, unix.SYS_LINK:
		c.path(Write, noFolder, 0, true)
		c.path(Write, noFolder, 1, true)
	case unix.SYS_SYMLINK:
		c.path(Write, noFolder, 1, true)
	}
}
