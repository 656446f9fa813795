//go:build linux

package bwrap_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/bwrap"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	sandboxtest.Run(t, sandboxtest.Options{Loopback: true, New: func(environ []string) sandbox.Backend {
		return bwrap.New(bwrap.Options{Environ: environ})
	}})
	sandboxtest.RunAsUser(t)
}

func newSpec(t *testing.T, script string) sandbox.Spec {
	return sandbox.Spec{
		Host: sandbox.Dirs{Work: t.TempDir()}, Argv: []string{"/bin/sh", "-c", script},
		Limits: sandbox.Limits{Time: time.Minute, Output: 1 << 20, Memory: 512 << 20, Processes: 64, Disk: 1 << 20},
	}
}

// withPath returns the back end for a user whose PATH is one folder.
func withPath(dir string) sandbox.Backend {
	return bwrap.New(bwrap.Options{Environ: []string{"PATH=" + dir}})
}

// scripted returns a folder whose bwrap is a shell script.
func scripted(t *testing.T, script string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

// installed returns the path of a bwrap that works.
func installed(t *testing.T) string {
	path := need.Program(t, "bwrap")
	if err := withPath(filepath.Dir(path)).Probe(t.Context()); err != nil {
		need.Missing(t, "bwrap does not work here: %v", err)
	}
	return path
}

func TestBubblewrapsFailureIsNoExitCode(t *testing.T) {
	for want, dir := range map[string]string{
		"install the package bubblewrap": t.TempDir(),
		"Unknown option --size; use":     scripted(t, "echo 'bwrap: Unknown option --size' >&2; exit 1"),
		"did not start the sandbox; use": scripted(t, "echo fine; exit 0"),
		"exit status 3":                  scripted(t, "exit 3"),
	} {
		result, err := withPath(dir).Run(t.Context(), newSpec(t, "true"))
		if !errors.Is(err, sandbox.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrUnsupported with %q", err, want)
		}
		if len(result.Stdout)+len(result.Stderr) > 0 || !result.Cleanup.Confirmed {
			t.Errorf("%s: got %+v", want, result)
		}
	}
}

func TestCommandsFailureIsNotBubblewraps(t *testing.T) {
	const said = "bwrap: No permissions to create new namespace\n"
	result, err := withPath(filepath.Dir(installed(t))).Run(t.Context(), newSpec(t, "printf '"+said+"' >&2; exit 1"))
	if err != nil || result.ExitCode != 1 || string(result.Stderr) != said {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestNoBubblewrapFromScratch(t *testing.T) {
	spec := newSpec(t, "true")
	spec.Host.Work = scripted(t, `: >"$0.ran"`)
	_, err := withPath(spec.Host.Work).Run(t.Context(), spec)
	if _, ran := os.Stat(filepath.Join(spec.Host.Work, "bwrap.ran")); ran == nil || !errors.Is(err, sandbox.ErrUnsupported) {
		t.Errorf("ran: %v; error: %v", ran == nil, err)
	}
}

func TestBubblewrapNeverSeesTheEnvironment(t *testing.T) {
	dir := scripted(t, fmt.Sprintf(`{ echo "$@"; export; } >"$0.saw"; exec '%s' "$@"`, installed(t)))
	spec := newSpec(t, "echo $WORD")
	spec.Env = map[string]string{"WORD": "for-the-command-only"}
	result, err := withPath(dir).Run(t.Context(), spec)
	if err != nil || string(result.Stdout) != "for-the-command-only\n" {
		t.Fatalf("got %+v, %v", result, err)
	}
	saw, err := os.ReadFile(filepath.Join(dir, "bwrap.saw"))
	if err != nil || !strings.Contains(string(saw), "--unshare-user") || strings.Contains(string(saw), "for-the-command-only") {
		t.Errorf("bwrap saw %s (%v)", saw, err)
	}
}

func TestKilledBubblewrapIsNoResult(t *testing.T) {
	// The script stands where bubblewrap does, and dies once the command has run.
	dir := scripted(t, fmt.Sprintf(`'%s' "$@"; kill -KILL $$`, installed(t)))
	result, err := withPath(dir).Run(t.Context(), newSpec(t, "true"))
	if err == nil || errors.Is(err, sandbox.ErrUnsupported) || result.Cleanup.Confirmed {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestNoPrivileges(t *testing.T) {
	result, err := withPath(filepath.Dir(installed(t))).Run(t.Context(), newSpec(t, "cat /proc/1/status /proc/self/status; id -u"))
	status := string(result.Stdout)
	if err != nil || strings.Count(status, "CapPrm:\t0000000000000000\n") != 2 || strings.HasSuffix(status, "\n0\n") {
		t.Errorf("got %s, %v", status, err)
	}
}

// Devices are on writable mounts, and so is this file, which stands in for them.
func TestRootChangesNoModeOutsideScratch(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root owns the host's devices")
	}
	file := filepath.Join(t.TempDir(), "device")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	dir := scripted(t, fmt.Sprintf(`exec '%s' --dev-bind '%s' /device "$@"`, installed(t), file))
	result, err := withPath(dir).Run(t.Context(), newSpec(t, "echo >/device && ! chmod 644 /device && chmod 700 ."))
	if err != nil || result.ExitCode != 0 {
		t.Errorf("got %+v, %v\n%s", result.ExitCode, err, result.Stderr)
	}
}
