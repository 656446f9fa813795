package docker

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(work, script string) sandbox.Spec {
	return sandbox.Spec{Host: sandbox.Dirs{Work: work}, Argv: []string{"sh", "-c", script}, Limits: sandbox.Limits{
		Time: 45 * time.Second, Output: 1 << 20, Memory: 256 << 20, Processes: 32, Disk: 1 << 20,
	}}
}

func refused(t *testing.T, opts Options, isUnsupported bool, want string) {
	t.Helper()
	b := New(opts)
	result, runErr := b.Run(t.Context(), shell(t.TempDir(), "true"))
	for _, err := range []error{b.Probe(t.Context()), runErr} {
		if err == nil || errors.Is(err, sandbox.ErrUnsupported) != isUnsupported || !strings.Contains(err.Error(), want) || !result.Cleanup.Confirmed {
			t.Errorf("image %q: error %v, %+v; want %q", opts.Image, err, result.Cleanup, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	digest := "sha256:" + strings.Repeat("0", 64)
	noCLI := []string{"PATH=" + t.TempDir(), "DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "none")}
	refused(t, Options{Environ: noCLI}, true, "needs an image")
	refused(t, Options{Environ: noCLI, Image: digest}, true, "not in PATH")
	refused(t, Options{Environ: noCLI, Image: "python:3.13@" + digest, CPU: -1}, false, "CPU")
	for _, image := range []string{"python:3.13", "@" + digest, "-v@" + digest, "a b@" + digest, digest[:20], digest + "0", "a@b@" + digest} {
		refused(t, Options{Environ: noCLI, Image: image}, false, "not pinned")
	}
	environ, _ := need.Docker(t)
	refused(t, Options{Environ: environ, Image: digest}, true, "is not available")
	refused(t, Options{Environ: append(environ, noCLI[1]), Image: digest}, true, "no Docker engine")
}

func TestChooseUser(t *testing.T) {
	rootless := []string{"name=seccomp,profile=builtin", "name=rootless"}
	for name, c := range map[string]struct {
		engine engine
		goos   string
		uid    int
		want   user
	}{
		"a user":             {engine{}, "linux", 1000, user{uid: 1000, gid: 20}},
		"root":               {engine{}, "linux", 0, user{nobody, nobody, true}},
		"rootless":           {engine{SecurityOptions: rootless}, "linux", 1000, user{}},
		"Desktop for Linux":  {engine{KernelVersion: "6.10.14-linuxkit"}, "linux", 1000, user{}},
		"Desktop for macOS":  {engine{KernelVersion: "6.10.14-linuxkit"}, "darwin", 501, user{uid: 501, gid: 20}},
		"Windows":            {engine{}, "windows", -1, user{uid: nobody, gid: nobody}},
		"the init user's id": {engine{}, "linux", nobody - 1, user{uid: nobody - 1, gid: 20}},
	} {
		if got := chooseUser(&c.engine, c.goos, c.uid, 20); got != c.want || got.initUser().uid == got.uid {
			t.Errorf("%s: %v, with the init user %v; want %v", name, got, got.initUser(), c.want)
		}
	}
}

func TestContainsMount(t *testing.T) {
	const mountinfo = "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 8:2 / /my\\040data/set rw - ext4 /dev/b rw\n"
	for dir, want := range map[string]bool{"/my data": true, "/my data/set": false, "/my": false} {
		if containsMount(mountinfo, dir) != want {
			t.Errorf("containsMount(%q) is not %v", dir, want)
		}
	}
}

func TestCopyOfAnInputThatHoldsTheCopy(t *testing.T) {
	input := t.TempDir()
	must(t, os.Mkdir(filepath.Join(input, "private"), 0o700))
	must(t, os.WriteFile(filepath.Join(input, "file"), nil, 0o600))
	target := filepath.Join(input, "private", "0")
	must(t, user{}.copyTree(t.Context(), input, target))
	if entries, err := os.ReadDir(target); len(entries) != 1 || entries[0].Name() != "file" {
		t.Errorf("the copy holds %v: %v", entries, err)
	}
}

func TestInterpreter(t *testing.T) {
	for answer, want := range map[string]string{
		"Python 3.14.0rc1\n": "Python 3.14.0rc1", "v22.1.0\n": "Node.js v22.1.0", "Python 3.9.1/home/x": "Python 3.9.1",
		"GNU bash, version 5.2.15(1)-release": "bash 5.2", "very odd": "", "": "",
	} {
		if got := interpreter(answer); got != want {
			t.Errorf("interpreter(%q) = %q, want %q", answer, got, want)
		}
	}
}

func TestCgroupV2(t *testing.T) {
	c := &container{spec: shell("", ""), cpu: 0.5}
	g := parseCgroup([]byte("memory.max 268435456\nmemory.swap.max 0\nmemory.events oom_kill 1\npids.max 48\ncpu.max 50000 100000\n"))
	if kept := c.enforced(g); kept["memory"] != "cgroup, with no swap" || kept["processes"] == "" || kept["cpu"] == "" || g.exceeded() != sandbox.LimitMemory {
		t.Errorf("limited: %v, exceeded %q", kept, g.exceeded())
	}
	g = parseCgroup([]byte("memory.max max\nmemory.swap.max 0\npids.max 9000\npids.events max 0\ncpu.max max 100000\n"))
	if kept := c.enforced(g); kept["memory"]+kept["processes"]+kept["cpu"] != "" || g.exceeded() != "" {
		t.Errorf("unlimited: %v, exceeded %q", kept, g.exceeded())
	}
}

func FuzzCgroup(f *testing.F) {
	f.Add("cpu/cpu.cfs_quota_us -1\npids.events max 3\n")
	f.Fuzz(func(t *testing.T, report string) {
		for key, n := range parseCgroup([]byte(report)) {
			if key == "" || n < 0 {
				t.Errorf("%q is %d", key, n)
			}
		}
	})
}

// However a stream is split, a frame finds what a search of the whole finds.
func FuzzFrame(f *testing.F) {
	for size := range uint8(5) {
		f.Add("<<a>body</</a</a>007.late", size)
		f.Add("<a>cut</", size)
		f.Add("<a></a>00", size)
	}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		var body bytes.Buffer
		frame := newFrame("<a>", "</a>", &body)
		for rest := []byte(stream); len(rest) > 0; {
			n, err := frame.Write(rest[:min(int(size)+1, len(rest))])
			must(t, err)
			rest = rest[n:]
		}
		frame.flush()
		_, rest, _ := strings.Cut(stream, "<a>")
		want, after, _ := strings.Cut(rest, "</a>")
		if body.String() != want || isClosed(frame.done) != (len(after) > 3) {
			t.Errorf("body %q, done %v; want %q, then %q", &body, isClosed(frame.done), want, after)
		}
	})
}
