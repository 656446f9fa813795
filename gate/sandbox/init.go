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
// the first process of each sandbox, and refuse to unless Init was called. That
// process never reaches main: this package knows it by its command line, never
// by an environment variable, and takes it over while packages are initialised.
func Init() { child.Init() }
