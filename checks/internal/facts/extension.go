package facts

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/site"
)

// ExtensionHeader is the header of each extension module in a wheel. Unlike Binary,
// it has no limit on memory, and knows a module whose tables cannot be read.
var ExtensionHeader = &Stream[objfile.Header]{
	Open: func(a *dist.Archive, m *dist.Member) Scanner[objfile.Header] {
		name, ok := site.ParseExtensionName(m.Name)
		if !ok || a.Kind != dist.Wheel || m.Type != dist.Regular {
			return nil
		}
		s := new(extensionScanner)
		if name.Tag == "" && name.Ext == ".so" && !name.Private() {
			s.symbol = []byte("PyInit_" + path.Base(strings.TrimSuffix(name.Module, "/__init__")) + "\x00")
		}
		return s
	},
}

// An extensionScanner reads a header and declines the rest. Only in a plain
// NAME.so, without the leading underscore that marks an extension, does it read
// on, for the function that Python would call: nothing else tells an extension
// from a library that is loaded with ctypes.
type extensionScanner struct {
	head, tail []byte
	symbol     []byte // nil once the file is known to be a module
}

func (s *extensionScanner) Write(p []byte) (int, error) {
	s.head = append(s.head, p[:min(len(p), objfile.Size-len(s.head))]...)
	if n := len(s.symbol); n > 0 {
		overlap := slices.Concat(s.tail, p[:min(len(p), n)])
		if bytes.Contains(overlap, s.symbol) || bytes.Contains(p, s.symbol) {
			s.symbol = nil
		}
		if len(p) > n {
			overlap = p
		}
		s.tail = append(s.tail[:0], overlap[max(len(overlap)-n, 0):]...)
	}
	if len(s.head) == objfile.Size && s.symbol == nil {
		return len(p), io.EOF
	}
	return len(p), nil
}

func (s *extensionScanner) Result() (objfile.Header, bool) {
	header := objfile.Parse(s.head)
	return header, s.symbol == nil && header.Format != ""
}
