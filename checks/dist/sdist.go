package dist

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"strings"
)

// A tarLister reads an sdist, which can only be done in order.
type tarLister struct {
	*scan
	worker   *worker
	stream   *tarStream
	archive  *tar.Reader
	headers  int   // those that are no member too
	declared int64 // the members' sizes, which sparse files put above the stream's

	common   string // the deepest folder that holds every member so far
	metadata int    // the index in Members of the PKG-INFO that is kept, or -1
}

func (s *scan) readSdist(w *worker) {
	defer s.index()
	if s.readsAsZip() {
		s.faults.addf(Structure, "", "reads as a zip, and pip would unpack it as one; an sdist must be only a gzipped tar")
	}
	stream, f := openTarStream(w.open(s, 0, s.Size), s.Size)
	if f != nil {
		s.stop(f)
		return
	}
	t := &tarLister{scan: s, worker: w, stream: stream, archive: tar.NewReader(stream), metadata: -1}
	if f := t.readMembers(); f != nil {
		s.stop(f)
	} else {
		s.faults.add(stream.readTail(w.buffer))
	}
	if t.common != "." && t.common != "/" {
		s.Root = t.common
	}
	if t.metadata >= 0 {
		if m := &s.Members[t.metadata]; path.Dir(m.Name) == s.Root {
			s.setMetadata(m)
		}
	}
}

func (t *tarLister) readMembers() *Fault {
	for {
		h, raw, err := t.stream.next(t.archive)
		switch {
		case errors.Is(err, io.EOF) && endsTar(raw):
			return nil
		case errors.Is(err, io.EOF):
			return faultf(Damaged, "", "is cut short: its tar has no end marker")
		case err != nil:
			return t.stream.explain("", err)
		}
		if t.headers++; t.headers > maxMembers {
			return tooManyMembers()
		}
		if why := ambiguity(h, raw); why != "" {
			t.faults.addf(Structure, h.Name[:min(len(h.Name), MaxNameLength)], "%s, which tar readers apply differently", why)
		}
		m := tarMember(h)
		if h.Typeflag == tar.TypeXGlobalHeader || m.Type == Directory && (m.Name == "" || m.Name == ".") {
			continue
		}
		if f := t.readMember(m, isSparse(h)); f != nil {
			return f
		}
	}
}

func (t *tarLister) readMember(member Member, sparse bool) *Fault {
	if member.Size > unpackedLimit(t.Size)-t.declared {
		return tooLarge(t.Size)
	}
	t.declared += member.Size
	if f := t.addMember(member); f != nil {
		return f
	}
	m := &t.Members[len(t.Members)-1]
	if sparse {
		t.faults.addf(Policy, m.Name, "is a sparse file, which PyPI refuses")
	}
	keep := t.place(m) && m.Type == Regular && t.mayKeep(m, maxMetadataSize)
	if m.Type != Regular && m.Size == 0 {
		m.Read = true
		return nil
	}
	out := t.worker.begin(t.scan, m, keep)
	_, err := io.CopyBuffer(out, t.archive, t.worker.buffer)
	out.end(err == nil)
	if err != nil {
		return t.stream.explain(m.Name, err)
	}
	return nil
}

// place widens the common folder to hold the newest member, and reports
// whether that is the PKG-INFO directly in it. The folder only ever widens, so
// an earlier PKG-INFO can no longer be the one.
func (t *tarLister) place(m *Member) bool {
	folder := path.Dir(m.Name)
	if m.Type == Directory {
		folder = path.Clean(m.Name)
	}
	if t.common == "" {
		t.common = folder
	}
	t.common = commonFolder(t.common, folder)
	if m.Type == Directory || folder != t.common || path.Base(m.Name) != "PKG-INFO" {
		return false
	}
	if t.metadata >= 0 {
		t.Members[t.metadata].Content = nil
	}
	t.metadata = len(t.Members) - 1
	return true
}

// commonFolder returns the deepest folder that holds both, or ".".
func commonFolder(a, b string) string {
	for a != "." && (!strings.HasPrefix(b, a) || len(b) > len(a) && b[len(a)] != '/') {
		slash := strings.LastIndexByte(a, '/')
		if slash <= 0 {
			return "."
		}
		a = a[:slash]
	}
	return a
}

func tarMember(h *tar.Header) Member {
	// Cloned, because a name from a PAX header would keep all of that alive.
	m := Member{Name: strings.Clone(trimDot(h.Name)), Mode: uint32(h.Mode & 0o7777), ModTime: h.ModTime.Unix()}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeCont:
		if m.Size = h.Size; isSparse(h) {
			m.Type = Special
		}
	case tar.TypeDir:
		m.Type = Directory
	case tar.TypeSymlink:
		m.Type, m.Link = Symlink, strings.Clone(h.Linkname)
	case tar.TypeLink:
		m.Type, m.Link = Hardlink, strings.Clone(trimDot(h.Linkname))
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
		m.Type = Special
	default:
		m.Type, m.Size = Special, h.Size
	}
	return m
}

func trimDot(name string) string {
	for strings.HasPrefix(name, "./") {
		name = strings.TrimLeft(name[1:], "/")
	}
	return name
}
