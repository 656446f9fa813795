package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// legacyMetadata covers the older calls, which only amd64 has.
func (f *filter) legacyMetadata() {
	f.on(notify(), unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT)
}

// sharedMemoryNames covers the other calls that the C library makes in /dev/shm here.
func (f *filter) sharedMemoryNames() {
	f.on(notify(), unix.SYS_LINK, unix.SYS_UNLINK)
	f.on(sharedMemoryOpen(1), unix.SYS_OPEN)
}
