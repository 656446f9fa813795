//go:build linux && (amd64 || arm64)

package child

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/sandbox/internal/seccomp"
)

const lastSignal = 64

// start runs the command in a new process that first gives up all its rights.
// A program that cannot be executed ends as it would in a shell. The listener is
// its filter's, or -1.
func (p *Plan) start(ruleset int) (pid, listener int, err error) {
	var s script
	s.resetSignals()
	s.add("starting a session", unix.SYS_SETSID)
	s.add("tying the command to the sandbox", unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL))
	if err := p.limit(&s); err != nil {
		return 0, -1, err
	}
	s.dropCapabilities()
	if ruleset >= 0 {
		s.enforce(uintptr(ruleset))
	}
	filter := s.loadFilter(p.Filter)
	exec, err := p.exec(&s)
	if err != nil {
		return 0, -1, err
	}
	pid, results, err := s.run()
	if err != nil {
		return 0, -1, fmt.Errorf("starting the command: %w", err)
	}

	for i, step := range s.steps[:exec] {
		switch errno := results[i].errno; {
		case !results[i].reached:
			return 0, -1, unsupported(step.what, errors.New("the process was killed"))
		case errno == 0 || step.optional:
		case i == filter && errno == unix.EBUSY && ruleset < 0 && p.Filter.UnixSockets:
			// A process can have one supervisor, and some container runtimes
			// are it. Namespaces can do without, at the price of unix sockets.
			p.Filter.UnixSockets = false
			return p.start(ruleset)
		default:
			return 0, -1, unsupported(step.what, errno)
		}
	}
	if errno := results[exec].errno; errno != 0 {
		fmt.Fprintf(os.Stderr, "sandbox: cannot run %q: %v\n", p.Path, errno)
	}
	if !p.Filter.Supervised() {
		return pid, -1, nil
	}
	return pid, int(results[filter].value), nil
}

// resetSignals removes Go's handlers, and whatever the gate's caller ignored or blocked.
func (s *script) resetSignals() {
	zeros := pin(s, new([4]uint64))
	for sig := uintptr(1); sig <= lastSignal; sig++ {
		s.try(unix.SYS_RT_SIGACTION, sig, zeros, 0, 8)
	}
	s.add("unblocking signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, zeros, 0, 8)
}

func (p *Plan) limit(s *script) error {
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_CORE: 0, unix.RLIMIT_DATA: p.MaxData, unix.RLIMIT_FSIZE: p.MaxFile, unix.RLIMIT_NPROC: p.MaxThreads,
	} {
		var now unix.Rlimit
		if err := unix.Getrlimit(resource, &now); err != nil {
			return err
		}
		limit = min(limit, now.Cur)
		s.add("setting a resource limit", unix.SYS_PRLIMIT64, 0, uintptr(resource), pin(s, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	return nil
}

// dropCapabilities works for root too: with no new privileges, exec cannot give
// back what the process has dropped.
func (s *script) dropCapabilities() {
	s.add("refusing new privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	for capability := range uintptr(64) {
		s.try(unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, capability) // only a privileged process may, or needs to
	}
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	s.add("dropping capabilities", unix.SYS_CAPSET, pin(s, header), pin(s, new([2]unix.CapUserData)))
}

// loadFilter returns the number of its step, whose result is the listener.
func (s *script) loadFilter(policy seccomp.Policy) int {
	var flags uintptr
	if policy.Supervised() {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		// This keeps a signal from restarting a call that the supervisor has
		// begun. A kernel that knows the flag fails with EFAULT on the nil program.
		const killable = unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|killable, 0); errno == unix.EFAULT {
			flags |= killable
		}
	}
	code := seccomp.Program(policy)
	program := &unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	return s.add("loading the seccomp filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, pin(s, program))
}

// exec adds the last step, and returns its number.
func (p *Plan) exec(s *script) (int, error) {
	if p.Path == "" {
		return s.add("", unix.SYS_EXIT_GROUP, 0), nil
	}
	path, pathErr := unix.BytePtrFromString(p.Path)
	argv, argvErr := syscall.SlicePtrFromStrings(p.Argv)
	env, envErr := syscall.SlicePtrFromStrings(p.Env)
	if pathErr != nil || argvErr != nil || envErr != nil {
		return 0, errors.New("the command or its environment holds a NUL byte")
	}
	return s.add("", unix.SYS_EXECVE, pin(s, path), pin(s, unsafe.SliceData(argv)), pin(s, unsafe.SliceData(env))), nil
}
