// Package facts holds what rules need to know beyond an archive's list of
// members. A fact is a package-level value of one of three types:
//
//   - [Stream] sees a member's bytes as they are unpacked.
//   - [Whole] gets a member in memory, once for all identical members.
//   - [Derived] is computed after the scan, when the first rule asks for it.
//
// To add a fact, declare it in a file of its own and list it in the needs of
// the rules that read it. There is no registry: the scan gathers what the
// enabled rules need, and to read a fact that was not declared panics.
package facts

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
)

// A Fact is a [Stream], a [Whole] or a [Derived], by pointer.
type Fact interface {
	// addTo has the store gather what the fact needs.
	addTo(*Store)
	// id is the same for a fact and for a struct that embeds it.
	id() Fact
}

// A Scope gives one rule, or one derived fact, the facts that it declared.
type Scope struct {
	store    *Store
	declared []Fact
	derived  *sync.Map // from a *Derived[T] to its func() T
}

// NewScope starts a run of the rules, once the scan is over. Nothing is
// declared in it yet.
func NewScope(store *Store) Scope {
	if store.buffers != nil {
		store.buffers.dropIdle()
	}
	windows.dropIdle()
	return Scope{store: store, derived: new(sync.Map)}
}

// Declare returns a scope of the same run in which just these facts can be read.
func (s Scope) Declare(needs []Fact) Scope {
	s.declared = needs
	return s
}

// require panics because an undeclared fact may not have been gathered, and a
// rule that saw no facts would pass.
func (s Scope) require(f Fact) {
	if !slices.ContainsFunc(s.declared, func(d Fact) bool { return d.id() == f }) {
		panic(fmt.Sprintf("a fact of type %T is used, but is not declared in needs", f))
	}
}

// A Derived is a value that is computed once in a run and shared by rules.
type Derived[T any] struct {
	Needs []Fact // the facts that it is computed from
}

func (d *Derived[T]) id() Fact       { return d }
func (d *Derived[T]) addTo(s *Store) { s.add(d.Needs) }

// Get returns the value. The first call of a run computes it.
func (d *Derived[T]) Get(s Scope, compute func(Scope) T) T {
	s.require(d)
	get, ok := s.derived.Load(d)
	if !ok {
		get, _ = s.derived.LoadOrStore(d, sync.OnceValue(func() T { return compute(s.Declare(d.Needs)) }))
	}
	return get.(func() T)()
}

// A Stream is a fact that is found in a member of any size as it is unpacked.
type Stream[T any] struct {
	// Open returns nil for a member that the fact is not about.
	Open func(*dist.Archive, *dist.Member) Scanner[T]
	// AnyWheel says that Open treats all wheels alike, so that members with the
	// same name and content can share a result.
	AnyWheel bool
	// Size, if set, estimates a result's memory. Past MaxKept in all, the fact is Full.
	Size    func(T) int
	MaxKept int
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
	kept   int
}

func (f *Stream[T]) id() Fact { return f }

func (f *Stream[T]) addTo(s *Store) {
	results := &streamResults[T]{values: map[memberKey]T{}}
	s.results[f] = results
	s.streams = append(s.streams, func(a *dist.Archive, m *dist.Member) dist.Inspector {
		if scanner := f.Open(a, m); scanner != nil {
			return &streamInspector[T]{scanner, f, results, a.Name, m, ""}
		}
		return nil
	})
}

type streamInspector[T any] struct {
	Scanner[T]
	fact    *Stream[T]
	results *streamResults[T]
	archive string
	member  *dist.Member
	from    string // the archive whose result is shared, if the scanner saw nothing
}

func (i *streamInspector[T]) mayShare() bool       { return i.fact.AnyWheel }
func (i *streamInspector[T]) share(archive string) { i.from = archive }

func (i *streamInspector[T]) SetReopen(reopen func() io.Reader) {
	if r, ok := i.Scanner.(reopener); ok {
		r.SetReopen(reopen)
	}
}

func (i *streamInspector[T]) Close() {
	value, ok := i.Result()
	if i.from != "" {
		i.results.mu.Lock()
		value, ok = i.results.values[memberKey{i.from, i.member.Name, i.member.SHA256}]
		i.results.mu.Unlock()
	}
	if ok && i.member.Read {
		i.results.mu.Lock()
		defer i.results.mu.Unlock()
		if i.fact.Size != nil {
			i.results.kept += i.fact.Size(value)
		}
		if i.results.kept > i.fact.MaxKept {
			i.results.values = nil
			return
		}
		i.results.values[memberKey{i.archive, i.member.Name, i.member.SHA256}] = value
	}
}

// Full reports whether the results were past MaxKept. No member then has one.
func (f *Stream[T]) Full(s Scope) bool {
	s.require(f)
	results, _ := s.store.results[f].(*streamResults[T])
	return results != nil && results.kept > f.MaxKept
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
