package secrets

import (
	"bytes"
	"sync"
)

// MaxHits is the most hits of one class that are kept for a file.
const MaxHits = 5

const windowSize = 128 << 10

// A Hit is where a secret is, and what kind it is.
type Hit struct {
	Kind  string
	Class Class
	Line  int // 0 in a binary file
}

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// A Scanner finds the secrets in one file of any size, in a fixed amount of
// memory. How the writes are split makes no difference.
type Scanner struct {
	name         string
	window       *[windowSize]byte
	size, from   int // of the window: the bytes in use, and those already searched
	line         int // at from
	begun        bool
	wide, binary bool
	hits         []Hit
	counts       [Password + 1]int
}

// NewScanner returns a scanner for the file with this slash-separated name.
func NewScanner(name string) *Scanner {
	window, _ := windows.Get().(*[windowSize]byte)
	return &Scanner{name: name, window: window, line: 1}
}

// Write never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(s.window[s.size:], rest)
		rest = rest[n:]
		s.take(n)
		if s.size == windowSize && !s.begun {
			s.begin()
		}
		if s.size == windowSize {
			s.search(s.size - lookAhead)
			s.size, s.from = copy(s.window[:], s.window[s.from-lookBehind:]), lookBehind
		}
	}
	return len(p), nil
}

// Finish ends the scan and returns what it found.
func (s *Scanner) Finish() []Hit {
	if !s.begun {
		s.begin()
	}
	s.search(s.size)
	windows.Put(s.window)
	s.window = nil
	return s.hits
}

// take adds n copied bytes to the window. Secrets are ASCII, so to drop the
// zeros is all the decoding that UTF-16 needs.
func (s *Scanner) take(n int) {
	if !s.wide {
		s.size += n
		return
	}
	for _, c := range s.window[s.size : s.size+n] {
		if c != 0 {
			s.window[s.size] = c
			s.size++
		}
	}
}

// begin looks at the first window, to learn what sort of file this is.
func (s *Scanner) begin() {
	s.begun = true
	if s.wide = isUTF16(s.window[:s.size]); s.wide {
		n := s.size
		s.size = 0
		s.take(n)
	}
	head := s.window[:s.size]
	if s.binary = bytes.IndexByte(head[:min(len(head), 4096)], 0) >= 0; !s.binary {
		if line := storedPassword(s.name, head); line > 0 {
			s.hits = append(s.hits, Hit{"password or token", Password, line})
		}
	}
}

func isUTF16(b []byte) bool {
	if hasPrefix(b, "\xff\xfe") || hasPrefix(b, "\xfe\xff") {
		return true
	}
	if len(b) < 16 {
		return false
	}
	for i := range 15 {
		if (b[i] == 0) == (b[i+1] == 0) {
			return false
		}
	}
	return true
}

func (s *Scanner) search(to int) {
	advance := func(at int) {
		if !s.binary {
			s.line += bytes.Count(s.window[s.from:at], []byte{'\n'})
		}
		s.from = at
	}
	find(s.window[:s.size], s.from, to, func(at int, m match) {
		advance(at)
		hit := Hit{m.kind, m.class, s.line}
		if s.binary {
			hit.Line = 0
		}
		if s.counts[m.class] < MaxHits && (len(s.hits) == 0 || s.hits[len(s.hits)-1] != hit) {
			s.counts[m.class]++
			s.hits = append(s.hits, hit)
		}
	})
	advance(to)
}
