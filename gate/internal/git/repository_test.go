package git

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
)

func FuzzParseBlobs(f *testing.F) {
	for _, text := range []string{"", "abc blob 2\nhi\n", "a b missing\n", "abc blob -2\n", "abc blob 9223372036854775807\n", "abc blob 9\nshort"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 1 << 10
		all, err := parseBlobs(strings.NewReader(text), 3, limit)
		if err == nil && len(all) != 3 || len(slices.Concat(all...)) > limit {
			t.Errorf("%q gives %q, %v", text, all, err)
		}

		// As a file's content, the text is never taken for an answer.
		answers := fmt.Sprintf("abc blob %d\n%s\n:0:a 1 missing\nabc blob 0\n\n", len(text), text)
		all, err = parseBlobs(strings.NewReader(answers), 3, len(text))
		if err != nil || string(all[0]) != text || all[1] != nil || all[2] == nil {
			t.Errorf("%q reads back as %q, %v", text, all, err)
		}
	})
}

func FuzzParseCommit(f *testing.F) {
	for _, text := range []string{"a.py", "a b\tc\n", "100644 blob abc\tx\x00040000 tree def\t.", "\t"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var r Repository
		if !r.parseCommit(text).Has(".") {
			t.Errorf("%q leaves no top folder", text)
		}
		if text == "" || strings.ContainsAny(text, "\x00/") {
			return
		}
		name := "dir/" + text
		c := r.parseCommit("040000 tree abc\tdir\x00100644 blob def\t" + name + "\x00")
		if c.objects[name] != (object{"100644", "def"}) || !slices.Equal(c.folders["dir"], []string{path.Base(name)}) {
			t.Errorf("%q reads back as %q in %q", name, c.objects, c.folders)
		}
	})
}
