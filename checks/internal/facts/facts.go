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
	"slices"
	"sync"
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
	store.buffers.dropIdle()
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
