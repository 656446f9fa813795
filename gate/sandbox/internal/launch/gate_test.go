//go:build linux && (amd64 || arm64)

package launch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// gateMode makes the test binary play a gate, for tests that kill or restrict one.
const gateMode = "-play-gate"

type role struct {
	Backend string
	Spec    sandbox.Spec
	NoInit  bool
	// The machine answers this call with Action, if that is set.
	Call, Action uint32
}

func playGate(encoded string) int {
	var r role
	if err := json.Unmarshal([]byte(encoded), &r); err != nil {
		panic(err)
	}
	if !r.NoInit {
		sandbox.Init()
	}
	if r.Action != 0 {
		restrict(r.Call, r.Action)
	}
	result, err := backend(r.Backend).Run(context.Background(), r.Spec)
	fmt.Printf("unsupported=%v confirmed=%v error=%v stdout=%s stderr=%s",
		errors.Is(err, sandbox.ErrUnsupported), result.Cleanup.Confirmed, err, result.Stdout, result.Stderr)
	return 0
}

// restrict filters the calling goroutine, and the processes that it starts.
func restrict(call, action uint32) {
	runtime.LockOSThread()
	code := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: 16},
		{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	if call == unix.SYS_CLONE { // only a clone that asks for a user namespace
		code[3].Code, code[3].K = unix.BPF_JMP|unix.BPF_JSET|unix.BPF_K, unix.CLONE_NEWUSER
	}
	var flags uintptr
	if action == unix.SECCOMP_RET_USER_NOTIF {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		panic(err)
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
}

func gate(t *testing.T, r role, argv ...string) *exec.Cmd {
	r.Spec.Argv = argv
	encoded, err := json.Marshal(r)
	must(t, err)
	return exec.CommandContext(t.Context(), "/proc/self/exe", gateMode, string(encoded))
}

func says(t *testing.T, cmd *exec.Cmd, wants ...string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	for _, want := range wants {
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("the gate said %q (%v), want %q", out, err, want)
		}
	}
}

func TestRefusedSetUp(t *testing.T) {
	for _, c := range []struct {
		backend string
		call    uint32
		errno   unix.Errno
		want    string
	}{
		{"native", unix.SYS_CLONE, unix.EPERM, "making a user namespace"},
		{"native", unix.SYS_CLONE, unix.ENOSPC, "max_user_namespaces"},
		{"native", unix.SYS_MOUNT, unix.EACCES, "mounting in a user namespace"},
		{"native", unix.SYS_MOUNT_SETATTR, unix.ENOSYS, "restricting a mount"},
		{"native", unix.SYS_PIVOT_ROOT, unix.EPERM, "changing the root"},
		{"native", unix.SYS_SECCOMP, unix.ENOSYS, "seccomp filter"},
		{"bwrap", unix.SYS_CLONE, unix.EPERM, "right to make user namespaces"},
		{"bwrap", unix.SYS_MOUNT, unix.EACCES, "bubblewrap did not start the sandbox"},
		{"bwrap", unix.SYS_SECCOMP, unix.ENOSYS, "seccomp filter"},
		{"landlock", unix.SYS_LANDLOCK_CREATE_RULESET, unix.ENOSYS, "no Landlock"},
		{"landlock", unix.SYS_LANDLOCK_RESTRICT_SELF, unix.EPERM, "enforcing the Landlock ruleset"},
		{"landlock", unix.SYS_SECCOMP, unix.EINVAL, "seccomp filter"},
	} {
		t.Run(c.backend+"/"+c.want, func(t *testing.T) {
			require(t, c.backend)
			r := role{Backend: c.backend, Spec: newSpec(t), Call: c.call, Action: unix.SECCOMP_RET_ERRNO | uint32(c.errno)}
			says(t, gate(t, r, "touch", "started"), "unsupported=true confirmed=true", c.want)
			if _, err := os.Stat(filepath.Join(r.Spec.Host.Work, "started")); err == nil {
				t.Error("the command ran")
			}
		})
	}
}

// Where connects cannot be supervised, a command still runs, without unix sockets.
func TestRestrictedSupervisor(t *testing.T) {
	for _, r := range []role{
		{Backend: "native", Call: unix.SYS_ACCT, Action: unix.SECCOMP_RET_USER_NOTIF},
		{Backend: "landlock", Call: unix.SYS_PIDFD_GETFD, Action: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	} {
		t.Run(r.Backend, func(t *testing.T) {
			require(t, r.Backend)
			r.Spec = newSpec(t)
			says(t, gate(t, r, "python3", "-c", `import os, socket; os.utime("."); print("ran"); socket.socket(socket.AF_UNIX)`),
				"error=<nil> stdout=ran", "PermissionError")
		})
	}
}

func TestInitIsRequired(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		says(t, gate(t, role{Backend: name, Spec: spec, NoInit: true}, "true"), "unsupported=false", "must call sandbox.Init")
	})
}

func TestNoInheritedDescriptor(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		file, err := os.Create(filepath.Join(t.TempDir(), "log"))
		must(t, err)
		defer file.Close()
		cmd := gate(t, role{Backend: name, Spec: spec}, "python3", "-c",
			`import os; print([fd for fd in range(200) if os.path.exists(f"/dev/fd/{fd}")])`)
		cmd.ExtraFiles = []*os.File{file, file, file}
		says(t, cmd, "stdout=[0, 1, 2]\n")
	})
}

func TestNothingOutlivesAKilledGate(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		// Every process of the command holds the pipe, so it ends when the last does.
		fifo := filepath.Join(spec.Host.Work, "alive")
		must(t, unix.Mkfifo(fifo, 0o600))
		cmd := gate(t, role{Backend: name, Spec: spec}, "sh", "-c", `exec 3>alive; (setsid sh -c 'echo >&3; sleep 50' &); sleep 50`)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		holder, err := os.OpenFile(fifo, os.O_RDWR, 0)
		must(t, err)
		defer holder.Close()
		alive, err := os.Open(fifo)
		must(t, err)
		defer alive.Close()
		must(t, alive.SetReadDeadline(time.Now().Add(40*time.Second)))
		must(t, cmd.Start())
		_, err = alive.Read(make([]byte, 1))
		must(t, err)
		holder.Close()

		must(t, unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
		_ = cmd.Wait() // it was killed
		if _, err := alive.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("a process is still there: %v", err)
		}
	})
}
