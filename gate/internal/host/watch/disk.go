//go:build linux && (amd64 || arm64)

package watch

import (
	"context"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/gate/internal/host/proctree"
)

// maxDepth bounds the descriptors that a walk holds. A deeper tree cannot be
// measured, so it counts as too large.
const (
	maxDepth = 512
	tooLarge = 1 << 61
)

// A diskCounter adds up files, each once however many names it has, and even if it
// is moved during the walk.
type diskCounter struct {
	bytes int64
	seen  map[[2]uint64]bool
}

func (t *diskCounter) add(st *unix.Stat_t) {
	id := [2]uint64{st.Dev, st.Ino}
	if t.seen[id] {
		return
	}
	t.seen[id] = true
	// An empty file costs an inode, and a sparse one costs whoever reads it.
	t.bytes = min(t.bytes+min(max(st.Size, st.Blocks*512, 256), tooLarge), tooLarge)
}

// diskUsed measures the folders, and the deleted files that the processes
// hold open. It follows no link in the folders.
func diskUsed(ctx context.Context, folders []string, tree []proctree.Process) int64 {
	t := diskCounter{seen: map[[2]uint64]bool{}}
	for _, folder := range folders {
		t.walk(ctx, unix.AT_FDCWD, folder, 0)
	}
	for _, p := range tree {
		list(unix.AT_FDCWD, "/proc/"+strconv.Itoa(p.PID)+"/fd", func(dir int, name string) bool {
			var st unix.Stat_t
			if unix.Fstatat(dir, name, &st, 0) == nil && st.Nlink == 0 && st.Mode&unix.S_IFMT == unix.S_IFREG {
				t.add(&st)
			}
			return ctx.Err() == nil
		})
	}
	return t.bytes
}

func (t *diskCounter) walk(ctx context.Context, parent int, folder string, depth int) {
	if depth > maxDepth {
		t.bytes = tooLarge
		return
	}
	list(parent, folder, func(dir int, name string) bool {
		var st unix.Stat_t
		if unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			t.add(&st)
			if st.Mode&unix.S_IFMT == unix.S_IFDIR {
				t.walk(ctx, dir, name, depth+1)
			}
		}
		return ctx.Err() == nil
	})
}

// list visits a folder's entries until visit returns false. A folder that has
// gone, or cannot be read, has none.
func list(parent int, folder string, visit func(dir int, name string) bool) {
	fd, err := unix.Openat(parent, folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), folder)
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(1024)
		for _, name := range names {
			if !visit(fd, name) {
				return
			}
		}
		if err != nil {
			return
		}
	}
}
