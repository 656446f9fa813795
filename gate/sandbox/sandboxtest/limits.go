package sandboxtest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
)

func (s *suite) timeLimit(t *testing.T) {
	f := s.fixture(t)
	spec := f.probe("linger.py", f.secret, "30", "keep-output")
	spec.Limits.Time = 500 * time.Millisecond
	result := f.run(spec)
	if result.Exceeded != sandbox.LimitTime || result.ExitCode == 0 || len(result.Stdout) != 0 {
		t.Errorf("exceeded %q, exit %d, stdout %q; want a timeout", result.Exceeded, result.ExitCode, result.Stdout)
	}
	f.requireNoSurvivors()
}

func (s *suite) outputLimit(t *testing.T) {
	const limit = 100_000
	f := s.fixture(t)
	data := everyByte(limit + 1)
	f.write("volume/data", string(data), 0o644)
	full := data[:limit]
	for _, c := range []struct {
		script         string
		exceeded       sandbox.Limit
		stdout, stderr []byte
	}{
		{fmt.Sprintf("head -c %d data; head -c %[1]d data >&2", limit), "", full, full},
		{"cat data", sandbox.LimitOutput, full, nil},
		{"cat data >&2", sandbox.LimitOutput, nil, full},
		// A flood ends the run, though the command would carry on.
		{"exec 2>/dev/null; trap '' PIPE; cat data data data; sleep 60", sandbox.LimitOutput, full, nil},
	} {
		spec := f.spec("sh", "-c", c.script)
		spec.Dir, spec.Limits.Output = f.inside.Volumes["data"], limit
		result := f.run(spec)
		if result.Duration >= spec.Limits.Time {
			t.Errorf("%s: only the time limit ended it", c.script)
		}
		if result.Exceeded != c.exceeded || !bytes.Equal(result.Stdout, c.stdout) || !bytes.Equal(result.Stderr, c.stderr) {
			t.Errorf("%s: exceeded %q with %d and %d bytes, want %q with the first %d and %d", c.script,
				result.Exceeded, len(result.Stdout), len(result.Stderr), c.exceeded, len(c.stdout), len(c.stderr))
		}
	}
}

// resourceLimits checks what a back end claims in Enforced.
func (s *suite) resourceLimits(t *testing.T) {
	use := func(f *fixture, seconds string, what ...string) sandbox.Spec {
		spec := f.probe("limits.py", append([]string{seconds}, what...)...)
		spec.Env = map[string]string{"OUT": f.inside.Out}
		return spec
	}
	// Under generous limits, the same work succeeds.
	f := s.fixture(t)
	claims := f.succeed(use(f, "0", "processes", "memory", "one-file", "many-files", "out-files")).Enforced

	for _, c := range []struct {
		what    string
		limit   sandbox.Limit
		tighten func(*sandbox.Limits)
	}{
		{"memory", sandbox.LimitMemory, func(l *sandbox.Limits) { l.Memory = 96 * mib }},
		{"processes", sandbox.LimitProcesses, func(l *sandbox.Limits) { l.Processes = 16 }},
		{"one-file", sandbox.LimitDisk, func(l *sandbox.Limits) { l.Disk = 4 * mib }},
		{"many-files", sandbox.LimitDisk, func(l *sandbox.Limits) { l.Disk = 4 * mib }},
		{"out-files", sandbox.LimitDisk, func(l *sandbox.Limits) { l.Disk = 4 * mib }},
	} {
		t.Run(c.what, func(t *testing.T) {
			f, seconds := s.fixture(t), "0"
			if claims[string(c.limit)] != "" {
				seconds = "10"
			}
			spec := use(f, seconds, c.what)
			c.tighten(&spec.Limits)
			result := f.run(spec)
			claim, stdout := result.Enforced[string(c.limit)], string(result.Stdout)
			switch {
			case !strings.HasPrefix(stdout, "started"):
				t.Errorf("the probe did not start: exit %d, exceeded %q\n%s", result.ExitCode, result.Exceeded, result.Stderr)
			case result.Exceeded != "" && result.Exceeded != c.limit:
				t.Errorf("exceeded %q, want %q", result.Exceeded, c.limit)
			case claim == "" && (result.Exceeded != "" || slices.Contains(s.Enforces, c.limit)):
				t.Errorf("Enforced lacks %q: %v", c.limit, result.Enforced)
			case claim != "" && (strings.Contains(stdout, "survived") || result.ExitCode == 0):
				t.Errorf("Enforced says %q, but the command went far past the limit", claim)
			}
		})
	}
}
