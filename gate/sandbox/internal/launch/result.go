package launch

import (
	"fmt"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// NoSandbox is the Result of a run that ended before there was a sandbox.
func NoSandbox() sandbox.Result { return sandbox.Result{Cleanup: sandbox.Cleanup{Confirmed: true}} }

// Unsupportedf returns a sandbox.ErrUnsupported that says why.
func Unsupportedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", sandbox.ErrUnsupported, fmt.Sprintf(format, args...))
}

// A LimitError is the cause with which a run's context ends at a limit.
type LimitError sandbox.Limit

func (e LimitError) Error() string { return "over the limit on " + string(e) }
