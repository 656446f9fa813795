package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// olderMetadata does nothing: arm64 never had the older calls.
func (f *filter) olderMetadata() {}

// sharedMemoryNames covers the calls that the C library uses for link and unlink here.
func (f *filter) sharedMemoryNames() {
	const workingDir = unix.AT_FDCWD & whole
	f.on(ifArg(0, whole, []uint32{workingDir}, notify(), allow()), unix.SYS_LINKAT, unix.SYS_UNLINKAT)
}
