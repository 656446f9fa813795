package gate

import (
	"context"

	"github.com/skillgate/skillgate/gate/internal/install"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// InstallOptions say what to install.
type InstallOptions struct {
	Dist string
	// Wheelhouse, if set, is a folder of wheels that the dependencies come from.
	Wheelhouse string
	Backends   []sandbox.Backend
}

// Install runs the bundled install step, and no rule, on the files in Dist.
// Nothing is written, so the result has no digest.
//
// Deprecated: give Check a config with a builtin:install step.
func Install(ctx context.Context, opts InstallOptions) (*Result, error) {
	record, output, err := install.Run(ctx, opts.Dist, opts.Wheelhouse, opts.Backends)
	if err != nil {
		return nil, err
	}
	return &Result{Record: record, Output: output}, nil
}
