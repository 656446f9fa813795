package facts

import (
	"io"
	"iter"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/objfile"
)

// Binary is each compiled file of a wheel, and each file that is named as one.
var Binary = &Stream[objfile.File]{
	Open: func(a *dist.Archive, m *dist.Member) Scanner[objfile.File] {
		if a.Kind != dist.Wheel || m.Type != dist.Regular || strings.HasSuffix(m.Name, ".py") {
			return nil
		}
		return &binaryScanner{size: m.Size, named: objfile.IsLibraryName(m.Name), abi3: strings.Contains(strings.ToLower(a.Name), "abi3")}
	},
	Size:    objfile.File.Memory,
	MaxKept: 48 << 20,
}

const (
	scanWindow  = 2 << 20
	againWindow = 256 << 10
)

// windows is apart from a store's buffers, which a worker takes first.
var windows = newBufferPool(24 << 20)

// A binaryScanner runs objfile.Read as a coroutine, which waits whenever it
// wants bytes that the scan has not reached.
type binaryScanner struct {
	size        int64
	named, abi3 bool
	reopen      func() io.Reader

	pending []byte // written, and not yet read
	resume  func() (struct{}, bool)
	stop    func()
	wait    func(struct{}) bool
	file    objfile.File
}

func (s *binaryScanner) SetReopen(reopen func() io.Reader) { s.reopen = reopen }

func (s *binaryScanner) Write(p []byte) (int, error) {
	if len(s.pending) > 0 {
		s.pending = append(s.pending, p...)
	} else {
		s.pending = p
	}
	if s.resume == nil {
		const magicSize = 4
		if int64(len(s.pending)) < min(magicSize, s.size) {
			s.pending = append([]byte(nil), s.pending...)
			return len(p), nil
		}
		if !s.named && objfile.Parse(s.pending).Format == "" {
			s.pending = nil
			return len(p), io.EOF
		}
		s.resume, s.stop = iter.Pull(s.run)
	}
	if _, waiting := s.resume(); !waiting {
		s.pending = nil
		return len(p), io.EOF
	}
	return len(p), nil
}

func (s *binaryScanner) run(wait func(struct{}) bool) {
	s.wait = wait
	// One size for all keeps the pool from trading buffers for larger ones.
	buffer := windows.take(scanWindow + againWindow)[:scanWindow+againWindow]
	defer windows.put(buffer)
	s.file = objfile.Read(&memberReader{
		scan:   window{source: s, ring: buffer[:scanWindow]},
		again:  window{ring: buffer[scanWindow:]},
		reopen: s.reopen, allowance: 4 * s.size,
	}, s.size)
}

func (s *binaryScanner) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		if !s.wait(struct{}{}) {
			return 0, io.EOF
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *binaryScanner) Result() (objfile.File, bool) {
	if s.stop != nil {
		s.stop()
	}
	// These lists are most of a result, and only the stable ABI limits them.
	for i := 0; !s.abi3 && i < len(s.file.Slices); i++ {
		s.file.Slices[i].PyNeeded, s.file.Slices[i].PyDefined = nil, nil
	}
	return s.file, s.named || s.file.Format != ""
}
