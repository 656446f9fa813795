package sandbox

import (
	"errors"

	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// ErrUnsupported means that this machine cannot provide a back end. The
// command never started, so another back end may be tried.
var ErrUnsupported = errors.New("sandbox not available")

// ErrNoProgram means that the sandbox works, but has no program by the name
// that the command gives.
var ErrNoProgram = errors.New("no such program")

// Init must be the first call of main, and of TestMain, in a program that uses
// the native, landlock or bwrap back end. They run the program's own binary again as
// the first process of each sandbox, and there Init never returns. Anywhere
// else it returns at once. It reads no environment variable.
func Init() { child.Init() }
