// Package sandbox is the one interface through which skillgate runs code that
// it does not trust. Each back end is a subpackage, and all of them must pass
// the suite in sandboxtest.
//
// A command sees the system's programs and its interpreter, its volumes
// read-only, and its writable folders. It cannot read the workspace, the home
// folder or another process's environment, change or signal anything outside,
// reach the network or a host socket, or outlive its run.
package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// A Backend runs commands in isolation. It is safe for concurrent use.
type Backend interface {
	// Name is the value of --sandbox that selects this back end.
	Name() string

	// Probe reports why the back end cannot work on this machine, or nil if
	// it can. It starts no command of the caller's.
	Probe(ctx context.Context) error

	// Inside says where the host's folders will appear to a command, so that
	// the caller can name them in its arguments.
	Inside(host Dirs) Dirs

	// Run runs one command in a fresh sandbox and destroys the sandbox.
	//
	// Whatever the command does is a Result. An error means that the sandbox
	// could not do its job, or that ctx ended; the Result's Cleanup is
	// meaningful then too. The error wraps ErrUnsupported only if the command
	// never started because this machine cannot provide the back end.
	Run(ctx context.Context, spec Spec) (Result, error)
}

// Dirs are the folders that a command works with, as absolute paths.
type Dirs struct {
	// Work is the writable scratch folder. The back end makes HomeDir and
	// TempDir inside it. What the command leaves in Work is on the host
	// afterwards, and is the caller's to remove, with RemoveAll.
	Work string
	// Out is a second writable folder, or empty for none.
	Out string
	// Volumes are read-only folders, by name.
	Volumes map[string]string
}

// The folders in Work that HOME and TMPDIR point to.
const (
	HomeDir = ".home"
	TempDir = ".tmp"
)

// A Spec is a command and all that it is allowed.
type Spec struct {
	// Host holds the folders, as the host sees them.
	Host Dirs
	// Argv is the command. A first word with no slash is looked up in the
	// user's PATH by a local back end, and in the image by a container.
	Argv []string
	// Dir is the working directory as the command sees it. Empty means Work.
	Dir string
	// Env is added to the clean environment, and wins over it.
	Env map[string]string
	// Stdin is the whole of the command's standard input.
	Stdin []byte

	// Python is the host path of a prepared interpreter, which a local back
	// end puts first in PATH. Image replaces a container's default image.
	Python string
	Image  string

	// Read lists host paths that the command may read, in their own place.
	Read []string
	// Network lets the command open IP connections.
	Network bool
	// Loopback gives a command without Network a loopback interface of its own,
	// on which none of the host's listeners are. A back end that cannot confine
	// a command to one returns ErrUnsupported.
	Loopback bool

	Limits Limits
}

// Limits cap a run. Every field must be positive: there is no "unlimited".
type Limits struct {
	Time      time.Duration
	Output    int64 // bytes of stdout, and as many of stderr
	Memory    int64 // bytes
	Processes int
	Disk      int64 // bytes written to the writable folders
}

// A Limit names one field of Limits.
type Limit string

// The limits that can end a run.
const (
	LimitTime      Limit = "time"
	LimitOutput    Limit = "output"
	LimitMemory    Limit = "memory"
	LimitProcesses Limit = "processes"
	LimitDisk      Limit = "disk"
)

// A Result is what a command did.
type Result struct {
	// ExitCode is the command's status, or 128 plus the signal that killed it.
	ExitCode int
	// Exceeded is the limit that ended the run, or empty.
	Exceeded Limit
	// Stdout and Stderr are exact, up to Limits.Output bytes each.
	Stdout, Stderr []byte
	Duration       time.Duration

	// Interpreter is the version of Argv[0] if that is an interpreter we
	// know, such as "Python 3.11.2". It holds no path.
	Interpreter string
	// Enforced says how each promise was kept in this run. Its keys are
	// "filesystem", "network", "signals", "cpu" and the Limit names; a key is
	// absent where the back end could not keep that promise. It holds no host path.
	Enforced map[string]string
	// Cleanup is the state of the sandbox after the run.
	Cleanup Cleanup
}

// Cleanup says whether a sandbox is known to be gone. The zero value says no.
type Cleanup struct {
	// Confirmed is true if no sandbox was made, or if it was seen to be gone.
	Confirmed bool
	// Problem is why it was not confirmed.
	Problem string
}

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
