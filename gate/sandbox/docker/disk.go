package docker

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"
)

const tooLarge = 1 << 61

// A diskWatch measures how much the writable folders have grown.
type diskWatch struct {
	folders       []string
	before, limit int64
}

func newDiskWatch(ctx context.Context, folders []string, limit int64) *diskWatch {
	return &diskWatch{folders, diskUsed(ctx, folders), limit}
}

func (w *diskWatch) exceeded(ctx context.Context) bool {
	return diskUsed(ctx, w.folders)-w.before > w.limit
}

// sample calls over if the limit is exceeded before ctx ends.
func (w *diskWatch) sample(ctx context.Context, over func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
		if w.exceeded(ctx) {
			over()
			return
		}
	}
}

// diskUsed counts a tree too deep to measure as too large, and an empty file as
// its inode.
func diskUsed(ctx context.Context, folders []string) (total int64) {
	for _, folder := range folders {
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
