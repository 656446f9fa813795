package refuse

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// execute filters this thread and replaces the process from it. It returns
// only an error.
func execute(what Feature, path string, argv []string) error {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("setting no_new_privs: %w", err)
	}
	code := filter(what)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("loading the filter: %w", errno)
	}
	return fmt.Errorf("starting %s: %w", path, unix.Exec(path, argv, os.Environ()))
}

const (
	load     = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	ifAnyBit = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	answer   = unix.BPF_RET | unix.BPF_K

	// Offsets in struct seccomp_data, on a little-endian machine.
	callNumber    = 0
	firstArgument = 16
)

func filter(what Feature) []unix.SockFilter {
	var code []unix.SockFilter
	deny := func(errno unix.Errno, calls ...uint32) {
		for _, call := range calls {
			code = append(code,
				unix.SockFilter{Code: load, K: callNumber},
				unix.SockFilter{Code: ifEqual, K: call, Jf: 1},
				unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
		}
	}
	if what&UserNS != 0 {
		// A filter cannot read clone3's flags; callers fall back to clone.
		deny(unix.ENOSYS, unix.SYS_CLONE3)
		for _, call := range []uint32{unix.SYS_CLONE, unix.SYS_UNSHARE} {
			code = append(code,
				unix.SockFilter{Code: load, K: callNumber},
				unix.SockFilter{Code: ifEqual, K: call, Jf: 3},
				unix.SockFilter{Code: load, K: firstArgument},
				unix.SockFilter{Code: ifAnyBit, K: unix.CLONE_NEWUSER, Jf: 1},
				unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
		}
	}
	if what&Mount != 0 {
		deny(unix.EACCES, unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_PIVOT_ROOT)
	}
	if what&Landlock != 0 {
		deny(unix.ENOSYS, unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_LANDLOCK_ADD_RULE, unix.SYS_LANDLOCK_RESTRICT_SELF)
	}
	return append(code, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW})
}
