package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// legacyMetadata does nothing: arm64 never had the older calls.
func (f *filter) legacyMetadata() {}

// sharedMemoryNames covers the calls that the C library uses for link and unlink here.
func (f *filter) sharedMemoryNames() {
	const workingDir = unix.AT_FDCWD & allBits
	f.on(ifArg(0, allBits, []uint32{workingDir}, notify(), allow()), unix.SYS_LINKAT, unix.SYS_UNLINKAT)
}
