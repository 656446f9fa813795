package sandboxtest

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// acceptsLoopback checks that a back end which refuses Spec.Loopback may do so,
// and does it in a way that lets another be tried.
func (s *suite) acceptsLoopback(t *testing.T) bool {
	f := s.fixture(t)
	spec := f.spec("sh", "-c", ": >started")
	spec.Loopback = true
	result, err := f.backend.Run(t.Context(), spec)
	f.requireCleanup(result)
	if s.Loopback || !errors.Is(err, sandbox.ErrUnsupported) {
		must(t, err)
		return true
	}
	if _, err := os.Stat(f.path("work/started")); err == nil {
		t.Error("the back end refused loopback, but ran the command")
	}
	return false
}

// loopback checks that a command can talk to its own server, and only with the grant.
func (s *suite) loopback(t *testing.T) {
	f := s.fixture(t)
	spec := f.probe("loopback.py")
	onHost := fromJSON[map[string]string](t, f.control(nil, "loopback.py"))
	for name, problem := range fromJSON[map[string]string](t, f.succeed(spec).Stdout) {
		if problem == "" {
			t.Errorf("%s works with no grant", name)
		}
	}
	if !s.Loopback {
		return
	}
	spec.Loopback = true
	result := f.succeed(spec)
	if how := result.Enforced["network"]; !strings.Contains(how, "loopback") {
		t.Errorf("Enforced does not say how the loopback was confined: %q", how)
	}
	inside := fromJSON[map[string]string](t, result.Stdout)
	for _, name := range []string{"tcp", "udp", "localhost", "ipv6"} {
		if problem, tried := inside[name]; name == "ipv6" && onHost[name] != "" {
			t.Logf("this machine has no IPv6: %s", onHost[name])
		} else if !tried || problem != "" {
			t.Errorf("%s does not work on the command's own loopback: %s", name, problem)
		}
	}
}
