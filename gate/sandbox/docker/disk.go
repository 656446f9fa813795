package docker

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/system"
)

const tooLarge = 1 << 61

func (c *container) overDiskLimit(ctx context.Context) bool {
	return c.diskUsed(ctx)-c.diskBefore > c.spec.Limits.Disk
}

// sampleDisk calls over if the limit is exceeded before ctx ends.
func (c *container) sampleDisk(ctx context.Context, over func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
		if c.overDiskLimit(ctx) {
			over()
			return
		}
	}
}

// diskUsed counts a tree too deep to measure as too large, and an empty file as
// its inode.
func (c *container) diskUsed(ctx context.Context) (total int64) {
	for _, folder := range system.Writable(c.spec.Host) {
		// The separator makes the walk enter a folder that is named by a link.
		_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if err == nil {
				total = min(total+min(max(info.Size(), 256), tooLarge), tooLarge)
			} else if len(path) > 1000 && !errors.Is(err, fs.ErrNotExist) {
				total = tooLarge
			}
			return ctx.Err()
		})
	}
	return total
}
