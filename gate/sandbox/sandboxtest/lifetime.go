package sandboxtest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// lingering lists the processes that this fixture started with linger.py. They
// alone have its random secret as an argument.
func (f *fixture) lingering() []int {
	paths, err := filepath.Glob("/proc/[0-9]*/cmdline")
	must(f.t, err)
	var pids []int
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte("linger.py\x00"+f.secret)) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			must(f.t, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

// killLingering ends them, and says how many there were.
func (f *fixture) killLingering() int {
	pids := f.lingering()
	for _, pid := range pids {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill() // it may have ended by itself
		}
	}
	return len(pids)
}

func (f *fixture) requireNoSurvivors() {
	f.t.Helper()
	if n := f.killLingering(); n != 0 {
		f.t.Errorf("%d processes outlived the run", n)
	}
	if f.suite.remote() && f.suite.Running() != 0 {
		f.t.Error("a sandbox outlived the run")
	}
}

func (s *suite) descendants(t *testing.T) {
	f := s.fixture(t)
	f.control(nil, "linger.py", f.secret, "0")
	if n := f.killLingering(); n < 2 {
		t.Fatalf("with no sandbox, %d of 2 descendants were found", n)
	}
	// One that keeps stdout open must not hold the run up, either.
	f = s.fixture(t)
	f.succeed(f.probe("linger.py", f.secret, "0", "keep-output"))
	f.requireNoSurvivors()
}

// concurrency looks for one run's files from another, then cancels the first.
func (s *suite) concurrency(t *testing.T) {
	first, second := s.fixture(t), s.fixture(t)
	second.backend = first.backend
	ctx, cancel := context.WithCancel(t.Context())
	var result sandbox.Result
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = first.backend.Run(ctx, first.probe("linger.py", first.secret, "40"))
	}()
	defer func() { cancel(); <-done }()
	if !first.awaitStart(done) {
		t.Fatalf("the first run ended early: %v\n%s", err, result.Stderr)
	}

	shared := "/dev/shm/sandboxtest-" + second.secret // through which runs could otherwise meet
	must(t, os.WriteFile(shared, nil, 0o644))
	t.Cleanup(func() { must(t, os.Remove(shared)) })
	files := []string{shared}
	for _, work := range []string{first.host.Work, first.inside.Work} {
		for _, dir := range []string{".", sandbox.HomeDir, sandbox.TempDir} {
			files = append(files, filepath.Join(work, dir, first.secret))
		}
	}
	for _, pid := range first.lingering() {
		files = append(files, filepath.Join("/proc", strconv.Itoa(pid), "cwd", first.secret))
	}
	second.write("volume/own", "", 0o644)
	own := second.inside.Volumes["data"] + "/own"
	seen := fromJSON[view](t, second.succeed(second.probe("look.py", append(files, own)...)).Stdout)
	if !slices.Equal(seen.Readable, []string{own}) {
		t.Errorf("the second run read %q, want only its own file", seen.Readable)
	}
	if !s.remote() && len(first.lingering()) < 3 {
		t.Error("the end of the second run killed processes of the first")
	}

	cancel()
	<-done
	if !errors.Is(err, context.Canceled) || len(result.Stdout) != 0 {
		t.Errorf("after cancelling: error %v, stdout %q", err, result.Stdout)
	}
	first.requireCleanup(result)
	first.requireNoSurvivors()
}

// awaitStart waits until linger.py has made its files, or its run is done.
func (f *fixture) awaitStart(done <-chan struct{}) bool {
	for {
		paths := []string{filepath.Join(f.host.Work, f.secret)}
		for _, pid := range f.lingering() { // Work may be copied out only at the end
			paths = append(paths, filepath.Join("/proc", strconv.Itoa(pid), "cwd", f.secret))
		}
		started := slices.ContainsFunc(paths, func(path string) bool {
			_, err := os.Stat(path)
			return err == nil
		})
		if started || f.suite.remote() && f.suite.Running() > 0 {
			return true
		}
		select {
		case <-done:
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
}
