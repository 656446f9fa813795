//go:build linux && (amd64 || arm64)

package child

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A script is a list of system calls for a new process to make. Go cannot run
// between fork and exec, os/exec has no place for limits or filters there, and
// starting the binary a third time would cost as much as all the rest.
type script struct {
	steps  []step
	pinned runtime.Pinner
}

type step struct {
	what     string
	optional bool
	number   uintptr
	args     [5]uintptr
	save     *int32 // if set, gets the call's value, for a later step
}

type result struct {
	reached bool
	value   uintptr
	errno   syscall.Errno
}

// add appends a call that must succeed, and returns its number.
func (s *script) add(what string, number uintptr, args ...uintptr) int {
	next := step{what: what, number: number}
	copy(next.args[:], args)
	s.steps = append(s.steps, next)
	return len(s.steps) - 1
}

// try appends a call that may fail, and returns its number.
func (s *script) try(number uintptr, args ...uintptr) int {
	n := s.add("preparing the command", number, args...)
	s.steps[n].optional = true
	return n
}

// pin returns an address that stays valid until the script has run.
func pin[T any](s *script, value *T) uintptr {
	s.pinned.Pin(value)
	return uintptr(unsafe.Pointer(value))
}

// run returns once the new process has executed a program or ended. Until then
// the two share their descriptors, so one that a step opens stays ours. The
// caller must be locked to its thread.
func (s *script) run() (int, []result, error) {
	defer s.pinned.Unpin()
	size := len(s.steps) * int(unsafe.Sizeof(result{}))
	shared, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return 0, nil, err
	}
	results := unsafe.Slice((*result)(unsafe.Pointer(&shared[0])), len(s.steps))

	// Go's signal handlers must not run in the new process.
	var all, before unix.Sigset_t
	all.Val[0] = ^uint64(0)
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return 0, nil, err
	}
	pid, errno := fork(s.steps, results)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) // the same call has just worked
	if errno != 0 {
		return 0, nil, errno
	}
	return int(pid), results, nil
}

// fork makes the process and, in it, the calls. There is no Go runtime there:
// this function must not allocate, grow its stack or write a pointer.
//
//go:nosplit
//go:norace
//go:noinline
func fork(steps []step, results []result) (uintptr, syscall.Errno) {
	const flags = unix.CLONE_VFORK | unix.CLONE_FILES | uintptr(unix.SIGCHLD)
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, flags, 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	for i := range steps {
		s, r := &steps[i], &results[i]
		r.value, _, errno = syscall.RawSyscall6(s.number, s.args[0], s.args[1], s.args[2], s.args[3], s.args[4], 0)
		r.errno, r.reached = errno, true
		if s.save != nil {
			*s.save = int32(r.value)
		}
		if errno != 0 && !s.optional {
			break
		}
	}
	code := uintptr(126)
	if errno == unix.ENOENT {
		code = 127
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, code, 0, 0, 0, 0, 0)
	}
}
