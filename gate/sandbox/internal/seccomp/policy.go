// Package seccomp builds the system call filter of the local back ends.
//
// The filter is assembled here and not by a library, because it hands calls to
// a supervisor, names calls that are newer than the libraries' tables, and must
// add nothing to the program's start-up time.
package seccomp

// A Policy says what a filter must do beyond refusing the calls that no command
// needs. The zero value suits a sandbox with its own namespaces and no
// supervisor.
type Policy struct {
	// Network allows IP sockets.
	Network bool
	// UnixSockets allows unix stream sockets, and has a supervisor decide every
	// connect. Without it there are only socket pairs.
	UnixSockets bool
	// SharedHost is for a command in the host's namespaces. The supervisor also
	// decides calls that change a file's metadata or another process's
	// settings, and those that may concern /dev/shm.
	SharedHost bool
	// Metadata is the part of SharedHost that guards a file's mode, owner, times
	// and attributes, for a command that owns host files on writable mounts.
	Metadata bool
	// Signals has the supervisor decide who may be signalled.
	Signals bool
}

// Supervised reports whether the filter hands any call to a supervisor.
func (p Policy) Supervised() bool { return p.UnixSockets || p.SharedHost || p.Metadata || p.Signals }
