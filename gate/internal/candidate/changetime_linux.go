package candidate

import (
	"io/fs"
	"syscall"
)

// sameChangeTime compares the one timestamp that a writer cannot set back.
func sameChangeTime(before, after fs.FileInfo) bool {
	a, okA := before.Sys().(*syscall.Stat_t)
	b, okB := after.Sys().(*syscall.Stat_t)
	return okA && okB && a.Ctim == b.Ctim
}
