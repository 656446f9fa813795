package docker

import (
	"io/fs"
	"syscall"
)

// ownGroup keeps a console's interrupt from the CLI, so that the gate can still
// see the container removed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func ownerOf(fs.FileInfo) user { return user{} }
