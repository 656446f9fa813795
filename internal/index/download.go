package index

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/internal/fsx"
)

// MaxRequests is how many requests are made of an index at once.
const MaxRequests = 8

var readableName = regexp.MustCompile(`^[A-Za-z0-9][\w.!+-]*\.(whl|tar\.gz)$`)

// Readable reports whether the file is of a kind that the gate reads, and its name is safe as a path.
func (f File) Readable() bool { return len(f.Name) <= 248 && readableName.MatchString(f.Name) }

// DownloadAll saves Readable files in dir as DownloadChecked does, and returns how
// many bytes of room are left. If they do not fit, the error is fsx.ErrTooLarge.
func (c *Client) DownloadAll(ctx context.Context, files []File, dir string, room int64) (int64, error) {
	unsized := int64(0)
	for _, f := range files {
		if !f.Readable() {
			return 0, fmt.Errorf("%.200q is not the name of a wheel or an sdist", f.Name)
		}
		if room -= f.Size; room < 0 {
			return 0, fsx.ErrTooLarge
		}
		if f.Size == 0 {
			unsized++
		}
	}
	share := room / max(unsized, 1) // for each file whose size the index does not give
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(MaxRequests)
	for _, f := range files {
		group.Go(func() error {
			_, err := c.DownloadChecked(ctx, f, cmp.Or(f.Size, share), filepath.Join(dir, f.Name))
			return err
		})
	}
	err := group.Wait()
	for _, f := range files {
		if info, err := os.Stat(filepath.Join(dir, f.Name)); err == nil && f.Size == 0 {
			room -= info.Size()
		}
	}
	return room, err
}
