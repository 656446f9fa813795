//go:build linux && (amd64 || arm64)

package child

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// NewestLandlock returns the kernel's version of Landlock.
func NewestLandlock() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	return int(abi), nil
}

const (
	readFile  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	useDevice = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// allOfABI3 is every right up to truncation. Of the later ones, the filter
	// and the supervisor already decide device requests and sockets.
	allOfABI3  = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	makeDevice = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// ruleset returns a Landlock ruleset that grants the shares and nothing else.
func (p *Plan) ruleset() (int, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allOfABI3}
	if !p.Filter.Signals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return -1, unsupported("making a Landlock ruleset", errno)
	}
	for _, share := range p.Shares {
		if err := grant(fd, share); err != nil {
			return -1, fmt.Errorf("granting %s: %w", share.Host, err)
		}
	}
	return int(fd), nil
}

func grant(ruleset uintptr, share Share) error {
	fd, err := unix.Open(share.Host, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	rule := unix.LandlockPathBeneathAttr{Parent_fd: int32(fd), Allowed_access: readFile}
	switch {
	case share.Access == Writable:
		rule.Allowed_access = allOfABI3 &^ makeDevice
	case share.Access == Device:
		rule.Allowed_access = useDevice
	case isFolder(fd):
		rule.Allowed_access |= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return unsupported("adding a Landlock rule", errno)
	}
	return nil
}

// enforce adds the steps that put the new process under the ruleset. It first
// grants the process's own statistics in /proc, which only then exist. The files
// stay open, because a rule lapses when /proc forgets its file.
func (s *script) enforce(ruleset uintptr) {
	for _, name := range []string{"stat", "statm", "status", "maps", "cmdline"} {
		path := []byte("/proc/self/" + name + "\x00")
		rule := &unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_READ_FILE}
		open := s.try(unix.SYS_OPENAT, 0, pin(s, &path[0]), unix.O_PATH|unix.O_CLOEXEC)
		s.steps[open].save = &rule.Parent_fd
		s.try(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, pin(s, rule))
	}
	s.add("enforcing the Landlock ruleset", unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset)
}

func isFolder(fd int) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}
