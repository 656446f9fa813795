package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
	"github.com/skillgate/skillgate/internal/testkit/refuse"
)

func (u *user) runWithout(features refuse.Feature, code int, args ...string) string {
	u.t.Helper()
	cmd := refuse.Command(features, u.command(args...))
	return u.ended(cmd, cmd.Run(), code)
}

func (u *user) unverifiedWithNoHelperRun() {
	u.t.Helper()
	if p := u.record(); p.Decision != evidence.Unverified || p.Steps[0].ExitCode != nil || len(p.Findings) != 1 {
		u.t.Errorf("want unverified, one finding and no helper run; got %+v", p)
	}
}

func TestAutoTakesWhatTheMachineAllows(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	for _, feature := range []refuse.Feature{refuse.UserNS, refuse.Mount} {
		u.runWithout(feature, 0, "check")
		u.lastStepRan("landlock", 0)
		u.runWithout(feature, 3, "check", "--sandbox", "native")
		u.unverifiedWithNoHelperRun()
	}
	u.runWithout(refuse.Landlock, 0, "check")
	u.lastStepRan("native", 0)

	u.addHelper(printing(goodReport))
	mustContain(t, u.runWithout(refuse.UserNS|refuse.Landlock, 3, "check", "--stage", "staged"), "sandbox-unavailable", "native", "Landlock")
	u.unverifiedWithNoHelperRun()
	u.absent("staged")
	u.run(1, "verify")

	// Blocked wins over unverified.
	u.runWithout(refuse.UserNS|refuse.Landlock, 1, "check", "--tag", "v9")
}

func TestNoPython(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	u.env = append(u.env, "PATH="+t.TempDir())
	mustContain(t, u.run(3, "check"), "python3")
	u.unverifiedWithNoHelperRun()
}

// running reports whether any process has mark in its command line.
func running(mark string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), mark) {
			return true
		}
	}
	return false
}

func TestSignalInTheMiddle(t *testing.T) {
	for _, backend := range []string{"native", "landlock"} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			t.Run(backend+"/"+signal.String(), func(t *testing.T) {
				t.Parallel()
				u, mark := newRelease(t), rand.Text()
				u.run(0, "check")
				u.addHelper("import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import time; time.sleep(60)', '"+mark+"'], start_new_session=True)\n", "timeout: 1m")

				cmd := u.command("check", "--sandbox", backend, "--stage", "staged")
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				for start := time.Now(); !running(mark) && time.Since(start) < time.Minute; {
					time.Sleep(20 * time.Millisecond)
				}
				u.absent("skillgate-evidence/gate.json")
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				mustContain(t, u.ended(cmd, cmd.Wait(), 3), "interrupted")
				if running(mark) {
					t.Error("the helper's child is still running")
				}
				if p := u.record(); p.Decision != evidence.Unverified || p.Steps[1].Sandbox.Cleanup != evidence.CleanupConfirmed {
					t.Errorf("want unverified with cleanup confirmed; got %+v", p)
				}
				u.absent("staged")
			})
		}
	}
}

func TestFullDisk(t *testing.T) {
	bwrap := need.Program(t, "bwrap")
	for name, script := range map[string]string{
		"evidence": `skillgate check --evidence small/evidence --stage staged`,
		"stage":    `skillgate check --stage small/staged`,
		"temp":     `TMPDIR=$PWD/small skillgate check --stage staged`,
		"verify":   `skillgate check && skillgate verify --stage small/staged`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newRelease(t)
			u.write("small/.keep", "")
			script := `PATH=$0:$PATH; head -c 4096 /dev/zero >small/full; ` + script + `; code=$?; echo left: $(ls -A small).; exit $code`
			cmd := u.command()
			cmd.Path, cmd.Args = bwrap, exec.Command(bwrap, "--dev-bind", "/", "/", "--size", "4096", "--tmpfs", u.path("small"),
				"sh", "-c", script, filepath.Dir(binary)).Args
			mustContain(t, u.ended(cmd, cmd.Run(), 3), "no space left", "left: full.")
			u.absent("staged")
		})
	}
}

func TestFullDiskIsNotTheHelpersFault(t *testing.T) {
	t.Parallel()
	bwrap, u := need.Program(t, "bwrap"), newRelease(t)
	u.write("small/.keep", "")
	u.write("tools/fill.py", `open("a", "wb").write(bytes(3 << 20))`)
	u.write("skillgate.yml", "version: 1\nsteps: [{name: fill, skill: tools, run: [python3, '{skill}/fill.py'], report: none}]\n")
	u.run(0, "lock", "--yes")
	cmd := u.command()
	cmd.Path, cmd.Args = bwrap, exec.Command(bwrap, "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", u.path("small"),
		"--setenv", "TMPDIR", u.path("small"), binary, "check").Args
	mustContain(t, u.ended(cmd, cmd.Run(), 3), "match their metadata: passed", "no space left on device [gate-incomplete]")
}

func TestTooFewDescriptorsIsNotTheReleasesFault(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for i := range 40 {
		wheel := disttest.Wheel{Name: fmt.Sprint("demo", i)}
		u.write("dist/"+wheel.FileName(), string(wheel.Bytes()))
	}
	mustContain(t, u.checkUnder("-n 32", 3), "too many open files")
}
