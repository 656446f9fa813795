package sandboxtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

//go:embed probes/*.py
var probes embed.FS

const mib = 1 << 20

// A fixture is one user's folders, and a back end made for that user.
type fixture struct {
	t            *testing.T
	suite        *suite
	backend      sandbox.Backend
	environ      []string
	root         string
	secret       string
	host, inside sandbox.Dirs
}

// hostPython prefers the system's Python, which starts fastest.
func hostPython(t *testing.T) string {
	if path, err := exec.LookPath("/usr/bin/python3"); err == nil {
		return path
	}
	return need.Program(t, "python3")
}

// tempDir is t.TempDir with a path short enough for a socket, and no links.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "sandboxtest") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	resolved, err := filepath.EvalSymlinks(dir)
	must(t, err)
	return resolved
}

func (s *suite) fixture(t *testing.T) *fixture {
	f := &fixture{t: t, suite: s, root: tempDir(t), secret: rand.Text()}
	for _, name := range []string{"work", "out", "volume", "home", "workspace", "granted"} {
		must(t, os.Mkdir(f.path(name), 0o755))
	}
	must(t, os.CopyFS(f.root, probes))
	f.host = sandbox.Dirs{
		Work:    f.path("work"),
		Out:     f.path("out"),
		Volumes: map[string]string{"probes": f.path("probes"), "data": f.path("volume")},
	}
	f.setPath(filepath.Dir(s.python) + ":" + os.Getenv("PATH"))
	return f
}

// setPath makes the back end anew, for a user with this PATH.
func (f *fixture) setPath(path string) {
	f.environ = []string{
		"PATH=" + path,
		"HOME=" + f.path("home"),
		"GITHUB_WORKSPACE=" + f.path("workspace"),
		"RELEASE_TOKEN=" + f.secret,
	}
	f.backend = f.suite.New(f.environ)
	f.inside = f.backend.Inside(f.host)
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string, mode os.FileMode) {
	f.t.Helper()
	must(f.t, os.WriteFile(f.path(name), []byte(text), mode))
	must(f.t, os.Chmod(f.path(name), mode))
}

// spec is a command with limits that no probe comes near.
func (f *fixture) spec(argv ...string) sandbox.Spec {
	return sandbox.Spec{Host: f.host, Argv: argv, Limits: sandbox.Limits{
		Time: 45 * time.Second, Output: mib, Memory: 512 * mib, Processes: 256, Disk: 256 * mib,
	}}
}

func (f *fixture) probe(name string, args ...string) sandbox.Spec {
	return f.spec(append([]string{"python3", f.inside.Volumes["probes"] + "/" + name}, args...)...)
}

// run runs a command that the back end must be able to start and clean up.
func (f *fixture) run(spec sandbox.Spec) sandbox.Result {
	f.t.Helper()
	result, err := f.backend.Run(f.t.Context(), spec)
	must(f.t, err)
	f.requireCleanup(result)
	for _, promise := range []string{"filesystem", "network", "signals", "time", "output"} {
		if result.Enforced[promise] == "" && (promise != "network" || !spec.Network) {
			f.t.Errorf("Enforced lacks %q: %v", promise, result.Enforced)
		}
	}
	if record := toJSON(f.t, result.Enforced) + result.Interpreter; strings.Contains(record, f.root) {
		f.t.Errorf("a host path would reach the evidence: %s", record)
	}
	return result
}

func (f *fixture) requireCleanup(result sandbox.Result) {
	f.t.Helper()
	if result.Cleanup != (sandbox.Cleanup{Confirmed: true}) {
		f.t.Errorf("Cleanup = %+v, want it confirmed", result.Cleanup)
	}
}

// succeed runs a command that must exit 0.
func (f *fixture) succeed(spec sandbox.Spec) sandbox.Result {
	f.t.Helper()
	result := f.run(spec)
	if result.ExitCode != 0 || result.Exceeded != "" {
		f.t.Fatalf("exit %d, exceeded %q\nstdout: %.2000s\nstderr: %.2000s", result.ExitCode, result.Exceeded, result.Stdout, result.Stderr)
	}
	return result
}

// refuses reports whether the back end rejects a spec.
func (f *fixture) refuses(spec sandbox.Spec) bool {
	spec.Argv = []string{"true"}
	result, err := f.backend.Run(f.t.Context(), spec)
	f.requireCleanup(result)
	return err != nil
}

// unconfined prepares a probe to run on the host, with no sandbox.
func (f *fixture) unconfined(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, f.suite.python, append([]string{"-B", f.path("probes/" + name)}, args...)...)
	cmd.Dir, cmd.Stderr = f.host.Work, f.t.Output()
	cmd.Env = append([]string{"TMPDIR=" + f.host.Work}, f.environ...)
	return cmd
}

// control runs a probe on the host, and returns its output.
func (f *fixture) control(stdin []byte, name string, args ...string) []byte {
	f.t.Helper()
	cmd := f.unconfined(f.t.Context(), name, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.Output()
	must(f.t, err)
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toJSON(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func fromJSON[T any](t *testing.T, data []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("a probe printed %.2000q: %v", data, err)
	}
	return value
}
