package entrypoints

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	f, problem := Parse([]byte("[DEFAULT]\n[DEFAULT]\n[a]b] c\nd = e=f\n\n  [g]\nD=\n"))
	if want := []Entry{{"a]b", "d", "e=f\n[g]", 4}, {"a]b", "D", "", 7}}; problem != nil || !slices.Equal(f.Entries, want) {
		t.Errorf("got %+v and %v, want %+v", f, problem, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("[console_scripts]\na = b.c:d [e]\n f\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := Parse(data)
		for _, e := range file.Entries {
			if module, _, ok := e.Reference(); e.Group == "" || e.Name == "" || ok && module == "" {
				t.Errorf("incomplete entry %+v", e)
			}
		}
	})
}
