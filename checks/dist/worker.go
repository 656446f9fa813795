package dist

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

const bufferSize = 128 << 10

// A worker holds the buffers and decoders that one goroutine reuses.
type worker struct {
	section  section
	input    *bufio.Reader
	inflater io.Reader
	sink     sink
	buffer   []byte
	// own follows the file that is unpacked, and other the one that it is compared with.
	own, other readAhead
}

func newWorker() *worker {
	return &worker{input: bufio.NewReaderSize(nil, bufferSize), sink: sink{sha256: sha256.New()}, buffer: make([]byte, 32<<10)}
}

// open returns a reader of part of a file, valid until the next call.
func (w *worker) open(s *scan, offset, size int64) *bufio.Reader {
	w.section = section{s, &w.own, offset, offset + size}
	w.input.Reset(&w.section)
	return w.input
}

// unread returns how much of what was opened is left.
func (w *worker) unread() int64 {
	return w.section.end - w.section.offset + int64(w.input.Buffered())
}

// inflate returns the deflate stream in r. Given a bufio.Reader, the decoder
// takes its fast path and consumes not one byte past the stream's end.
func (w *worker) inflate(r *bufio.Reader) (io.Reader, error) {
	if w.inflater == nil {
		w.inflater = flate.NewReader(r)
		return w.inflater, nil
	}
	return w.inflater, w.inflater.(flate.Resetter).Reset(r, nil)
}

// A section is a range of a file, whose reading counts as progress.
type section struct {
	scan        *scan
	ahead       *readAhead
	offset, end int64
}

func (s *section) Read(p []byte) (int, error) {
	if s.offset >= s.end {
		return 0, io.EOF
	}
	n, err := s.ahead.readAt(s.scan, p[:min(int64(len(p)), s.end-s.offset)], s.offset)
	s.offset += int64(n)
	s.scan.advance(n)
	return n, err
}

// A readAhead serves a run of small members with one system call.
type readAhead struct {
	scan   *scan // whose bytes data has, or nil
	offset int64
	data   []byte
}

const readAheadSize = 64 << 10

func (r *readAhead) readAt(s *scan, p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if len(p) > readAheadSize/4 || end > s.Size {
		return s.ReadAt(p, offset)
	}
	if r.scan != s || offset < r.offset || end > r.offset+int64(len(r.data)) {
		r.scan, r.data = nil, slices.Grow(r.data[:0], readAheadSize)[:min(readAheadSize, s.Size-offset)]
		if _, err := s.ReadAt(r.data, offset); err != nil {
			return 0, err
		}
		r.scan, r.offset = s, offset
	}
	return copy(p, r.data[offset-r.offset:]), nil
}

var errOverrun = errors.New("more data than declared")

// A sink takes one member's bytes, and gives them to all that need them.
type sink struct {
	member    *Member
	size      int64
	sha256    hash.Hash
	crc       uint32
	needCRC   bool
	digests   map[string]hash.Hash
	content   []byte // nil unless it is kept
	inspector Inspector
	declined  bool
}

// begin readies the worker's sink for m, whose Size is what was declared.
func (w *worker) begin(s *scan, m *Member, keep bool) *sink {
	w.sink.sha256.Reset()
	w.sink = sink{member: m, sha256: w.sink.sha256, needCRC: s.Kind == Wheel}
	if keep {
		w.sink.content = make([]byte, 0, m.Size)
	}
	if s.opts.Inspect != nil && m.Type != Directory {
		w.sink.inspector = s.opts.Inspect(s.Archive, m)
	}
	return &w.sink
}

// Write refuses to pass the declared size, which is what the limits were
// checked on.
func (k *sink) Write(p []byte) (int, error) {
	if k.size += int64(len(p)); k.size > k.member.Size {
		return 0, errOverrun
	}
	k.sha256.Write(p)
	if k.needCRC {
		k.crc = crc32.Update(k.crc, crc32.IEEETable, p)
	}
	for _, h := range k.digests {
		h.Write(p)
	}
	if k.content != nil {
		k.content = append(k.content, p...)
	}
	if k.inspector != nil && !k.declined {
		_, err := k.inspector.Write(p)
		k.declined = err != nil
	}
	return len(p), nil
}

// end completes the member.
func (k *sink) end(valid bool) {
	m := k.member
	if valid {
		m.Read, m.Content = true, k.content
		k.sha256.Sum(m.SHA256[:0])
		if k.digests != nil {
			m.Digests = make(map[string][]byte, len(k.digests))
			for name, h := range k.digests {
				m.Digests[name] = h.Sum(nil)
			}
		}
	}
	if k.inspector != nil {
		k.inspector.Close()
	}
}

// A pool runs jobs on every core, the costliest first, so that no large member
// is left to run alone at the end. Jobs may add jobs.
type pool struct {
	mu      sync.Mutex
	changed sync.Cond
	waiting []job // the costliest last
	running int
}

type job struct {
	cost int64
	do   func(*worker)
}

func newPool() *pool {
	p := &pool{}
	p.changed.L = &p.mu
	return p
}

func (p *pool) add(cost int64, do func(*worker)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, _ := slices.BinarySearchFunc(p.waiting, cost, func(j job, cost int64) int { return cmp.Compare(j.cost, cost) })
	p.waiting = slices.Insert(p.waiting, i, job{cost, do})
	p.changed.Signal()
}

// drain returns when no job is left. Once ctx ends, waiting jobs are dropped.
// One worker starts only when spare is nil or closed.
func (p *pool) drain(ctx context.Context, spare <-chan struct{}) {
	var workers sync.WaitGroup
	drained := make(chan struct{})
	for i := range runtime.GOMAXPROCS(0) - 1 {
		workers.Go(func() {
			if i == 0 && spare != nil {
				select {
				case <-spare:
				case <-drained:
					return
				}
			}
			p.work(ctx, newWorker())
		})
	}
	p.work(ctx, newWorker())
	close(drained)
	workers.Wait()
}

// work holds the lock except during a job.
func (p *pool) work(ctx context.Context, w *worker) {
	p.mu.Lock()
	for len(p.waiting) > 0 || p.running > 0 {
		if len(p.waiting) == 0 {
			p.changed.Wait()
			continue
		}
		next := p.waiting[len(p.waiting)-1]
		p.waiting = p.waiting[:len(p.waiting)-1]
		p.running++
		p.mu.Unlock()
		if ctx.Err() == nil {
			next.do(w)
		}
		p.mu.Lock()
		p.running--
	}
	p.changed.Broadcast()
	p.mu.Unlock()
}
