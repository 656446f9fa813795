//go:build unix

package docker

import (
	"io/fs"
	"syscall"
)

// newProcessGroup keeps a terminal's interrupt from the CLI, so that the gate can still
// remove the container.
func newProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func ownerOf(info fs.FileInfo) user {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return user{uid: int(st.Uid), gid: int(st.Gid)}
	}
	return user{}
}
