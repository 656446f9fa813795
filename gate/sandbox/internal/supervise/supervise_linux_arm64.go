package supervise

import "golang.org/x/sys/unix"

func (c *call) decideForArchitecture() error {
	switch c.number {
	case unix.SYS_LINKAT:
		return c.linkShared(c.args[1], c.args[3])
	case unix.SYS_UNLINKAT:
		return c.unlinkShared(c.args[1])
	}
	return unix.ENOSYS
}
