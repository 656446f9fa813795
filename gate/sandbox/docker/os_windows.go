package docker

import (
	"io/fs"
	"syscall"
)

// newProcessGroup keeps a console's interrupt from the CLI, so that the gate can still
// remove the container.
func newProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func ownerOf(fs.FileInfo) user { return user{} }
