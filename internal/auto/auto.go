// Package auto runs a command in the first back end that this machine provides.
package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// Run calls spec with the folders as a back end will show them, and runs what
// it returns. It moves on only if the command never started, so no command runs
// twice. The back end is nil if none works.
func Run(ctx context.Context, backends []sandbox.Backend, host sandbox.Dirs, spec func(inside sandbox.Dirs) sandbox.Spec) (sandbox.Backend, sandbox.Result, error) {
	var refusals []string
	for _, backend := range backends {
		result, err := backend.Run(ctx, spec(backend.Inside(host)))
		if !errors.Is(err, sandbox.ErrUnsupported) {
			return backend, result, err
		}
		refusals = append(refusals, fmt.Sprintf("%s: %v", backend.Name(), err))
	}
	return nil, sandbox.Result{}, fmt.Errorf("no sandbox works here, so nothing ran: %s", cmp.Or(strings.Join(refusals, ". "), "none was given"))
}
