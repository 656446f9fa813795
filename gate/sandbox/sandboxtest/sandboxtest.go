// Package sandboxtest is the conformance suite that every back end must pass.
//
// Each probe aims only at a file, listener or process that the suite made, and
// is also run where it should succeed, so that a broken probe cannot be mistaken for
// a working sandbox. The host must be Linux, with Python 3.9 or later.
package sandboxtest

import (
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
}

// Run checks that a back end keeps every promise of package sandbox.
func Run(t *testing.T, opts Options) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the suite's targets need a Linux host")
	}
	s := &suite{Options: opts, python: hostPython(t)}
	if s.HostIP == "" {
		s.HostIP = "127.0.0.1"
	}
	if err := s.fixture(t).backend.Probe(t.Context()); err != nil {
		need.Missing(t, "the back end does not work here: %v", err)
	}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"streams", s.streams},
		{"exit", s.exit},
		{"environment", s.environment},
		{"folders", s.folders},
		{"refusals", s.refusals},
		{"isolation", s.isolation},
		{"python", s.pythonWork},
		{"shell", s.shellWork},
		{"node", s.nodeWork},
		{"interpreters", s.interpreters},
		{"time", s.timeLimit},
		{"output", s.outputLimit},
		{"resources", s.resourceLimits},
		{"descendants", s.descendants},
		{"concurrency and cancellation", s.concurrency},
	} {
		t.Run(test.name, test.run)
	}
}

type suite struct {
	Options
	python string // the host's, for witnesses and controls
}

func (s *suite) remote() bool { return s.Running != nil }
