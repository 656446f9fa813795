// Package child is the first process of a native, landlock or bwrap sandbox: the
// program's own binary, run again. It builds the sandbox, starts the command,
// supervises it, and ends every process that the command leaves.
//
// It talks to its parent on descriptor 3. It writes one byte, reads a Plan and
// writes an Outcome. When the parent's side closes, on purpose or because the
// parent was killed, it ends the command. Descriptors 0 to 2 are the command's.
package child

import (
	"maps"
	"sync/atomic"

	"github.com/skillgate/skillgate/gate/sandbox/internal/seccomp"
)

// Name is the child's whole command line, by which it knows itself.
const Name = "skillgate-sandbox-init"

// Self comes before Name under bubblewrap, which runs the binary from a
// descriptor and cannot rename it.
const Self = "/proc/self/fd/4"

var initialized atomic.Bool

// Init notes that this program agrees to be run again as a child.
func Init() { initialized.Store(true) }

// Initialized reports whether this program has called Init.
func Initialized() bool { return initialized.Load() }

// A Plan is a sandbox and the command to run in it.
type Plan struct {
	// LandlockABI is the version of Landlock to confine the command with. If it
	// is 0 the child has namespaces of its own, and builds a root in them.
	LandlockABI int
	// Bubblewrap is the path of bwrap, if that makes the namespaces and the root.
	Bubblewrap string
	Filter     seccomp.Policy
	// Loopback says that the IP sockets which Filter allows are in a network
	// namespace of the sandbox's own.
	Loopback bool

	// Shares are all that the command can reach, the scratch folder first.
	Shares []Share
	// Links maps other names for shared paths to their targets.
	Links map[string]string
	// Temp is the command's TMPDIR.
	Temp string

	// Path is the program. If it is empty the child only tries the set-up.
	Path      string
	Argv, Env []string
	Dir       string

	// The kernel's own limits, which back up the parent's watchdog.
	SharedMemory, MaxData, MaxFile, MaxThreads uint64
}

// AllLinks returns Links, and those that a root needs in /dev.
func (p *Plan) AllLinks() map[string]string {
	links := map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "/proc/self/fd/0",
		"/dev/stdout": "/proc/self/fd/1", "/dev/stderr": "/proc/self/fd/2",
	}
	maps.Copy(links, p.Links)
	return links
}

// WritableFolders lists the writable shares, as the host and as the command see them.
func (p *Plan) WritableFolders() (host, inside []string) {
	for _, share := range p.Shares {
		if share.Access == Writable {
			host, inside = append(host, share.Host), append(inside, share.Inside)
		}
	}
	return host, inside
}

// A Share is a host path, free of links, and where the command sees it.
type Share struct {
	Host, Inside string
	Access       Access
}

// Access is what a command may do with a Share.
type Access int

// The kinds of access.
const (
	ReadOnly Access = iota
	Writable
	Device
)

// An Outcome is the child's final report.
type Outcome struct {
	ExitCode int
	// Problem is why the sandbox failed, or empty.
	Problem string
	// Unsupported says that the problem is a feature that this machine does not allow,
	// and that the command never started.
	Unsupported bool
}
