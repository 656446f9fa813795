package facts

import (
	"errors"
	"io"
)

// A window reads a stream forward, and remembers its latest bytes.
type window struct {
	source io.Reader
	ring   []byte
	end    int64 // how much of source was read
}

func (w *window) reaches(at int64) bool {
	return w.source != nil && at >= w.end-int64(len(w.ring))
}

// readAt needs reaches(at).
func (w *window) readAt(p []byte, at int64) (done int, err error) {
	size := int64(len(w.ring))
	for done < len(p) {
		if at < w.end {
			rest := w.ring[at%size:]
			n := copy(p[done:], rest[:min(int64(len(rest)), w.end-at)])
			done, at = done+n, at+int64(n)
			continue
		}
		n, err := w.source.Read(w.ring[w.end%size:])
		if w.end += int64(n); n == 0 && err != nil {
			return done, err
		}
	}
	return done, nil
}

var errScattered = errors.New("its tables are too scattered to read")

// A memberReader gives random access to a member of any size in a fixed amount
// of memory. It follows the scan. To go back further than it remembers, it
// unpacks the member again, which costs little: what precedes the table that
// points to it is nearly always at the start of the file.
type memberReader struct {
	scan, again window
	reopen      func() io.Reader // nil if that cannot be done
	allowance   int64            // how many more bytes may be unpacked again
}

func (r *memberReader) ReadAt(p []byte, at int64) (int, error) {
	if r.scan.reaches(at) {
		return r.scan.readAt(p, at)
	}
	if !r.again.reaches(at) {
		if r.allowance -= r.again.end; r.reopen == nil || r.allowance < 0 {
			return 0, errScattered
		}
		r.again.source, r.again.end = r.reopen(), 0
	}
	return r.again.readAt(p, at)
}
