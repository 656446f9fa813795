package facts

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// A copier's result is the name of its wheel, then all that it was shown.
type copier struct{ strings.Builder }

func (c *copier) Result() (string, bool) { return c.String(), true }

func copies(anyWheel bool) *Stream[string] {
	return &Stream[string]{AnyWheel: anyWheel, Open: func(a *dist.Archive, m *dist.Member) Scanner[string] {
		if m.Name != "a/1.txt" {
			return nil
		}
		c := new(copier)
		c.WriteString(a.Name + ":")
		return c
	}}
}

// oneWorker makes sure that a member is read before its twin is begun.
func oneWorker(t *testing.T) {
	t.Helper()
	before := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func wheelWith(content string) []byte {
	return disttest.Wheel{Stored: true, Add: map[string]string{"a/1.txt": content}}.Bytes()
}

func TestOnlyAnyWheelStreamsShareResults(t *testing.T) {
	oneWorker(t)
	for anyWheel, want := range map[bool]int{true: 1, false: 3} {
		fact, wheel := copies(anyWheel), wheelWith("same")
		scope, archives := scan(t, fact, wheel, wheel, wheel)
		readIn := map[string]bool{}
		for _, a := range archives {
			m := a.Member("a/1.txt")
			from, content, _ := strings.Cut(maps.Collect(fact.In(scope, a))[m], ":")
			if readIn[from] = true; content != "same" || !m.Read || m.SHA256 != sha256.Sum256([]byte("same")) {
				t.Errorf("%s: result %q for the member %+v", a.Name, content, m)
			}
		}
		if len(readIn) != want {
			t.Errorf("AnyWheel %t: read in %d wheels, want %d", anyWheel, len(readIn), want)
		}
	}
}

// All three declare one size and one CRC, and differ only in their last bytes.
func TestDifferingMemberIsNoRepeat(t *testing.T) {
	oneWorker(t)
	for _, size := range []int{0, 16<<10 - 4, 200 << 10} {
		start := strings.Repeat("x", size)
		contents := []string{start + "plumless", start + "buckeroo", ""}
		wheels := [][]byte{wheelWith(contents[0]), wheelWith(contents[1]), bytes.Replace(wheelWith(contents[0]), []byte("plumless"), []byte("tampered"), 1)}
		for first := range wheels {
			fact := copies(true)
			scope, archives := scan(t, fact, wheels[first], wheels[(first+1)%3], wheels[(first+2)%3])
			for i, a := range archives {
				m, want := a.Member("a/1.txt"), contents[(first+i)%3]
				_, got, _ := strings.Cut(maps.Collect(fact.In(scope, a))[m], ":")
				intact := want != ""
				if got != want || m.Read != intact || intact != (len(a.Faults) == 0) || intact && m.SHA256 != sha256.Sum256([]byte(want)) {
					t.Errorf("size %d, order %d, wheel %d: read %t, faults %v, right result %t", size, first, i, m.Read, a.Faults, got == want)
				}
			}
		}
	}
}

func TestRepeatIsReadForAnotherVariant(t *testing.T) {
	oneWorker(t)
	fact, wheel := echo(new(atomic.Int64)), wheelWith("same")
	fact.Select = func(a *dist.Archive, m *dist.Member) (string, bool) { return a.Name, m.Name == "a/1.txt" }
	scope, archives := scan(t, fact, wheel, wheel)
	for _, a := range archives {
		if got, status := fact.Of(scope, a, a.Member("a/1.txt")); status != Computed || *got != a.Name+":same" {
			t.Errorf("%s: status %d, want its own result", a.Name, status)
		}
	}
}
