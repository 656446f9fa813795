package candidate

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// maxReadAgain is the most that one call of ReadMembers returns.
const maxReadAgain = 512 << 20

// ReadMembers reads some members of one of the scanned archives again. It
// returns only content that has the checksum which the scan found.
func (files Files) ReadMembers(ctx context.Context, scanned []*dist.Archive, archive string, names []string) map[string][]byte {
	r := &rereading{wanted: map[string]*dist.Member{}, found: map[string][]byte{}}
	i := slices.IndexFunc(scanned, func(a *dist.Archive) bool { return a.Name == archive })
	if i < 0 {
		return r.found
	}
	left := int64(maxReadAgain)
	for _, name := range names {
		if m := scanned[i].Member(name); m != nil && m.Read && m.Size <= min(left, sourcetree.MaxRead) {
			r.wanted[name], left = m, left-m.Size
		}
	}
	source := files[i : i+1].Sources()
	if len(r.wanted) > 0 && scanned[i].Kind == dist.Wheel {
		r.fromZip(ctx, source[0])
	}
	if len(r.found) < len(r.wanted) {
		ctx, r.done = context.WithCancel(ctx)
		defer r.done()
		_, _ = dist.Read(ctx, source, dist.Options{Inspect: r.inspect}) // Confirm reports a file that has changed
	}
	return r.found
}

type rereading struct {
	wanted map[string]*dist.Member
	done   context.CancelFunc

	mu    sync.Mutex
	found map[string][]byte
}

// fromZip unpacks only the wanted members, where dist.Read unpacks all.
func (r *rereading) fromZip(ctx context.Context, file dist.File) {
	archive, _ := zip.NewReader(file.Data, file.Size)
	if archive == nil {
		return
	}
	for _, f := range archive.File {
		if m := r.wanted[f.Name]; m != nil && ctx.Err() == nil {
			if content, err := f.Open(); err == nil {
				data := make([]byte, m.Size)
				_, _ = io.ReadFull(content, data) // keep compares the checksum
				content.Close()
				r.keep(m, data)
			}
		}
	}
}

func (r *rereading) keep(m *dist.Member, data []byte) {
	if sha256.Sum256(data) != m.SHA256 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.found[m.Name] = data; len(r.found) == len(r.wanted) && r.done != nil {
		r.done()
	}
}

func (r *rereading) inspect(_ *dist.Archive, m *dist.Member) dist.Inspector {
	if wanted := r.wanted[m.Name]; wanted != nil {
		return &memberCopy{r: r, member: wanted}
	}
	return nil
}

type memberCopy struct {
	r      *rereading
	member *dist.Member
	data   bytes.Buffer
}

func (c *memberCopy) Write(p []byte) (int, error) {
	if int64(c.data.Len()+len(p)) > c.member.Size {
		return 0, io.ErrShortWrite
	}
	return c.data.Write(p)
}

func (c *memberCopy) Close() { c.r.keep(c.member, c.data.Bytes()) }
