package auto

import (
	"context"
	"errors"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// A fakeBackend counts its runs, which all end with err.
type fakeBackend struct {
	sandbox.Backend
	err  error
	runs int
}

func (*fakeBackend) Name() string { return "fake" }

func (*fakeBackend) Inside(host sandbox.Dirs) sandbox.Dirs { return host }

func (f *fakeBackend) Run(context.Context, sandbox.Spec) (sandbox.Result, error) {
	f.runs++
	return sandbox.Result{ExitCode: 1}, f.err
}

func emptySpec(sandbox.Dirs) sandbox.Spec { return sandbox.Spec{} }

func TestNoCommandRunsTwice(t *testing.T) {
	for _, outcome := range []error{nil, errors.New("the engine died"), sandbox.ErrNoProgram, context.Canceled} {
		refused, used, spare := &fakeBackend{err: sandbox.ErrUnsupported}, &fakeBackend{err: outcome}, &fakeBackend{}
		backend, result, err := Run(t.Context(), []sandbox.Backend{refused, used, spare}, sandbox.Dirs{}, emptySpec)
		if backend != used || result.ExitCode != 1 || !errors.Is(err, outcome) || used.runs != 1 || spare.runs != 0 {
			t.Errorf("after %v: error %v, %d runs, and %d in the next back end", outcome, err, used.runs, spare.runs)
		}
	}
}

func TestNoSandboxIsAnError(t *testing.T) {
	for _, backends := range [][]sandbox.Backend{nil, {&fakeBackend{err: sandbox.ErrUnsupported}}} {
		if backend, _, err := Run(t.Context(), backends, sandbox.Dirs{}, emptySpec); backend != nil || err == nil {
			t.Errorf("with %d back ends: got %v, %v", len(backends), backend, err)
		}
	}
}
