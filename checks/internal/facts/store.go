package facts

import (
	"io"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
)

// A Store gathers facts from members during the scan. The zero value gathers none.
type Store struct {
	results map[Fact]any // a *streamResults[T] or a *wholeResults[T]
	streams []func(*dist.Archive, *dist.Member) dist.Inspector
	wholes  []func(*dist.Archive, *dist.Member) consumer
	buffers *bufferPool
}

// NewStore returns a store for these facts and those that they are derived from.
func NewStore(needs []Fact) *Store {
	s := &Store{results: map[Fact]any{}, buffers: newBufferPool(memoryBudget)}
	s.add(needs)
	return s
}

func (s *Store) add(needs []Fact) {
	for _, f := range needs {
		if s.results[f] == nil {
			f.addTo(s)
		}
	}
}

// Inspect is a [dist.Options] Inspect function. It waits while the buffers for
// whole members are all in use.
func (s *Store) Inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	in := &inspector{member: m, buffers: s.buffers}
	for _, open := range s.streams {
		if stream := open(a, m); stream != nil {
			in.streams = append(in.streams, stream)
		}
	}
	for _, open := range s.wholes {
		if c := open(a, m); c != nil {
			in.consumers = append(in.consumers, c)
		}
	}
	if in.consumers != nil {
		in.data = s.buffers.take(int(m.Size))
	} else if in.streams == nil {
		return nil
	}
	in.reading = slices.Clone(in.streams)
	return in
}

// An inspector shows one member to every fact that wants it.
type inspector struct {
	member           *dist.Member
	streams, reading []dist.Inspector // all, and those that have not declined the rest
	consumers        []consumer
	buffers          *bufferPool
	data             []byte // shared by the consumers; the reader never writes past the declared size
}

// A consumer computes a [Whole] fact of one member.
type consumer interface {
	knows(sum [32]byte) bool
	consume(sum [32]byte, data []byte)
}

// A sharer can take the result of a [Stream] fact from another wheel.
type sharer interface {
	mayShare() bool
	share(archive string)
}

// Repeat reports whether every fact can do without the member's bytes, given
// that they are those of m, which was inspected under the same name in a.
func (in *inspector) Repeat(a *dist.Archive, m *dist.Member) bool {
	if slices.ContainsFunc(in.consumers, func(c consumer) bool { return !c.knows(m.SHA256) }) ||
		slices.ContainsFunc(in.streams, func(s dist.Inspector) bool { return !s.(sharer).mayShare() }) {
		return false
	}
	for _, stream := range in.streams {
		stream.(sharer).share(a.Name)
	}
	in.consumers = nil
	return true
}

// A reopener is given a way to read its member again.
type reopener interface{ SetReopen(func() io.Reader) }

func (in *inspector) SetReopen(reopen func() io.Reader) {
	for _, stream := range in.streams {
		stream.(reopener).SetReopen(reopen)
	}
}

func (in *inspector) Write(p []byte) (int, error) {
	in.reading = slices.DeleteFunc(in.reading, func(stream dist.Inspector) bool {
		_, declined := stream.Write(p)
		return declined != nil
	})
	if in.consumers != nil {
		in.data = append(in.data, p...)
	} else if len(in.reading) == 0 {
		return len(p), io.EOF
	}
	return len(p), nil
}

func (in *inspector) Close() {
	for _, stream := range in.streams {
		stream.Close()
	}
	for _, c := range in.consumers {
		if in.member.Read {
			c.consume(in.member.SHA256, in.data)
		}
	}
	if in.data != nil {
		in.buffers.put(in.data)
	}
}

const (
	// memoryBudget is the most bytes of buffers, idle ones included, over all workers.
	memoryBudget = 64 << 20
	// minBuffer fits nearly every module, so that a worker's first buffer is reused.
	minBuffer = 256 << 10
)

// A bufferPool lends buffers for whole members. A worker holds one at a time
// and always returns it, so waiting for one cannot deadlock.
type bufferPool struct {
	mu        sync.Mutex
	returned  sync.Cond
	idle      [][]byte
	allocated int
	budget    int
}

func newBufferPool(budget int) *bufferPool {
	p := &bufferPool{budget: budget}
	p.returned.L = &p.mu
	return p
}

// take returns an empty buffer with room for size bytes, at most the budget.
func (p *bufferPool) take(size int) []byte {
	size = max(size, minBuffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if i := slices.IndexFunc(p.idle, func(b []byte) bool { return cap(b) >= size }); i >= 0 {
			buffer := p.idle[i]
			p.idle = slices.Delete(p.idle, i, i+1)
			return buffer
		}
		if p.dropIdleLocked(); p.allocated+size <= p.budget {
			p.allocated += size
			return make([]byte, 0, size)
		}
		p.returned.Wait()
	}
}

func (p *bufferPool) put(buffer []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, buffer[:0])
	p.returned.Broadcast()
}

func (p *bufferPool) dropIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropIdleLocked()
}

func (p *bufferPool) dropIdleLocked() {
	for _, buffer := range p.idle {
		p.allocated -= cap(buffer)
	}
	p.idle = nil
}
