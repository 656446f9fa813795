package gate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// A fakeBackend is a back end that runs nothing, and says what a test wants. The real
// back ends meet the gate in cmd/skillgate's tests.
type fakeBackend struct {
	during func()
	result sandbox.Result
	err    error
	runs   int
	spec   sandbox.Spec // of the last run
}

const goodReport = `{"rows": 1, "valid": true, "packages": [{"package": "demo", "version": "1.2.3"}]}`

func passing() *fakeBackend {
	return &fakeBackend{result: sandbox.Result{Stdout: []byte(goodReport), Cleanup: sandbox.Cleanup{Confirmed: true}}}
}

func (*fakeBackend) Name() string                          { return "fakeBackend" }
func (*fakeBackend) Probe(context.Context) error           { return nil }
func (*fakeBackend) Inside(host sandbox.Dirs) sandbox.Dirs { return host }

func (l *fakeBackend) Run(_ context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	l.spec = spec
	if l.runs++; l.during != nil {
		l.during()
	}
	return l.result, l.err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func options(t *testing.T, backends ...sandbox.Backend) (opts gate.CheckOptions, wheel string) {
	t.Helper()
	dir := t.TempDir()
	opts = gate.CheckOptions{Dist: filepath.Join(dir, "dist"), Evidence: filepath.Join(dir, "evidence"), Stage: filepath.Join(dir, "staged"), Backends: backends}
	// Here it is already the 26th, but in UTC it is the 25th.
	opts.Now = time.Date(2026, 12, 26, 1, 0, 0, 0, time.FixedZone("east", 2*3600))
	wheel, err := disttest.Wheel{}.Write(opts.Dist)
	must(t, err)
	return opts, wheel
}

func expect(t *testing.T, opts gate.CheckOptions, decision evidence.Decision, rule string) {
	t.Helper()
	result, err := gate.Check(t.Context(), opts)
	must(t, err)
	p := result.Record.Predicate
	found := slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return f.Rule == rule })
	if p.Decision != decision || found != (rule != "") {
		t.Errorf("want %s with %q; got %s with %+v", decision, rule, p.Decision, p.Findings)
	}
	if _, err := os.Stat(opts.Stage); (err == nil) != (decision == evidence.Accepted) {
		t.Errorf("the decision is %s, and the stage: %v", decision, err)
	}
}

func TestBackEndsThatFail(t *testing.T) {
	opts, _ := options(t)
	expect(t, opts, evidence.Unverified, "sandbox-unavailable")

	opts, _ = options(t, &fakeBackend{})
	expect(t, opts, evidence.Blocked, "sandbox-cleanup")

	opts, _ = options(t, &fakeBackend{err: errors.New("lost")})
	expect(t, opts, evidence.Blocked, "sandbox-cleanup")

	broken, spare := passing(), passing()
	broken.err = errors.New("lost")
	opts, _ = options(t, broken, spare)
	expect(t, opts, evidence.Unverified, "sandbox-unavailable")
	if broken.runs != 1 || spare.runs != 0 {
		t.Errorf("a helper that may have started was run again: %d and %d runs", broken.runs, spare.runs)
	}

	broken.err = sandbox.ErrUnsupported
	expect(t, opts, evidence.Accepted, "")
}

func TestCandidateChangesDuringTheRun(t *testing.T) {
	other := disttest.Wheel{Add: map[string]string{"demo/late.py": ""}}.Bytes()
	for name, change := range map[string]func(wheel string) error{
		"rewritten": func(wheel string) error { return os.WriteFile(wheel, other, 0o644) },
		"removed":   os.Remove,
		"replaced": func(wheel string) error {
			return errors.Join(os.WriteFile(wheel+".new", other, 0o644), os.Rename(wheel+".new", wheel))
		},
		"added": func(wheel string) error {
			_, err := disttest.Sdist{}.Write(filepath.Dir(wheel))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			backend := passing()
			opts, wheel := options(t, backend)
			backend.during = func() { must(t, change(wheel)) }
			expect(t, opts, evidence.Blocked, "candidate-changed")
		})
	}
}

func TestManifestChangesDuringTheRun(t *testing.T) {
	backend := passing()
	opts, _ := options(t, backend)
	name := filepath.Join(opts.Dist, "release-manifest.csv")
	must(t, os.WriteFile(name, []byte("package,version\ndemo,1.2.3\n"), 0o644))
	backend.during = func() { must(t, os.WriteFile(name, []byte("package,version\ndemo,1.2.4\n"), 0o644)) }
	expect(t, opts, evidence.Blocked, "candidate-changed")
}

func TestAnotherLinkIsNoChange(t *testing.T) {
	backend := passing()
	opts, wheel := options(t, backend)
	backend.during = func() { must(t, os.Link(wheel, filepath.Join(t.TempDir(), "link"))) }
	expect(t, opts, evidence.Accepted, "")
}

func TestStepThatMayNotRunDoesNot(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*project)
		runs   int
	}{
		"its skill changed": {func(p *project) { p.write("ours/new.py", "") }, 1},
		"it uses the output of a step that failed": {func(p *project) {
			p.configure(`}, {name: next, skill: ours, run: [x, "{out.ours}"]`, "")
			p.backend.result.ExitCode = 1
		}, 2},
	} {
		p := newProject(t)
		c.change(p)
		result, err := gate.Check(p.ctx, p.check)
		must(t, err)
		if steps := result.Record.Predicate.Steps; p.backend.runs != c.runs || steps[c.runs].Status != evidence.StepSkipped {
			t.Errorf("%s: %d runs, %+v", name, p.backend.runs, steps)
		}
	}
}

func TestManifestWithNoRowsGetsOneFinding(t *testing.T) {
	for _, content := range []string{"", "package,version\n" + strings.Repeat("demo,1.2.3\n", manifest.MaxSize/10)} {
		backend := passing()
		opts, _ := options(t, backend)
		must(t, os.WriteFile(filepath.Join(opts.Dist, "release-manifest.csv"), []byte(content), 0o644))
		result, err := gate.Check(t.Context(), opts)
		must(t, err)
		if p := result.Record.Predicate; p.Decision != evidence.Blocked || len(p.Findings) != 1 || backend.runs != 0 {
			t.Errorf("%d bytes: got %s after %d runs, with %+v", len(content), p.Decision, backend.runs, p.Findings)
		}
	}
}
