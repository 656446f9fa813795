package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// architecture covers the older file calls, which only amd64 has.
func (f *filter) architecture() {
	f.on(notify(), unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT,
		unix.SYS_LINK, unix.SYS_UNLINK)
	f.on(sharedMemoryOpen(1), unix.SYS_OPEN)
}
