package dist

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
)

// readWheel lists a wheel, reads the files that describe it, and leaves the
// other members to the pool.
func (s *scan) readWheel(w *worker) {
	if f := s.listZip(); f != nil {
		s.stop(f)
		s.entries = nil
		s.index()
		return
	}
	s.Root = s.wheelRoot()
	if s.Root != "" {
		s.planDigests(s.readMetadataFile(w, "RECORD", maxRecordSize))
		s.readMetadataFile(w, "WHEEL", maxMetadataSize)
		s.readMetadataFile(w, "entry_points.txt", maxMetadataSize)
		s.readMetadataFile(w, "METADATA", maxMetadataSize)
		s.setMetadata(s.Member(s.Root + "/METADATA"))
	}
	s.scheduleMembers()
}

// wheelRoot returns the .dist-info that the file name spells, else the only one.
func (s *scan) wheelRoot() string {
	spelled := s.Project + "-" + s.Version + ".dist-info"
	found, several := "", false
	for i := range s.Members {
		top, _, nested := strings.Cut(s.Members[i].Name, "/")
		if !nested || !strings.HasSuffix(top, ".dist-info") {
			continue
		}
		if top == spelled {
			return top
		}
		found, several = top, several || found != "" && found != top
	}
	if several {
		return ""
	}
	return found
}

func (s *scan) readMetadataFile(w *worker, name string, limit int64) []byte {
	i, ok := s.byName[s.Root+"/"+name]
	if !ok || !s.entries[i].pending {
		return nil
	}
	if s.mayKeep(&s.Members[i], limit) {
		s.unpack(w, i, true)
	}
	s.entries[i].pending = false
	return s.Members[i].Content
}

// scheduleMembers makes a job of each large member and each run of small ones.
func (s *scan) scheduleMembers() {
	const batchCost, memberCost = 1 << 20, 4 << 10
	first, cost := 0, int64(0)
	flush := func(end int) {
		if start := first; start < end {
			s.pool.add(cost, func(w *worker) {
				for i := start; i < end; i++ {
					if s.entries[i].pending {
						s.unpack(w, i, false)
					}
				}
			})
		}
		first, cost = end, 0
	}
	for i := range s.entries {
		own := memberCost + s.Members[i].Size + s.entries[i].packed*inflateCost/2
		if cost+own > batchCost {
			flush(i)
		}
		cost += own
	}
	flush(len(s.entries))
}

func (s *scan) unpack(w *worker, i int, keep bool) {
	m, e := &s.Members[i], &s.entries[i]
	// A zip holds a link's target as its content.
	link := m.Type == Symlink && m.Size <= MaxNameLength && s.retain(m.Size) == nil
	out := w.begin(s, m, keep || link)
	if out.content == nil && s.repeat(w, i, out.inspector) {
		return
	}
	out.digests = e.digests.hashes()
	// The gate's own inspector goes back in a compiled file that is too large to hold.
	if in, ok := out.inspector.(interface{ SetReopen(func() io.Reader) }); ok {
		in.SetReopen(func() io.Reader { return s.reopen(e) })
	}
	e.fault = s.inflateMember(w, m, e, out)
	if link {
		m.Link = string(out.content)
	}
	if !keep {
		out.content = nil
	}
	out.end(e.fault == nil)
	if m.Read {
		s.addOriginal(i)
	}
}

func (s *scan) reopen(e *zipEntry) io.Reader {
	packed := io.NewSectionReader(s, e.data, e.packed)
	if e.method == methodDeflate {
		return flate.NewReader(bufio.NewReaderSize(packed, bufferSize))
	}
	return packed
}

func (s *scan) inflateMember(w *worker, m *Member, e *zipEntry, out *sink) *Fault {
	input := w.open(s, e.data, e.packed)
	var content io.Reader = input
	var err error
	// Some writers mark an empty member as deflated, and write no stream.
	if e.method == methodDeflate && e.packed > 0 {
		content, err = w.inflate(input)
	}
	if err == nil {
		_, err = io.Copy(out, content)
	}
	switch {
	case errors.Is(err, errOverrun):
		return faultf(Damaged, m.Name, "unpacks to more than its declared %d bytes", m.Size)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return faultf(Damaged, m.Name, "its deflate stream does not end within its packed size of %d bytes", e.packed)
	case err != nil:
		return faultf(Damaged, m.Name, "its packed data is corrupt (%v)", err)
	case out.size != m.Size:
		return faultf(Damaged, m.Name, "unpacks to %d bytes, not its declared %d", out.size, m.Size)
	case out.crc != e.crc:
		return faultf(Damaged, m.Name, "its content has the CRC %08x, not its declared %08x", out.crc, e.crc)
	case w.unread() > 0:
		return faultf(Structure, m.Name, "its deflate stream ends %d bytes before its packed data does", w.unread())
	}
	return nil
}
