package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// architecture covers the calls that the C library uses for link and unlink here.
func (f *filter) architecture() {
	const workingDir = unix.AT_FDCWD & whole
	f.on(ifArg(0, whole, []uint32{workingDir}, notify(), allow()), unix.SYS_LINKAT, unix.SYS_UNLINKAT)
}
