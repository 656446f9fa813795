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

// First calls try with each back end in turn, and returns the first that is
// supported, with try's error. The back end is nil if none is.
func First(backends []sandbox.Backend, try func(sandbox.Backend) error) (sandbox.Backend, error) {
	var refusals []string
	for _, backend := range backends {
		err := try(backend)
		if !errors.Is(err, sandbox.ErrUnsupported) {
			return backend, err
		}
		refusals = append(refusals, fmt.Sprintf("%s: %v", backend.Name(), err))
	}
	return nil, fmt.Errorf("no sandbox works here, so nothing ran: %s", cmp.Or(strings.Join(refusals, ". "), "none was given"))
}

// Run calls spec with the folders as a back end will show them, and runs what
// it returns. It moves on only if the command never started, so no command runs
// twice. The back end is nil if none works.
func Run(ctx context.Context, backends []sandbox.Backend, host sandbox.Dirs, spec func(inside sandbox.Dirs) sandbox.Spec) (sandbox.Backend, sandbox.Result, error) {
	var result sandbox.Result
	backend, err := First(backends, func(backend sandbox.Backend) (err error) {
		result, err = backend.Run(ctx, spec(backend.Inside(host)))
		return err
	})
	if backend == nil {
		return nil, sandbox.Result{}, err
	}
	return backend, result, err
}

// CleanupError is nil only if the run's sandbox is known to be gone.
func CleanupError(result sandbox.Result) error {
	if result.Cleanup.Confirmed {
		return nil
	}
	return fmt.Errorf("the sandbox was not confirmed to be destroyed: %s", result.Cleanup.Problem)
}
