//go:build linux && (amd64 || arm64)

package launch_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const multiprocessing = `
import multiprocessing, os, sys
from multiprocessing import shared_memory
if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(abs, [-1, -2]))
    block = shared_memory.SharedMemory(sys.argv[1], create=True, size=1)
    block.buf[0] = 7
    again = shared_memory.SharedMemory(sys.argv[1])
    print(again.buf[0])
    block.unlink()
`

func TestMultiprocessing(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		// The command uses the same name, and must get memory of its own.
		gateEnd, err := os.CreateTemp("/dev/shm", "launch")
		must(t, err)
		defer gateEnd.Close()
		script := put(t, name, spec, "pools.py", multiprocessing, 0o644)
		expect(t, name, spec, strings.Repeat("[1, 2]\n", 3)+"7\n", "python3", script, filepath.Base(gateEnd.Name()))
		if info, err := os.Stat(gateEnd.Name()); err != nil || info.Size() != 0 {
			t.Errorf("the host's shared memory was touched: %v", err)
		}
		must(t, os.Remove(gateEnd.Name()))
	})
}

func TestShellWork(t *testing.T) {
	need.Program(t, "bash")
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	must(t, w.WriteHeader(&tar.Header{Name: "d/", Typeflag: tar.TypeDir, Mode: 0o750, Uid: 4321, Gid: 4321}))
	must(t, w.WriteHeader(&tar.Header{Name: "d/f", Mode: 0o700, Uid: 4321, Gid: 4321}))
	must(t, w.WriteHeader(&tar.Header{Name: "d/l", Typeflag: tar.TypeSymlink, Linkname: "/nowhere", Uid: 4321}))
	must(t, w.Close())
	const script = `set -e
		tar xpf /dev/stdin; cp -a d e; stat -c '%a %Y' e e/f e/l
		cat <(echo substituted)
		timeout 0.05 sleep 30 || echo $?
		(sleep 30 & echo $! >orphan); kill $(cat orphan)
		sleep 30 & renice -n 5 -p $! >/dev/null; kill $!
		yes | head -1`
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Stdin = archive.Bytes()
		expect(t, name, spec, "750 0\n700 0\n777 0\nsubstituted\n124\ny\n", "bash", "-c", script)
	})
}

func TestGitAndOwnFigures(t *testing.T) {
	need.Program(t, "git")
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		expect(t, name, spec, "?? file\nName:\thead\n", "sh", "-ec",
			"git init -q .; touch file; git status -s file; exec head -1 /proc/self/status")
	})
}

func TestNamesAndCertificates(t *testing.T) {
	const script = `
import socket, ssl, sys
socket.create_connection(("localhost", int(sys.argv[1]))).close()
print(ssl.create_default_context().cert_store_stats()["x509_ca"] > 0)`
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Network = true
		expect(t, name, spec, "True\n", "python3", "-c", script, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	})
}

func TestBytesThatAreNotText(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Env = map[string]string{"V": "\xfe"}
		expect(t, name, spec, "\xff\xfe", "sh", "-c", `printf %s "$0$V"`, "\xff")
	})
}

func TestProgramsThatCannotRun(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		for path, want := range map[string]int{
			put(t, name, spec, "plain", "#!/bin/sh\n", 0o644):       126,
			put(t, name, spec, "garbage", "\x00\x01", 0o755):        126,
			put(t, name, spec, "other", "", 0o644) + ".missing.txt": 127,
		} {
			if got := run(t, name, spec, path); got.ExitCode != want || !strings.Contains(string(got.Stderr), path) {
				t.Errorf("%s: exit %d, want %d; stderr %q", path, got.ExitCode, want, got.Stderr)
			}
		}
	})
}

func TestGrantThroughALink(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		put(t, name, spec, "file", "granted", 0o644)
		link := filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(spec.Host.Volumes["data"], link))
		spec.Host.Volumes, spec.Read = nil, []string{link, link + "/file"}
		expect(t, name, spec, "granted", "cat", link+"/file")
	})
}

func TestBadSpecs(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		for want, change := range map[string]func(*sandbox.Spec){
			"no-such-program":     func(s *sandbox.Spec) { s.Argv = []string{"no-such-program"} },
			"working directory":   func(s *sandbox.Spec) { s.Dir = "missing" },
			"narrower path":       func(s *sandbox.Spec) { s.Read = []string{"/"} },
			"no such file":        func(s *sandbox.Spec) { s.Read = []string{s.Host.Work + "/missing"} },
			"must be positive":    func(s *sandbox.Spec) { s.Limits.Disk = 0 },
			"= in its name":       func(s *sandbox.Spec) { s.Env = map[string]string{"A=B": ""} },
			"a volume's name":     func(s *sandbox.Spec) { s.Host.Volumes = map[string]string{"..": s.Host.Work} },
			"cannot be read-only": func(s *sandbox.Spec) { s.Host.Volumes = map[string]string{"v": s.Host.Work} },
		} {
			bad := spec
			bad.Argv = []string{"true"}
			change(&bad)
			result, err := backend(name).Run(t.Context(), bad)
			if err == nil || errors.Is(err, sandbox.ErrUnsupported) || !strings.Contains(err.Error(), want) || !result.Cleanup.Confirmed {
				t.Errorf("error %v, cleanup %+v; want an error with %q", err, result.Cleanup, want)
			}
		}
	})
}

func BenchmarkStart(b *testing.B) {
	for _, name := range []string{"native", "landlock", "bwrap"} {
		b.Run(name, func(b *testing.B) {
			require(b, name)
			spec := newSpec(b)
			for b.Loop() {
				run(b, name, spec, "true")
			}
		})
	}
	b.Run("bare bubblewrap", func(b *testing.B) {
		bwrap := need.Program(b, "bwrap")
		for b.Loop() {
			must(b, exec.Command(bwrap, "--unshare-all", "--ro-bind", "/usr", "/usr", "--ro-bind", "/lib", "/lib",
				"--ro-bind-try", "/lib64", "/lib64", "--proc", "/proc", "--dev", "/dev", "/usr/bin/true").Run())
		}
	})
}

func TestMissingProgram(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		for program, want := range map[string]string{"no-such-program": "no-such-program is not in PATH: install it", "/no/such/program": "/no/such/program"} {
			spec.Argv = []string{program}
			if _, err := backend(name).Run(t.Context(), spec); !errors.Is(err, sandbox.ErrNoProgram) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", program, err)
			}
		}
	})
}
