package sandboxtest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// everyByte is text that no line-based or UTF-8 channel carries unchanged.
func everyByte(size int) []byte {
	data := []byte("\r\n")
	for i := 0; len(data) < size; i++ {
		data = append(data, byte(i+i/256))
	}
	return data
}

func (s *suite) streams(t *testing.T) {
	f := s.fixture(t)
	spec := f.spec("sh", "-c", "tee input; printf error >&2; cat input >&2")
	spec.Stdin = everyByte(300_000) // more than a pipe holds
	result := f.succeed(spec)
	if !bytes.Equal(result.Stdout, spec.Stdin) || string(result.Stderr) != "error"+string(spec.Stdin) {
		t.Errorf("%d bytes came back changed: %d on stdout, %d on stderr", len(spec.Stdin), len(result.Stdout), len(result.Stderr))
	}
	if result.Duration <= 0 {
		t.Errorf("Duration = %v", result.Duration)
	}
	spec.Argv = []string{"true"} // input that nobody reads is no fault
	f.succeed(spec)
	if result := f.succeed(f.spec("cat")); len(result.Stdout)+len(result.Stderr) != 0 || result.Interpreter != "" {
		t.Errorf("cat with no input gave %+v", result)
	}
}

func (s *suite) exit(t *testing.T) {
	f := s.fixture(t)
	for script, want := range map[string]int{
		"exit 7":        7,
		"exit 125":      125, // a command's own, though tools use these for their failures
		"exit 127":      127,
		"exit 255":      255,
		"kill -TERM $$": 128 + 15,
		"kill -KILL $$": 128 + 9,
	} {
		if result := f.run(f.spec("sh", "-c", script)); result.ExitCode != want || result.Exceeded != "" {
			t.Errorf("%s: exit %d, exceeded %q; want exit %d", script, result.ExitCode, result.Exceeded, want)
		}
	}
}

// A view is what look.py prints.
type view struct {
	Args, Readable       []string
	Env                  map[string]string
	Dir, Prefix, Version string
	Descriptors          []int
}

func (s *suite) environment(t *testing.T) {
	f := s.fixture(t)
	control := f.unconfined(t.Context(), "look.py")
	control.ExtraFiles = []*os.File{os.Stdin}
	out, err := control.Output()
	must(t, err)
	if seen := fromJSON[view](t, out); seen.Env["RELEASE_TOKEN"] != f.secret || len(seen.Descriptors) == 0 {
		t.Fatalf("the probe misses a variable or a descriptor with no sandbox: %+v", seen)
	}

	args := []string{"", "two words", `'"$HOME;*\`, "line\nbreak", "é"}
	result := f.succeed(f.probe("look.py", args...))
	seen := fromJSON[view](t, result.Stdout)
	if !slices.Equal(seen.Args, args) || seen.Dir != f.inside.Work || len(seen.Descriptors) != 0 {
		t.Errorf("arguments %q in %s, with descriptors %v; want %q in %s, with none", seen.Args, seen.Dir, seen.Descriptors, args, f.inside.Work)
	}
	if want := "Python " + seen.Version; result.Interpreter != want {
		t.Errorf("Interpreter = %q, want %q", result.Interpreter, want)
	}
	f.cleanEnvironment(seen.Env)

	spec := f.probe("look.py")
	spec.Dir = f.inside.Volumes["data"]
	spec.Env = map[string]string{"ADDED": "a=b '$c'\nd", "EMPTY": "", "HOME": f.inside.Out}
	seen = fromJSON[view](t, f.succeed(spec).Stdout)
	for key, want := range spec.Env {
		if got, ok := seen.Env[key]; !ok || got != want {
			t.Errorf("%s = %q (set: %v), want %q", key, got, ok, want)
		}
	}
	if seen.Dir != spec.Dir {
		t.Errorf("the working directory is %s, want %s", seen.Dir, spec.Dir)
	}
}

func (f *fixture) cleanEnvironment(env map[string]string) {
	t := f.t
	if env["HOME"] != f.inside.Work+"/"+sandbox.HomeDir || env["TMPDIR"] != f.inside.Work+"/"+sandbox.TempDir ||
		!strings.HasSuffix(env["PATH"], "/usr/local/bin:/usr/bin:/bin") {
		t.Errorf("HOME = %s, TMPDIR = %s, PATH = %s", env["HOME"], env["TMPDIR"], env["PATH"])
	}
	// A back end, an image or Python may set these to the same value by chance.
	common := []string{"PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "SHLVL", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "GIT_CONFIG_NOSYSTEM"}
	for _, entry := range append(os.Environ(), f.environ...) {
		key, value, _ := strings.Cut(entry, "=")
		if got, ok := env[key]; ok && got == value && !slices.Contains(common, key) {
			t.Errorf("the user's %s reached the command", key)
		}
	}
}

func (s *suite) folders(t *testing.T) {
	f := s.fixture(t)
	data := string(everyByte(1000))
	f.write("volume/a file", data, 0o600)
	f.write("work/given", data, 0o600)
	f.succeed(f.spec("sh", "-ec", `mkdir "$2/sub"; cat "$1/a file" >"$2/sub/kept"; cat given >left`, "sh", f.inside.Volumes["data"], f.inside.Out))
	for _, name := range []string{"out/sub/kept", "work/left"} {
		if got, err := os.ReadFile(f.path(name)); string(got) != data {
			t.Errorf("%s did not reach the host unchanged: %d bytes, %v", name, len(got), err)
		}
	}

	// Out and volumes are optional, and Read can name one file.
	f.write("granted/one", "one", 0o644)
	f.write("granted/other", "other", 0o644)
	spec := f.spec("sh", "-c", `cat "$@"; true`, "sh", f.path("granted/one"), f.path("granted/other"), f.inside.Out+"/sub/kept")
	spec.Host, spec.Read = sandbox.Dirs{Work: f.host.Work}, []string{f.path("granted/one")}
	if s.remote() && f.refuses(spec) {
		return
	}
	if got := f.succeed(spec).Stdout; string(got) != "one" {
		t.Errorf("read %.40q, want only the granted file", got)
	}
}

func (s *suite) refusals(t *testing.T) {
	f := s.fixture(t)
	if f.backend.Name() == "" {
		t.Error("the back end has no name")
	}
	valid := f.spec("sh", "-c", "echo ran")
	for name, invalidate := range map[string]func(*sandbox.Spec){
		"no command":        func(s *sandbox.Spec) { s.Argv = nil },
		"no time limit":     func(s *sandbox.Spec) { s.Limits.Time = 0 },
		"no output limit":   func(s *sandbox.Spec) { s.Limits.Output = 0 },
		"no memory limit":   func(s *sandbox.Spec) { s.Limits.Memory = 0 },
		"no process limit":  func(s *sandbox.Spec) { s.Limits.Processes = 0 },
		"a negative disk":   func(s *sandbox.Spec) { s.Limits.Disk = -1 },
		"a missing volume":  func(s *sandbox.Spec) { s.Host.Volumes = map[string]string{"gone": f.path("gone")} },
		"a missing program": func(s *sandbox.Spec) { s.Argv = []string{"sandboxtest-no-such-program"} },
	} {
		spec := valid
		invalidate(&spec)
		result, err := f.backend.Run(t.Context(), spec)
		if err == nil || len(result.Stdout) != 0 {
			t.Errorf("%s: exit %d, stdout %q, error %v; want only an error", name, result.ExitCode, result.Stdout, err)
		}
		f.requireCleanup(result)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := f.backend.Run(ctx, valid)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context, the error is %v", err)
	}
	f.requireCleanup(result)
	f.succeed(valid)
}
