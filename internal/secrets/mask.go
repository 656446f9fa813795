package secrets

import (
	"bytes"
	"cmp"
	"slices"
)

// Mask replaces each token and private key body with a marker that names its
// kind. It returns data itself if there is none, and keeps JSON valid.
func Mask(data []byte) []byte {
	type cut struct {
		span
		kind string
	}
	var cuts []cut
	find(data, 0, len(data), func(_ int, m match) {
		for _, s := range m.parts {
			cuts = append(cuts, cut{span{pastEscape(data, s.start), s.end}, m.kind})
		}
	})
	if cuts == nil {
		return data
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.start, b.start) })
	out, done := make([]byte, 0, len(data)), 0
	for _, c := range cuts {
		if c.start >= done {
			out = append(append(out, data[done:c.start]...), "[masked "+c.kind+"]"...)
		}
		done = max(done, c.end)
	}
	return append(out, data[done:]...)
}

// pastEscape moves i to the end of the JSON escape that it lies within, if any.
func pastEscape(data []byte, i int) int {
	escapes := func(at int) bool { return (at-len(bytes.TrimRight(data[:at], `\`)))%2 == 1 }
	if escapes(i) && bytes.IndexByte([]byte("bfnrt/"), data[i]) >= 0 {
		return i + 1
	}
	for u := max(0, i-4); u < i; u++ {
		if data[u] == 'u' && escapes(u) {
			return u + 5
		}
	}
	return i
}

// MaskFile is Mask for the content of the file with this slash-separated name.
// A secret that cannot be cut out, in a credential file or in UTF-16, takes the
// whole content with it.
func MaskFile(name string, data []byte) []byte {
	data = Mask(data)
	s := NewScanner(name)
	_, _ = s.Write(data) // it never fails
	if hits := s.Finish(); len(hits) > 0 {
		return []byte("[masked whole, for its " + hits[0].Kind + "]\n")
	}
	return data
}
