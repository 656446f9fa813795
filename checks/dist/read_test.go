package dist

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

const (
	wheelName = "demo-1.2.3-py3-none-any.whl"
	sdistName = "demo-1.2.3.tar.gz"
)

func file(name string, data []byte) File {
	return File{Name: name, Size: int64(len(data)), Data: bytes.NewReader(data)}
}

// read reads one archive, and checks what holds however damaged it is.
func read(t testing.TB, name string, data []byte) *Archive {
	t.Helper()
	archives, err := Read(context.Background(), []File{file(name, data)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	a := archives[0]
	if want := fmt.Sprintf("%x", sha256.Sum256(data)); a.SHA256 != want {
		t.Fatalf("SHA256 is %q, want %s", a.SHA256, want)
	}
	if sound(a) {
		for _, m := range a.Members {
			if !m.Read || a.Partial {
				t.Fatalf("no fault, but %q has Read %v and Partial is %v", m.Name, m.Read, a.Partial)
			}
		}
	}
	return a
}

// sound reports whether a private index would take the archive.
func sound(a *Archive) bool {
	for _, f := range a.Faults {
		if f.Kind != Policy {
			return false
		}
	}
	return true
}

func wantFault(t *testing.T, a *Archive, kind FaultKind, text string) {
	t.Helper()
	if kind == Policy && !sound(a) {
		t.Errorf("faults are %+v, want only Policy", a.Faults)
	}
	for _, f := range a.Faults {
		if f.Kind == kind && strings.Contains(f.Message, text) {
			return
		}
	}
	t.Errorf("faults are %+v, want one of kind %d with %q", a.Faults, kind, text)
}

func wantNoFault(t testing.TB, a *Archive) {
	t.Helper()
	if len(a.Faults) > 0 {
		t.Fatalf("%s has faults: %+v", a.Name, a.Faults)
	}
}

func TestParseName(t *testing.T) {
	for name, want := range map[string]string{
		wheelName:                    "wheel demo 1.2.3",
		"A_b-1!2-3-cp39-abi3-x.whl":  "wheel A_b 1!2",
		"demo-1.2.3.whl":             "wheel  ",
		"old-style-name-1.0.tar.gz":  "sdist old-style-name 1.0",
		"demo.tar.gz":                "sdist  ",
		"demo-1.0-py3-none-any.WHL":  "  ",
		"demo-1.2.3.tar.gz.sigstore": "  ",
	} {
		kind, project, version := ParseName(name)
		if got := string(kind) + " " + project + " " + version; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

type collector struct {
	bytes.Buffer
	done func(content string)
}

func (c *collector) Close() { c.done(c.String()) }

func TestReadGivesEveryMemberToTheInspectorOnce(t *testing.T) {
	add := map[string]string{"demo/big.txt": strings.Repeat("some text\n", 300_000), "demo/empty": "", "demo/é.txt": "x"}
	files := []File{
		file(wheelName, disttest.Wheel{Add: add, Stored: true}.Bytes()),
		file(sdistName, disttest.Sdist{Add: add}.Bytes()),
		file("demo-1.2.3-py2-none-any.whl", disttest.Wheel{Add: add}.Bytes()),
	}
	var seen sync.Map
	var done, total, calls int64
	archives, err := Read(t.Context(), files, Options{
		Progress: func(d, all int64) {
			if d < done || d > all {
				t.Errorf("progress went from %d to %d of %d", done, d, all)
			}
			done, total, calls = d, all, calls+1
		},
		Inspect: func(a *Archive, m *Member) Inspector {
			return &collector{done: func(content string) {
				if _, twice := seen.Swap(a.Name+m.Name, content); twice || !m.Read {
					t.Errorf("%s: seen twice is %v, Read is %v", m.Name, twice, m.Read)
				}
			}}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := files[0].Size + files[1].Size + files[2].Size; done != want || total != want || calls < 2 {
		t.Errorf("progress ended at %d of %d after %d calls, want %d", done, total, calls, want)
	}
	for i, a := range archives {
		wantNoFault(t, a)
		if a.Name != files[i].Name || a.Metadata.Get("version") != "1.2.3" {
			t.Errorf("archive %d is %s, with %+v", i, a.Name, a.Metadata)
		}
		for name, want := range add {
			if a.Kind == Sdist {
				name = a.Root + "/" + name
			}
			m := a.Member(name)
			if got, _ := seen.Load(a.Name + name); got != want || m.SHA256 != sha256.Sum256([]byte(want)) || m.Size != int64(len(want)) || m.Content != nil {
				t.Errorf("%s: %s was misread", a.Name, name)
			}
		}
	}
}

type decliner struct{ writes *atomic.Int32 }

func (d decliner) Write([]byte) (int, error) { d.writes.Add(1); return 0, io.EOF }
func (d decliner) Close()                    {}

func TestAnInspectorMayDecline(t *testing.T) {
	var writes atomic.Int32
	f := file(wheelName, disttest.Wheel{Add: map[string]string{"big": strings.Repeat("x", 4<<20)}}.Bytes())
	archives, err := Read(t.Context(), []File{f}, Options{Inspect: func(*Archive, *Member) Inspector { return decliner{&writes} }})
	if err != nil {
		t.Fatal(err)
	}
	wantNoFault(t, archives[0])
	if got := int(writes.Load()); got != len(archives[0].Members) {
		t.Errorf("%d writes, want one a member", got)
	}
}

type brokenDisk struct{}

func (brokenDisk) ReadAt([]byte, int64) (int, error) { return 0, io.ErrClosedPipe }

func TestOnlyTheDiskAndTheContextGiveErrors(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, data := range map[string][]byte{wheelName: disttest.Wheel{}.Bytes(), sdistName: disttest.Sdist{}.Bytes()} {
		size := int64(len(data))
		for want, f := range map[error]File{
			io.ErrClosedPipe:    {name, size, brokenDisk{}},
			io.ErrUnexpectedEOF: {name, size + 1, bytes.NewReader(data)},
		} {
			if _, err := Read(t.Context(), []File{f}, Options{}); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
		if _, err := Read(ended, []File{file(name, data)}, Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v after cancelling", name, err)
		}
	}
	wantFault(t, read(t, "demo.egg", nil), Damaged, "neither")
}

func TestDigestsFollowRecord(t *testing.T) {
	a := read(t, wheelName, disttest.Wheel{
		Add:  map[string]string{"a,b": "text"},
		Info: map[string]string{"RECORD": "\"a,b\",sha512=x,4\r\ndemo/core.py,sha256=x,1\r\n"},
	}.Bytes())
	want := sha512.Sum512([]byte("text"))
	if got := a.Member("a,b").Digests["sha512"]; !bytes.Equal(got, want[:]) || a.Member("demo/core.py").Digests != nil {
		t.Errorf("digests are %x and %x", got, a.Member("demo/core.py").Digests)
	}
}

func TestAnyChangedByteIsNoticedOrHarmless(t *testing.T) {
	contents := func(a *Archive) (text string) {
		for _, m := range a.Members {
			text += fmt.Sprintf("%q %d %x\n", m.Name, m.Size, m.SHA256)
		}
		return text
	}
	for _, d := range []struct {
		name string
		data []byte
	}{
		{wheelName, disttest.Wheel{}.Bytes()},
		{wheelName, disttest.Wheel{Stored: true}.Bytes()},
		{wheelName, streamed("a.py", "b.py")},
		{sdistName, disttest.Sdist{}.Bytes()},
	} {
		want := contents(read(t, d.name, d.data))
		for at := range d.data {
			for _, bits := range []byte{1 << (at % 8), 0xff} {
				changed := bytes.Clone(d.data)
				changed[at] ^= bits
				if a := read(t, d.name, changed); sound(a) && contents(a) != want {
					t.Fatalf("%s: byte %d ^ %#x went unnoticed", d.name, at, bits)
				}
			}
			if sound(read(t, d.name, d.data[:at])) {
				t.Fatalf("%s: cutting it to %d bytes went unnoticed", d.name, at)
			}
		}
	}
}

func TestReadEndsWhetherOrNotTheSpareCoreComesBack(t *testing.T) {
	closed := make(chan struct{})
	close(closed)
	for _, spare := range []chan struct{}{closed, make(chan struct{})} {
		archives, err := Read(t.Context(), []File{file(wheelName, disttest.Wheel{}.Bytes())}, Options{SpareCore: spare})
		if err != nil || !sound(archives[0]) || !archives[0].Members[0].Read {
			t.Errorf("got %+v, %v", archives, err)
		}
	}
}
