package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/refuse"
)

// binary is the real skillgate, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	sandbox.Init()
	refuse.Init()
	defaultIndex = "" // no test may reach it
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "skillgate-binary-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover must not fail the tests

	binary = filepath.Join(dir, "skillgate")
	build := exec.Command("go", "build", "-ldflags=-w -X main.defaultIndex=", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		fmt.Fprintf(os.Stderr, "building skillgate: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// A user runs the binary in a folder of their own, outside Actions.
type user struct {
	t        *testing.T
	dir, tmp string
	env      []string
}

// newUser also checks that the binary leaves no temporary file.
func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, dir: t.TempDir(), tmp: t.TempDir()}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "TMPDIR=" + u.tmp}
	t.Cleanup(func() {
		if left, _ := os.ReadDir(u.tmp); len(left) > 0 {
			t.Errorf("skillgate left %s in the temporary folder", left[0].Name())
		}
	})
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.dir, filepath.FromSlash(name)) }

func (u *user) write(name, content string) {
	u.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(u.path(name)), 0o777), os.WriteFile(u.path(name), []byte(content), 0o666)); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.path(name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	cmd.Stdout = new(bytes.Buffer)
	cmd.Stderr = cmd.Stdout
	return cmd
}

// run runs skillgate, which must exit with code, and returns all it printed.
func (u *user) run(code int, args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	return u.ended(cmd, cmd.Run(), code)
}

func (u *user) ended(cmd *exec.Cmd, err error, code int) string {
	u.t.Helper()
	out := fmt.Sprint(cmd.Stdout)
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("%s: %v; want exit %d\n%s", strings.Join(cmd.Args, " "), err, code, out)
	}
	return out
}

func (u *user) record() *evidence.Predicate {
	u.t.Helper()
	data := []byte(u.read("skillgate-evidence/gate.json"))
	record, err := evidence.Parse(data)
	if err = errors.Join(err, conformingRecord(data)); err != nil {
		u.t.Fatal(err)
	}
	return &record.Predicate
}

func (u *user) absent(name string) {
	u.t.Helper()
	if _, err := os.Lstat(u.path(name)); err == nil {
		u.t.Errorf("%s exists", name)
	}
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
