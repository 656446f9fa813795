package facts

import (
	"encoding/hex"
	"hash"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// BlobID is the ID that git would give each member. It is gathered only after
// [Store.HashBlobs], so a check with no commit does not pay for it.
var BlobID = new(blobID)

type blobID struct{ Stream[string] }

func (*blobID) addTo(*Store) {}

// HashBlobs has the store gather BlobID. Call it before the scan, which
// waits for format only when it comes to the first member.
func (s *Store) HashBlobs(format func() (sourcetree.Format, bool)) {
	stream := &Stream[string]{Open: func(_ *dist.Archive, m *dist.Member) Scanner[string] {
		if f, ok := format(); ok {
			return blobScanner{f.NewHash(m.Size)}
		}
		return nil
	}, AnyWheel: true}
	stream.addTo(s)
	s.results[BlobID.id()] = s.results[stream]
}

type blobScanner struct{ hash.Hash }

func (s blobScanner) Result() (string, bool) { return hex.EncodeToString(s.Sum(nil)), true }
