package dist

import (
	"bytes"
	"maps"
	"sync"
)

// The platform wheels of a project share most of their members. One whose
// packed bytes equal those of a member that was read is not unpacked again.

// A repeater is an Inspector that may know a member from another wheel. Repeat
// gets that wheel and its member of the same name and content. If it returns
// true, Close follows with no Write.
type repeater interface {
	Repeat(a *Archive, m *Member) bool
}

// A repeatKey is all that decides how packed bytes are read. It only finds a
// candidate: the bytes are always compared.
type repeatKey struct {
	project, name string
	size, packed  int64
	crc           uint32
	method        uint16
	digests       algorithmSet
	memberType    MemberType
}

// An original is a member that was read to its end without a fault.
type original struct {
	scan  *scan
	index int
}

// maxOriginals bounds the memory of originals. Past it, members are just unpacked.
const maxOriginals = 50_000

type originals struct {
	wheels map[string]int // how many each project has; fixed before the jobs run
	mu     sync.Mutex
	byKey  map[repeatKey]original
}

func (o *originals) plan(files []File) {
	o.wheels, o.byKey = map[string]int{}, map[repeatKey]original{}
	for _, f := range files {
		if kind, project, _ := ParseName(f.Name); kind == Wheel {
			o.wheels[project]++
		}
	}
}

func (s *scan) repeatKey(i int) (key repeatKey, mayRepeat bool) {
	m, e := &s.Members[i], &s.entries[i]
	return repeatKey{s.Project, m.Name, m.Size, e.packed, e.crc, e.method, e.digests, m.Type}, s.originals.wheels[s.Project] > 1
}

func (s *scan) addOriginal(i int) {
	if key, ok := s.repeatKey(i); ok {
		s.originals.mu.Lock()
		defer s.originals.mu.Unlock()
		if len(s.originals.byKey) < maxOriginals {
			s.originals.byKey[key] = original{s, i}
		}
	}
}

// repeat completes member i from its original, and reports whether it could.
func (s *scan) repeat(w *worker, i int, in Inspector) bool {
	key, ok := s.repeatKey(i)
	knower, mayKnow := in.(repeater)
	if !ok || in != nil && !mayKnow {
		return false
	}
	s.originals.mu.Lock()
	first, ok := s.originals.byKey[key]
	s.originals.mu.Unlock()
	if !ok || !s.samePacked(w, i, first) {
		return false
	}
	m, from := &s.Members[i], &first.scan.Members[first.index]
	if in != nil && !knower.Repeat(first.scan.Archive, from) {
		return false
	}
	m.Read, m.SHA256, m.Digests = true, from.SHA256, maps.Clone(from.Digests)
	s.advance(int(key.packed))
	if in != nil {
		in.Close()
	}
	return true
}

func (s *scan) samePacked(w *worker, i int, first original) bool {
	e, half := &s.entries[i], int64(len(w.buffer)/2)
	for at := int64(0); at < e.packed; at += half {
		n := min(half, e.packed-at)
		ours, theirs := w.buffer[:n], w.buffer[half:][:n]
		if _, err := w.own.readAt(s, ours, e.data+at); err != nil {
			return false
		}
		if _, err := w.other.readAt(first.scan, theirs, first.scan.entries[first.index].data+at); err != nil || !bytes.Equal(ours, theirs) {
			return false
		}
	}
	return true
}
