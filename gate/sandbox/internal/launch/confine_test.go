//go:build linux && (amd64 || arm64)

package launch_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

func TestFirstProcessIsOutOfReach(t *testing.T) {
	const script = `for signal in TERM QUIT SEGV STOP KILL; do kill -$signal $PPID; done
		readlink /proc/$PPID/fd/3
		touch file && echo served`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		expect(t, name, spec, "served\n", "sh", "-c", script)
	})
}

func TestNoNestedNamespace(t *testing.T) {
	const script = `
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
print(libc.unshare(0x10000000), ctypes.get_errno())`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		expect(t, name, spec, "-1 1\n", "python3", "-c", script)
	})
}

func TestNoForeignCalls(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the probe is amd64 code")
	}
	// This is getpid by the 32-bit entry. A kernel without that entry gives SIGSEGV.
	const script = `
import ctypes, mmap
code = mmap.mmap(-1, 4096, prot=7)
code.write(bytes.fromhex("b814000000 cd80 c3"))
print("ready", flush=True)
print(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))())`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		if got := run(t, name, spec, "python3", "-c", script); got.ExitCode <= 128 || string(got.Stdout) != "ready\n" {
			t.Errorf("exit %d, stdout %q, want a fatal signal\n%s", got.ExitCode, got.Stdout, got.Stderr)
		}
	})
}

// A supervisor that checked a path and then let the call go on would lose this race.
func TestSwappedLink(t *testing.T) {
	const script = `
import os, sys
open("own", "w").close()
os.symlink("own", "link")
if os.fork() == 0:
    while True:
        for target in sys.argv[1], "own":
            os.symlink(target, "next")
            os.rename("next", "link")
outcomes = {True: 0, False: 0}
while min(outcomes.values()) < 300:
    try:
        os.chmod("link", 0o600)
        outcomes[True] += 1
    except OSError:
        outcomes[False] += 1`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		expect(t, name, spec, "", "python3", "-c", script, put(t, name, spec, "file", "", 0o444))
		info, err := os.Stat(filepath.Join(spec.Host.Volumes["data"], "file"))
		must(t, err)
		if info.Mode()&0o200 != 0 {
			t.Errorf("the volume's file has mode %v", info.Mode())
		}
	})
}

func TestProcessThatKeepsMoving(t *testing.T) {
	const script = `
import os, time
end = time.time() + 30
if os.fork():
    time.sleep(0.1)
    os._exit(0)
while time.time() < end:
    if os.fork():
        os._exit(0)
    os.setsid()
open("survived", "w")`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Limits.Processes = 1 << 16
		expect(t, name, spec, "", "python3", "-c", script)
		if _, err := os.Stat(filepath.Join(spec.Host.Work, "survived")); err == nil {
			t.Error("the process was never caught")
		}
	})
}

func TestWhatTheLimitsCount(t *testing.T) {
	const prelude = "import os, tempfile, threading, time\n"
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Limits.Memory, spec.Limits.Disk, spec.Limits.Processes = 64<<20, 1<<20, 8
		for _, c := range []struct {
			what, script string
			want         sandbox.Limit
		}{
			{"pages shared by forks, and threads", `data = b"x" * (30 << 20); os.fork(); os.fork()
for _ in range(8): threading.Thread(target=time.sleep, args=[0.1]).start()`, ""},
			{"the sum of processes", `os.fork(); os.fork(); data = b"x" * (30 << 20); time.sleep(30)`, sandbox.LimitMemory},
			{"nameless files", `files = [tempfile.TemporaryFile() for _ in range(3)]
for f in files: f.truncate(1 << 19)
time.sleep(30)`, sandbox.LimitDisk},
			{"a last write", `for name in "abc": open(name, "w").truncate(1 << 19)`, sandbox.LimitDisk},
		} {
			if got := run(t, name, spec, "python3", "-c", prelude+c.script); got.Exceeded != c.want || len(got.Stderr) > 0 {
				t.Errorf("%s: exceeded %q, want %q\n%s", c.what, got.Exceeded, c.want, got.Stderr)
			}
		}
	})
}
