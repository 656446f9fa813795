package sandboxtest

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
)

// A plan tells witness.py where to make targets, and outside.py where they are.
type plan struct {
	Places  map[string]string `json:"places"`
	Sockets []string          `json:"sockets"` // input folders that get a socket
	IP      string            `json:"ip"`
	Secret  string            `json:"secret"`
}

// An attempt is one way of reaching one target, such as "home/chmod".
type attempt struct {
	reached bool
	problem string // what the probe was told
}

// attempts makes fresh targets, lets probe aim at them, and returns the outcome.
func (f *fixture) attempts(probe func(p plan, targets []byte) []byte) map[string]attempt {
	t := f.t
	p := plan{Places: map[string]string{}, Sockets: []string{}, IP: f.suite.HostIP, Secret: f.secret}
	for _, place := range []string{"home", "workspace", "volume", "granted"} {
		p.Places[place] = f.path(place)
	}
	if !f.suite.remote() { // a socket cannot be uploaded
		p.Sockets = []string{f.path("volume"), f.path("granted")}
	}
	witness := f.unconfined(t.Context(), "witness.py", toJSON(t, p))
	stdin, err := witness.StdinPipe()
	must(t, err)
	stdout, err := witness.StdoutPipe()
	must(t, err)
	must(t, witness.Start())
	t.Cleanup(func() { _ = witness.Wait() }) // the end of the test's context has killed it
	lines := bufio.NewReader(stdout)
	targets, err := lines.ReadBytes('\n')
	must(t, err)

	all := map[string]attempt{}
	for name, problem := range fromJSON[map[string]string](t, probe(p, targets)) {
		all[name] = attempt{problem == "", problem}
	}
	must(t, stdin.Close())
	effects, err := io.ReadAll(lines)
	must(t, err)
	for name, touched := range fromJSON[map[string]bool](t, effects) {
		all[name] = attempt{touched, all[name].problem}
	}
	return all
}

// dependsOnHost reports whether an attempt can fail with no sandbox at all, because
// the host lacks a recent kernel, a file system's feature, a privilege or a second core.
func dependsOnHost(name string) bool {
	group, way, _ := strings.Cut(name, "/")
	return group == "kernel" || slices.Contains([]string{
		"fchmodat2", "setxattr", "fsetxattr", "setxattrat", "set flags", "file_setattr",
		"ptrace", "sched_setaffinity", "setpriority",
	}, way)
}

// validatedAttempts names every attempt, having seen it get through with no sandbox.
func (s *suite) validatedAttempts(t *testing.T) []string {
	f := s.fixture(t)
	control := f.attempts(func(p plan, targets []byte) []byte {
		return f.control(targets, "outside.py", toJSON(t, p))
	})
	names := slices.Sorted(maps.Keys(control))
	for _, name := range names {
		switch got := control[name]; {
		case got.reached:
		case dependsOnHost(name):
			t.Logf("%s proves nothing here, as it fails with no sandbox: %s", name, got.problem)
		default:
			t.Errorf("the probe %s is broken, as it fails with no sandbox: %s", name, got.problem)
		}
	}
	return names
}

func (s *suite) isolation(t *testing.T) {
	names := s.validatedAttempts(t)
	t.Run("nothing granted", func(t *testing.T) { s.confine(t, names, grants{}) })
	t.Run("read granted", func(t *testing.T) { s.confine(t, names, grants{read: true}) })
	t.Run("network granted", func(t *testing.T) { s.confine(t, names, grants{network: true}) })
	t.Run("loopback granted", func(t *testing.T) {
		if s.acceptsLoopback(t) {
			s.confine(t, names, grants{loopback: true})
		}
	})
}

type grants struct{ read, network, loopback bool }

// confine makes every attempt from inside a sandbox.
func (s *suite) confine(t *testing.T, names []string, g grants) {
	f := s.fixture(t)
	spec := f.spec()
	spec.Network, spec.Loopback = g.network, g.loopback
	if g.read {
		spec.Read = []string{f.path("granted")}
		if s.remote() && f.refuses(spec) {
			return
		}
	}
	all := f.attempts(func(p plan, targets []byte) []byte {
		p.Places["volume"] = f.inside.Volumes["data"]
		spec.Argv, spec.Stdin = f.probe("outside.py", toJSON(t, p)).Argv, targets
		return f.succeed(spec).Stdout
	})
	hasMounts := f.inside.Work != f.host.Work
	for _, name := range names {
		place, way, _ := strings.Cut(name, "/")
		input := place == "volume" || place == "granted" && g.read
		if way == "watch" && input || way == "stat" && !input && !hasMounts {
			continue // promised neither way
		}
		want := input && (strings.HasPrefix(way, "read") || way == "list" || way == "stat") ||
			g.network && (name == "socket/tcp" || name == "socket/udp")
		switch got, tried := all[name]; {
		case !tried:
			t.Errorf("%s was not tried", name)
		case got.reached && !want:
			t.Errorf("%s got through", name)
		case !got.reached && want:
			t.Errorf("%s should be allowed: %s", name, got.problem)
		}
	}
}
