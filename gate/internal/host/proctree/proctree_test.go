package proctree

import (
	"os"
	"testing"
)

const tail = " S 7 8 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 3 0 100 4096 5 0\n"

func TestParseIgnoresTheName(t *testing.T) {
	want := Process{PID: 42, Parent: 7, Group: 8, Threads: 3, Resident: 5 * int64(os.Getpagesize())}
	for _, name := range []string{"sh", "a) Z 1 1 (", "\n"} {
		if got, err := parse(42, []byte("42 ("+name+")"+tail)); err != nil || got != want {
			t.Errorf("%q: %+v, %v", name, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a) Z 1 1 (")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parse(1, []byte(text)) // it must not panic
		if got, err := parse(1, []byte("1 ("+text+")"+tail)); err != nil || got.Parent != 7 {
			t.Errorf("a name changed the parent: %+v, %v", got, err)
		}
	})
}
