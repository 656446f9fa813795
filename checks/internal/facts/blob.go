package facts

import (
	"encoding/hex"
	"hash"
	"io"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// BlobID is the ID that git would give each member. It is gathered only after
// [Store.HashBlobs], so a check with no commit does not pay for it.
var BlobID = new(blobID)

type blobID struct{ _ byte } // with a size, so that its address is its own

func (*blobID) addTo(*Store) {}
func (f *blobID) id() Fact   { return f }

// blobIDs are kept by SHA-256, since an ID depends on the content alone.
type blobIDs struct {
	mu    sync.Mutex
	bySum map[[32]byte]string
}

// HashBlobs has the store gather BlobID. Call it before the scan, which
// waits for format only when it comes to the first member.
func (s *Store) HashBlobs(format func() (sourcetree.Format, bool)) {
	ids := &blobIDs{bySum: map[[32]byte]string{}}
	s.results[BlobID] = ids
	s.streams = append(s.streams, func(_ *dist.Archive, m *dist.Member) dist.Inspector {
		if f, ok := format(); ok {
			return &blobHasher{Hash: f.NewHash(m.Size), ids: ids, member: m}
		}
		return nil
	})
}

// Of returns a member's ID, or "" if it was not hashed.
func (f *blobID) Of(s Scope, m *dist.Member) string {
	s.require(f)
	if ids, ok := s.store.results[f].(*blobIDs); ok && m.Read {
		return ids.bySum[m.SHA256]
	}
	return ""
}

type blobHasher struct {
	hash.Hash
	ids    *blobIDs
	member *dist.Member
	shared bool // it saw nothing, as another wheel's member gave the ID
	sum    [32]byte
}

func (h *blobHasher) mayShare() bool             { return true }
func (h *blobHasher) share(string)               { h.shared = true }
func (h *blobHasher) SetReopen(func() io.Reader) {}

func (h *blobHasher) Close() {
	if h.member.Read && !h.shared {
		var digits [64]byte
		id := string(hex.AppendEncode(digits[:0], h.Sum(h.sum[:0])))
		h.ids.mu.Lock()
		defer h.ids.mu.Unlock()
		h.ids.bySum[h.member.SHA256] = id
	}
}
