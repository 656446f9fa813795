// Package auto runs a command in the first back end that this machine provides.
package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// A Chooser tries back ends in order, and remembers which were refused. It is
// safe for concurrent use.
type Chooser struct {
	backends []sandbox.Backend
	refused  sync.Map // from an index of backends to the error
}

// New returns a chooser among backends, strongest first.
func New(backends []sandbox.Backend) *Chooser { return &Chooser{backends: backends} }

// Run calls spec with the folders as a back end will show them, and runs what
// it returns. It moves on only if the command never started, so no command runs
// twice. The back end is nil if none works.
func (c *Chooser) Run(ctx context.Context, host sandbox.Dirs, spec func(inside sandbox.Dirs) sandbox.Spec) (sandbox.Backend, sandbox.Result, error) {
	var refusals []string
	for i, backend := range c.backends {
		refusal, known := c.refused.Load(i)
		if !known {
			result, err := backend.Run(ctx, spec(backend.Inside(host)))
			if !errors.Is(err, sandbox.ErrUnsupported) {
				return backend, result, err
			}
			refusal = err
			c.refused.Store(i, err)
		}
		refusals = append(refusals, fmt.Sprintf("%s: %v", backend.Name(), refusal))
	}
	return nil, sandbox.Result{}, fmt.Errorf("no sandbox works here, so nothing ran: %s", cmp.Or(strings.Join(refusals, ". "), "none was given"))
}
