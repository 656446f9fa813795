// Package sandboxtest is the conformance suite that every back end must pass.
//
// Each probe aims only at a file, listener or process that the suite made, and
// is also run where it should succeed, so that a broken probe cannot be mistaken for
// a working sandbox. The host must be Linux, with Python 3.9 or later.
package sandboxtest

import (
	"cmp"
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// Options name a back end and its traits. A trait changes how a promise is
// checked, never whether it is.
type Options struct {
	// New makes the back end for a user with this environment.
	New func(environ []string) sandbox.Backend

	// Enforces lists the limits, beyond time and output, that the back end
	// must claim in Result.Enforced. Every claim is tested, listed or not.
	Enforces []sandbox.Limit

	// Image says that commands come from an image. It must have python3, sh
	// and tar, but may lack Node. Spec.Python may be refused with an error.
	Image bool

	// Running is set for a back end that uploads its inputs to a server. It
	// counts the sandboxes that exist there, which the suite cannot see for
	// itself. Such a back end may refuse Spec.Read with an error.
	Running func() int

	// HostIP is this machine's IPv4 address for a command that has
	// Spec.Network. The suite listens there. Empty means 127.0.0.1.
	HostIP string

	// Loopback says that the back end provides Spec.Loopback. Any other must
	// refuse it with sandbox.ErrUnsupported, or give the command no network.
	Loopback bool
}

// Run checks that a back end keeps every promise of package sandbox.
func Run(t *testing.T, opts Options) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the suite's targets need a Linux host")
	}
	s := &suite{Options: opts, python: hostPython(t)}
	s.HostIP = cmp.Or(s.HostIP, "127.0.0.1")
	if err := s.fixture(t).backend.Probe(t.Context()); err != nil {
		need.Missing(t, "the back end does not work here: %v", err)
	}
	t.Run("streams", s.streams)
	t.Run("exit", s.exit)
	t.Run("environment", s.environment)
	t.Run("folders", s.folders)
	t.Run("refusals", s.refusals)
	t.Run("isolation", s.isolation)
	t.Run("loopback", s.loopback)
	t.Run("python", s.pythonWork)
	t.Run("shell", s.shellWork)
	t.Run("node", s.nodeWork)
	t.Run("interpreters", s.interpreters)
	t.Run("time", s.timeLimit)
	t.Run("output", s.outputLimit)
	t.Run("resources", s.resourceLimits)
	t.Run("descendants", s.descendants)
	t.Run("concurrency and cancellation", s.concurrency)
}

type suite struct {
	Options
	python string // the host's, for witnesses and controls
}

func (s *suite) remote() bool { return s.Running != nil }
