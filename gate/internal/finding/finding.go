// Package finding makes the findings that the gate's stages raise.
package finding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Newf returns a finding with its rule's severity and hint.
func Newf(rule, file, format string, args ...any) checks.Finding {
	f := checks.New(rule, fmt.Sprintf(format, args...))
	f.File = file
	return f
}

// Incomplete says that the gate could not do part of its job. It returns
// nothing for a nil error.
func Incomplete(ctx context.Context, what string, err error) []checks.Finding {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	return []checks.Finding{Newf(ruleid.GateIncomplete, "", "%s did not finish: %v", what, fsx.Cause(err))}
}

// Changed says that a file is no longer the one that the gate read.
func Changed(name string) checks.Finding {
	return Newf(ruleid.CandidateChanged, name, "it changed while the gate was running")
}

// AnyBlocks reports whether one of the findings stops a release.
func AnyBlocks(findings []checks.Finding) bool {
	return slices.ContainsFunc(findings, checks.Finding.Blocks)
}
