//go:build linux || darwin

package tempdir

import (
	"math"
	"runtime"

	"golang.org/x/sys/unix"
)

// Measure returns a folder's state now.
func Measure(dir string) State {
	state := unknown
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return state
	}
	// A total of zero means that the file system does not count.
	if fs.Blocks > 0 {
		state.Bytes = int64(min(float64(fs.Bavail)*float64(fs.Bsize), 1<<62))
	}
	if fs.Files > 0 {
		state.Files = int64(min(fs.Ffree, math.MaxInt64))
	}
	const linuxNoExec = 8 // ST_NOEXEC. On macOS, containers run in a machine with mounts of its own.
	state.NoExec = runtime.GOOS == "linux" && fs.Flags&linuxNoExec != 0
	return state
}
