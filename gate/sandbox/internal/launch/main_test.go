//go:build linux && (amd64 || arm64)

package launch_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/bwrap"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == gateMode {
		os.Exit(playGate(os.Args[2]))
	}
	sandbox.Init()
	os.Exit(m.Run())
}

func backend(name string) sandbox.Backend {
	environ := []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	switch name {
	case "native":
		return native.New(native.Options{Environ: environ})
	case "bwrap":
		return bwrap.New(bwrap.Options{Environ: environ})
	case "landlock-4":
		return landlock.New(landlock.Options{Environ: environ, MaxABI: 4})
	}
	return landlock.New(landlock.Options{Environ: environ})
}

// each runs a test with every back end, and a spec that lacks only a command.
func each(t *testing.T, test func(t *testing.T, name string, spec sandbox.Spec)) {
	for _, name := range []string{"native", "bwrap", "landlock-4", "landlock"} {
		t.Run(name, func(t *testing.T) {
			require(t, name)
			test(t, name, newSpec(t))
		})
	}
}

func require(t testing.TB, name string) {
	if err := backend(name).Probe(t.Context()); err != nil {
		need.Missing(t, "%s does not work here: %v", name, err)
	}
}

func newSpec(t testing.TB) sandbox.Spec {
	root, err := os.MkdirTemp("", "launch") //nolint:usetesting // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { must(t, sandbox.RemoveAll(root)) })
	host := sandbox.Dirs{Work: filepath.Join(root, "work"), Volumes: map[string]string{"data": filepath.Join(root, "data")}}
	must(t, os.Mkdir(host.Work, 0o755))
	must(t, os.Mkdir(host.Volumes["data"], 0o755))
	return sandbox.Spec{Host: host, Limits: sandbox.Limits{
		Time: time.Minute, Output: 1 << 20, Memory: 512 << 20, Processes: 256, Disk: 256 << 20,
	}}
}

func run(t testing.TB, name string, spec sandbox.Spec, argv ...string) sandbox.Result {
	t.Helper()
	spec.Argv = argv
	result, err := backend(name).Run(t.Context(), spec)
	must(t, err)
	if !result.Cleanup.Confirmed {
		t.Errorf("cleanup: %s", result.Cleanup.Problem)
	}
	return result
}

// expect runs a command that must succeed and print want.
func expect(t *testing.T, name string, spec sandbox.Spec, want string, argv ...string) {
	t.Helper()
	got := run(t, name, spec, argv...)
	if got.ExitCode != 0 || got.Exceeded != "" || string(got.Stdout) != want {
		t.Errorf("exit %d, exceeded %q, stdout %q, want %q\n%s", got.ExitCode, got.Exceeded, got.Stdout, want, got.Stderr)
	}
}

// put writes a file in the volume, and returns its path inside.
func put(t *testing.T, name string, spec sandbox.Spec, file, text string, mode os.FileMode) string {
	must(t, os.WriteFile(filepath.Join(spec.Host.Volumes["data"], file), []byte(text), mode))
	return backend(name).Inside(spec.Host).Volumes["data"] + "/" + file
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
