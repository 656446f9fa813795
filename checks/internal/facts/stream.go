package facts

import (
	"io"
	"iter"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
)

// A Stream is a fact that is found in a member of any size as it is unpacked.
type Stream[T any] struct {
	// Open returns nil for a member that the fact is not about.
	Open func(*dist.Archive, *dist.Member) Scanner[T]
}

// A Scanner reads one member. An error from Write declines the rest of it.
type Scanner[T any] interface {
	io.Writer
	// Result is called once, and returns false if there is nothing to keep.
	Result() (T, bool)
}

// A memberKey has the hash because an archive can have one name twice.
type memberKey struct {
	archive, name string
	sum           [32]byte
}

type streamResults[T any] struct {
	mu     sync.Mutex
	values map[memberKey]T
}

func (f *Stream[T]) id() Fact { return f }

func (f *Stream[T]) addTo(s *Store) {
	results := &streamResults[T]{values: map[memberKey]T{}}
	s.results[f] = results
	s.streams = append(s.streams, func(a *dist.Archive, m *dist.Member) dist.Inspector {
		if scanner := f.Open(a, m); scanner != nil {
			return &streamInspector[T]{scanner, results, a.Name, m}
		}
		return nil
	})
}

type streamInspector[T any] struct {
	Scanner[T]
	results *streamResults[T]
	archive string
	member  *dist.Member
}

func (i *streamInspector[T]) Close() {
	if value, ok := i.Result(); ok && i.member.Read {
		i.results.mu.Lock()
		defer i.results.mu.Unlock()
		i.results.values[memberKey{i.archive, i.member.Name, i.member.SHA256}] = value
	}
}

// In yields the members of a that have a result, in the archive's order.
func (f *Stream[T]) In(s Scope, a *dist.Archive) iter.Seq2[*dist.Member, T] {
	s.require(f)
	results, _ := s.store.results[f].(*streamResults[T])
	return func(yield func(*dist.Member, T) bool) {
		for i := 0; results != nil && i < len(a.Members); i++ {
			m := &a.Members[i]
			if value, ok := results.values[memberKey{a.Name, m.Name, m.SHA256}]; ok && !yield(m, value) {
				return
			}
		}
	}
}
