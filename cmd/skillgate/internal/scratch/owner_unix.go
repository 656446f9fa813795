//go:build unix

package scratch

import (
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(root *os.Root, name string, original fs.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		_ = root.Lchown(name, int(stat.Uid), int(stat.Gid)) // only root may give a file away
	}
}
