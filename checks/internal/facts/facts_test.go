package facts

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// echo is the folder and content of each .txt member, and counts its calls.
func echo(calls *atomic.Int64) *Whole[string] {
	return &Whole[string]{
		Select: func(_ *dist.Archive, m *dist.Member) (string, bool) {
			return path.Dir(m.Name), path.Ext(m.Name) == ".txt"
		},
		MaxSize: 10,
		Compute: func(folder string, data []byte) string {
			calls.Add(1)
			return folder + ":" + string(data)
		},
	}
}

func scan(t *testing.T, f Fact, wheels ...[]byte) (Scope, []*dist.Archive) {
	t.Helper()
	var files []dist.File
	for i, data := range wheels {
		files = append(files, dist.File{Name: fmt.Sprintf("demo-1.2.3-%d-py3-none-any.whl", i), Size: int64(len(data)), Data: bytes.NewReader(data)})
	}
	store := NewStore([]Fact{&Derived[int]{Needs: []Fact{f}}, f})
	archives, err := dist.Read(t.Context(), files, dist.Options{Inspect: store.Inspect})
	if err != nil {
		t.Fatal(err)
	}
	return NewScope(store).Declare([]Fact{f}), archives
}

func TestWholeIsComputedOnceForIdenticalMembers(t *testing.T) {
	const one, other = "plumless", "buckeroo"
	if crc32.ChecksumIEEE([]byte(one)) != crc32.ChecksumIEEE([]byte(other)) {
		t.Fatal("the two contents should have one size and one CRC")
	}
	wheel := disttest.Wheel{Add: map[string]string{
		"a/1.txt": one, "a/2.txt": one, "a/3.txt": other, "b/1.txt": one, "a/1.dat": one,
		"a/fits.txt": "0123456789", "a/large.txt": "0123456789A",
	}}.Bytes()
	var calls atomic.Int64
	fact := echo(&calls)
	scope, archives := scan(t, fact, wheel, wheel, wheel)
	if calls.Load() != 4 {
		t.Errorf("computed %d times, want 4", calls.Load())
	}
	for _, a := range archives {
		for name, want := range map[string]string{"a/1.txt": "a:" + one, "a/2.txt": "a:" + one, "a/3.txt": "a:" + other, "b/1.txt": "b:" + one, "a/fits.txt": "a:0123456789"} {
			if got, status := fact.Of(scope, a, a.Member(name)); status != Computed || *got != want {
				t.Errorf("%s: status %d, want the result %q", name, status, want)
			}
		}
		for name, want := range map[string]Status{"a/large.txt": TooLarge, "a/1.dat": Absent} {
			if got, status := fact.Of(scope, a, a.Member(name)); got != nil || status != want {
				t.Errorf("%s: status %d, want %d", name, status, want)
			}
		}
	}
}

// The damaged copy declares the same size, CRC and RECORD hash as the intact one.
func TestDamagedMemberHasNoResult(t *testing.T) {
	intact := disttest.Wheel{Stored: true, Add: map[string]string{"a/1.txt": "original"}}.Bytes()
	var calls atomic.Int64
	fact := echo(&calls)
	scope, archives := scan(t, fact, bytes.Replace(intact, []byte("original"), []byte("tampered"), 1), intact)
	for i, want := range []Status{Absent, Computed} {
		if _, status := fact.Of(scope, archives[i], archives[i].Member("a/1.txt")); status != want || calls.Load() != 1 {
			t.Errorf("wheel %d: status %d after %d calls, want %d after 1", i, status, calls.Load(), want)
		}
	}
}

func TestBuffersAreReusedWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewStore(nil).buffers
		pool.put(pool.take(1))
		first := append(pool.take(memoryBudget), 1) // needs the idle buffer's share too
		second := make(chan []byte, 1)
		go func() { second <- pool.take(1) }()
		if synctest.Wait(); len(second) > 0 {
			t.Fatal("a buffer was lent past the budget")
		}
		pool.put(first)
		if got := <-second; len(got) != 0 || &got[:1][0] != &first[0] || pool.allocated != memoryBudget {
			t.Errorf("want the first buffer again, empty; %d bytes are allocated", pool.allocated)
		}
	})
}

func TestDerivedIsComputedOnceFromItsOwnNeeds(t *testing.T) {
	d, calls := new(Derived[int]), 0
	scope := NewScope(new(Store)).Declare([]Fact{d, Python})
	for range 2 {
		if got := d.Get(scope, func(Scope) int { calls++; return calls }); got != 1 {
			t.Errorf("got %d, want the first call's value", got)
		}
	}
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "not declared") {
			t.Error("a derived fact read one that only its reader declared")
		}
	}()
	d.Get(NewScope(new(Store)).Declare([]Fact{d, Python}), func(s Scope) int { Python.Full(s); return 0 })
}
