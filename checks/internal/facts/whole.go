package facts

import (
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
)

// A Whole is a fact that is computed from all of a member's bytes. Members
// share a result if they have the same variant and the same SHA-256, as the
// reader measured it.
type Whole[T any] struct {
	// Select says whether the fact is about a member. The variant is all that
	// Compute may know of its name.
	Select func(*dist.Archive, *dist.Member) (variant string, ok bool)
	// MaxSize is the size of the largest member, up to the memory budget.
	MaxSize int64
	// Compute must not keep or change data. For an io.ReaderAt, use bytes.NewReader.
	Compute func(variant string, data []byte) T
	// Size, if set, estimates a result's memory. Past MaxKept in all, the fact is Full.
	Size    func(T) int
	MaxKept int
}

// A Status says whether a member has a result.
type Status uint8

// The statuses.
const (
	Absent   Status = iota // not selected, not read or not gathered, or the fact is Full
	TooLarge               // past MaxSize
	Computed
)

type contentKey struct {
	sum     [32]byte
	variant string
}

type wholeResults[T any] struct {
	mu     sync.Mutex
	values map[contentKey]*T
	kept   int
}

func (f *Whole[T]) tooLarge(m *dist.Member) bool { return m.Size > min(f.MaxSize, memoryBudget) }

func (f *Whole[T]) id() Fact { return f }

func (f *Whole[T]) addTo(s *Store) {
	results := &wholeResults[T]{values: map[contentKey]*T{}}
	s.results[f] = results
	s.wholes = append(s.wholes, func(a *dist.Archive, m *dist.Member) consumer { return f.consumer(results, a, m) })
}

func (f *Whole[T]) consumer(results *wholeResults[T], a *dist.Archive, m *dist.Member) consumer {
	variant, ok := f.Select(a, m)
	if !ok || f.tooLarge(m) {
		return nil
	}
	return &wholeConsumer[T]{f, results, variant}
}

// Inspect is [Store.Inspect] for this fact alone. It is nil if the store does not gather it.
func (f *Whole[T]) Inspect(s *Store, a *dist.Archive, m *dist.Member) dist.Inspector {
	if results, ok := s.results[f].(*wholeResults[T]); ok {
		if c := f.consumer(results, a, m); c != nil {
			return &inspector{member: m, buffers: s.buffers, consumers: []consumer{c}, data: s.buffers.take(int(m.Size))}
		}
	}
	return nil
}

type wholeConsumer[T any] struct {
	fact    *Whole[T]
	results *wholeResults[T]
	variant string
}

func (c *wholeConsumer[T]) knows(sum [32]byte) bool {
	c.results.mu.Lock()
	defer c.results.mu.Unlock()
	return c.results.values[contentKey{sum, c.variant}] != nil
}

func (c *wholeConsumer[T]) consume(sum [32]byte, data []byte) {
	c.fact.computeOnce(c.results, contentKey{sum, c.variant}, data)
}

// computeOnce does not wait for another worker that has the same content,
// since no result is read before the scan is over.
func (f *Whole[T]) computeOnce(results *wholeResults[T], key contentKey, data []byte) {
	results.mu.Lock()
	if results.values[key] != nil || results.kept > f.MaxKept {
		results.mu.Unlock()
		return
	}
	value := new(T)
	results.values[key] = value
	results.mu.Unlock()

	if *value = f.Compute(key.variant, data); f.Size != nil {
		results.mu.Lock()
		defer results.mu.Unlock()
		results.kept += f.Size(*value)
	}
}

// Full reports whether the results were past MaxKept. No member then has one.
func (f *Whole[T]) Full(s Scope) bool {
	s.require(f)
	results, _ := s.store.results[f].(*wholeResults[T])
	return results != nil && results.kept > f.MaxKept
}

// Of returns a member's result, which is nil unless the status is Computed.
func (f *Whole[T]) Of(s Scope, a *dist.Archive, m *dist.Member) (*T, Status) {
	s.require(f)
	results, _ := s.store.results[f].(*wholeResults[T])
	variant, selected := f.Select(a, m)
	if results == nil || !selected || !m.Read || results.kept > f.MaxKept {
		return nil, Absent
	}
	if f.tooLarge(m) {
		return nil, TooLarge
	}
	if value := results.values[contentKey{m.SHA256, variant}]; value != nil {
		return value, Computed
	}
	return nil, Absent
}
