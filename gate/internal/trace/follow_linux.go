//go:build amd64 || arm64

package trace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxEvents bounds the memory that a trace takes.
const maxEvents = 500_000

// Supported says why this system cannot trace a command, or returns nil.
func Supported() error { return nil }

// A tracer follows a command's threads with ptrace.
type tracer struct {
	tasks     map[int]*task
	processes []*Process
	events    int
	// folders holds the name by which a folder was opened, if that is not its real one.
	folders map[string]string
	ending  bool
	err     error
}

// A task is one thread.
type task struct {
	id int
	// process is nil until the thread's parent has reported it.
	process *Process
	started bool
	// pending is what the call under way reaches, if it succeeds.
	pending []request
	// ownAddress points to one of its own sockets' address, if the call succeeds.
	ownAddress uint64
}

// follow starts cmd, and returns when it and all that it started are gone.
func follow(cmd *exec.Cmd) (processes []*Process, code int, err error) {
	// The kernel takes the starting thread for the tracer.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setsid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return nil, 0, fmt.Errorf("%w; this machine refuses ptrace, so use one that allows it", err)
	} else if err != nil {
		return nil, 0, err
	}
	defer cmd.Wait() //nolint:errcheck // the loop takes the status, and this only drains the output

	root := cmd.Process.Pid
	t := &tracer{tasks: map[int]*task{}, folders: map[string]string{}}
	for {
		var status unix.WaitStatus
		id, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.ECHILD):
			return t.processes, code, t.err
		case err != nil:
			t.end(err)
			return nil, 0, err
		case !status.Stopped():
			delete(t.tasks, id)
			if id == root {
				if code = status.ExitStatus(); status.Signaled() {
					code = 128 + int(status.Signal())
				}
				t.end(nil)
			}
		case t.ending:
			_ = unix.Kill(id, unix.SIGKILL) // it may be dying already
			resume(id, 0)
		case len(t.processes) == 0:
			t.begin(id, cmd)
		default:
			t.stopped(t.task(id), status)
		}
	}
}

// end kills every thread. Their ids stay theirs until the loop has reaped them.
func (t *tracer) end(err error) {
	t.ending, t.err = true, cmp.Or(t.err, err)
	for id, k := range t.tasks {
		if k.started {
			_ = unix.Kill(id, unix.SIGKILL) // it may be dying already
		}
	}
}

func (t *tracer) task(id int) *task {
	if t.tasks[id] == nil {
		t.tasks[id] = &task{id: id}
	}
	return t.tasks[id]
}

// resume fails only for a thread that was killed meanwhile.
func resume(id int, signal syscall.Signal) { _ = unix.PtraceSyscall(id, int(signal)) }

// begin takes the command's first stop, just after it was executed.
func (t *tracer) begin(id int, cmd *exec.Cmd) {
	k := t.task(id)
	k.started, k.pending = true, []request{{kind: Execute, name: absolute(cmd.Dir, cmd.Path)}}
	t.executed(k)
	err := unix.PtraceSetOptions(id, unix.PTRACE_O_EXITKILL|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACEEXEC|
		unix.PTRACE_O_TRACEFORK|unix.PTRACE_O_TRACEVFORK|unix.PTRACE_O_TRACECLONE)
	if err != nil {
		t.end(fmt.Errorf("ptrace: %w", err))
	}
	resume(id, 0)
}

func (t *tracer) stopped(k *task, status unix.WaitStatus) {
	var signal syscall.Signal
	switch cause := status.TrapCause(); {
	case !k.started:
		if k.started = true; k.process == nil {
			return // it waits until its parent says whose it is
		}
	case status.StopSignal() == unix.SIGTRAP|0x80:
		t.called(k)
	case cause == unix.PTRACE_EVENT_EXEC:
		// A thread that executes takes over the id of the first.
		if id, err := unix.PtraceGetEventMsg(k.id); err == nil && int(id) != k.id {
			k.pending = t.task(int(id)).pending
			delete(t.tasks, int(id))
		}
		t.executed(k)
	case cause > 0:
		if id, err := unix.PtraceGetEventMsg(k.id); err == nil {
			child := t.task(int(id))
			if child.process = k.process; child.started {
				resume(child.id, 0)
			}
		}
	default:
		signal = status.StopSignal()
	}
	resume(k.id, signal)
}

// executed gives a thread that has become another program a Process of its own.
func (t *tracer) executed(k *task) {
	line, _ := os.ReadFile(k.proc("cmdline")) // empty if it was killed meanwhile
	k.process = &Process{
		Parent: k.process, Dir: k.link("cwd"), events: map[event]bool{},
		Argv: strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"),
	}
	t.processes = append(t.processes, k.process)
	// For a script, the kernel opens the interpreter itself.
	k.pending = append(k.pending, request{kind: Execute, name: k.link("exe")})
	t.succeeded(k)
}

// succeeded records the paths of the call that has just ended.
func (t *tracer) succeeded(k *task) {
	for _, r := range k.pending {
		if r.name == "" {
			continue
		}
		e := event{Access: Access{r.kind, r.name}, target: r.target()}
		if info, err := os.Stat(e.target); err == nil && info.IsDir() && e.Kind == Read {
			e.Kind, t.folders[e.target] = Stat, e.Name // opening a folder is not yet listing it
		}
		t.record(k, e)
	}
	k.pending = nil
}

// notFound records the paths that the call which has just ended did not find.
func (t *tracer) notFound(k *task) {
	for _, r := range k.pending {
		if r.kind == Read || r.kind == Stat || r.kind == Execute {
			t.record(k, event{Access: Access{r.kind, r.name}, missing: true})
		}
	}
	k.pending = nil
}

func (t *tracer) record(k *task, e event) {
	if k.process.events[e] {
		return
	}
	k.process.events[e] = true
	if t.events++; t.events > maxEvents {
		t.end(fmt.Errorf("it made more than %d different accesses", maxEvents))
	}
}

func (k *task) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", k.id, name) }

// link returns the path behind one of the thread's links in /proc, or nothing.
func (k *task) link(name string) string {
	if path, _ := os.Readlink(k.proc(name)); filepath.IsAbs(path) {
		return path
	}
	return ""
}
