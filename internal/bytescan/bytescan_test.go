package bytescan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var words = strings.Fields("ghp_ gho_ glpat- xoxb xapp sk- SG. AKIA ASIA tp:/ -BEG PuTT npm_ dckr \xff\x80\x00\x01")

// compare compares the fast searches with the simplest, from every start.
func compare(t *testing.T, set *Set, data []byte) {
	t.Helper()
	stops := &Stops{0: 0xff, '\n' & 15: '\n', '#' & 15: '#', '}' & 15: '}'}
	for i := range len(data) + 1 {
		next := set.Next(data, i)
		if want := set.nextBytes(data, i); next != want {
			t.Fatalf("Next(%q, %d) = %d, and byte by byte %d", data, i, next, want)
		}
		begins := func(word string) bool { return bytes.HasPrefix(data[i:], []byte(word)) }
		if i+Width <= len(data) && slices.ContainsFunc(words, begins) && next != i {
			t.Fatalf("Next(%q, %d) = %d, which misses a word", data, i, next)
		}
		run := data[i:]
		if end := bytes.IndexAny(run, "\n#}"); end >= 0 {
			run = run[:end]
		}
		count := func(c byte) int { return bytes.Count(run, []byte{c}) }
		want := count('(') + count('[') + count('{') - count(')') - count(']')
		if n, opened := stops.Run(data[i:]); n != len(run) || opened != want {
			t.Fatalf("Run(%q) = %d, %d; want %d, %d", data[i:], n, opened, len(run), want)
		}
	}
}

func TestVectorsAgreeWithBytes(t *testing.T) {
	set, random := NewSet(words...), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		data := make([]byte, random.IntN(300))
		for i := range data {
			data[i] = byte(random.IntN(256))
		}
		for range random.IntN(4) {
			copy(data[random.IntN(len(data)+1):], words[random.IntN(len(words))])
		}
		compare(t, set, data)
	}
}

func TestSetPassesOverOtherText(t *testing.T) {
	text := []byte(strings.Repeat("the quick brown fox jumps over the lazy dog ", 5))
	if got := NewSet(words...).Next(text, 0); got != len(text) {
		t.Errorf("it stopped at %q", text[got:])
	}
}

func FuzzVectorsAgreeWithBytes(f *testing.F) {
	f.Add([]byte(strings.Repeat("a(b[c{d]e)", 9) + "ghp_\n" + strings.Repeat(" ", 70) + "sk-a"))
	set := NewSet(words...)
	f.Fuzz(func(t *testing.T, data []byte) { compare(t, set, data[:min(len(data), 400)]) })
}
