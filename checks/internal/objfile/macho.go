package objfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// The load commands that are read. Those with the top bit are required by dyld.
const (
	lcSegment       = 0x1
	lcSymtab        = 0x2
	lcLoadDylib     = 0xc
	lcIDDylib       = 0xd
	lcSegment64     = 0x19
	lcLazyDylib     = 0x20
	lcDyldInfo      = 0x22
	lcMinMacOS      = 0x24
	lcMinIOS        = 0x25
	lcMinTVOS       = 0x2f
	lcMinWatchOS    = 0x30
	lcBuildVersion  = 0x32
	lcWeakDylib     = 0x80000018
	lcRpath         = 0x8000001c
	lcReexportDylib = 0x8000001f
	lcDyldInfoOnly  = 0x80000022
	lcUpwardDylib   = 0x80000023
	lcExportsTrie   = 0x80000033
	lcChainedFixups = 0x80000034
)

// IsPythonDylib reports whether an install name is that of CPython's library or framework.
func IsPythonDylib(name string) bool { return pythonDylib.MatchString(name) }

var pythonDylib = regexp.MustCompile(`(^|/)(libpython[23][.0-9a-z]*\.dylib|Python[3T]?\.framework/(.*/)?Python[3T]?)$`)

func readMachO(in input, _ Header) ([]Slice, error) {
	head, err := in.bytes(0, 8)
	if err != nil {
		return nil, err
	}
	if head[0] != 0xca {
		s, err := readMachOSlice(in)
		return []Slice{s}, err
	}
	size, count := uint64(20), uint64(number(head, 4, 4, true)) // Parse has bounded the count
	if head[3] == 0xbf {
		size = 32
	}
	table, err := in.bytes(8, count*size)
	if err != nil {
		return nil, err
	}
	var all []Slice
	var total uint64
	for entry := range slices.Chunk(table, int(size)) {
		at, n := uint64(number(entry, 8, 4, true)), uint64(number(entry, 12, 4, true))
		if size == 32 {
			at, n = binary.BigEndian.Uint64(entry[8:]), binary.BigEndian.Uint64(entry[16:])
		}
		part, err := in.part(at, n)
		if err != nil {
			return all, err
		}
		if total += n; total > in.size {
			return all, errMalformed // slices overlap
		}
		s, err := readMachOSlice(part)
		s.Machine = strings.Join(mach(number(entry, 0, 4, true)), "")
		if all = append(all, s); err != nil {
			return all, err
		}
	}
	return all, nil
}

// A machOSlice is a slice that is being read.
type machOSlice struct {
	Slice
	in              input
	bigEndian, wide bool
	twoLevel        bool // an undefined symbol names the library that has it
	python          int  // the ordinal of Python's library, or 0

	// The tables. One that is absent has no reader.
	symbols, names, trie, fixups input
}

func (m *machOSlice) word(b []byte, at uint64) uint64 { return uint64(number(b, at, 4, m.bigEndian)) }

func readMachOSlice(in input) (Slice, error) {
	head, err := in.bytes(0, 28)
	if err != nil {
		return Slice{}, err
	}
	if bytes.HasPrefix(head, []byte("!<arch>\n")) { // a static library in a fat file
		return Slice{Kind: Object}, nil
	}
	m := &machOSlice{in: in, bigEndian: head[0] == 0xfe}
	if m.word(head, 0)&^1 != 0xfeedface {
		return Slice{}, errMalformed
	}
	m.wide, m.twoLevel, m.Inherited = m.word(head, 0)&1 != 0, m.word(head, 24)&0x80 != 0, true
	m.Machine = strings.Join(mach(uint32(m.word(head, 4))), "")
	m.Kind = map[uint64]Kind{1: Object, 2: Program, 6: Shared, 8: Shared}[m.word(head, 12)]
	if m.Kind != Program && m.Kind != Shared {
		return m.Slice, nil
	}
	if err = m.readCommands(m.word(head, 16), m.word(head, 20)); err == nil {
		err = m.readSymbols()
	}
	return m.Slice, err
}

func (m *machOSlice) readCommands(count, size uint64) error {
	start := uint64(28)
	if m.wide {
		start = 32
	}
	rest, err := m.in.bytes(start, size)
	if err != nil {
		return err
	}
	for range count {
		n := m.word(rest, 4)
		if n < 8 || n > uint64(len(rest)) {
			return errMalformed
		}
		if err := m.readCommand(rest[:n]); err != nil {
			return err
		}
		if rest = rest[n:]; len(m.Needed)+len(m.RunPaths) > maxEntries {
			return errTooLarge
		}
	}
	return nil
}

func (m *machOSlice) readCommand(c []byte) (err error) {
	word := func(at uint64) uint64 { return m.word(c, at) }
	long := func(at uint64) uint64 {
		if m.bigEndian {
			return word(at)<<32 | word(at+4)
		}
		return word(at+4)<<32 | word(at)
	}
	name := func() string {
		s, ok := cString(c, word(8))
		if !ok {
			err = errMalformed
		}
		return s
	}
	table := func(at, n uint64) input {
		if n == 0 {
			at = 0
		}
		part, cut := m.in.part(at, n)
		err = cmp.Or(err, cut)
		return part
	}
	switch kind := word(0); kind {
	case lcSegment:
		table(word(32), word(36))
	case lcSegment64:
		table(long(40), long(48))
	case lcSymtab:
		m.symbols, m.names = table(word(8), word(12)*m.symbolSize()), table(word(16), word(20))
	case lcDyldInfo, lcDyldInfoOnly:
		m.trie = table(word(40), word(44))
	case lcExportsTrie:
		m.trie = table(word(8), word(12))
	case lcChainedFixups:
		m.fixups = table(word(8), word(12))
	case lcIDDylib:
		m.Name = name()
	case lcRpath:
		m.RunPaths = append(m.RunPaths, name())
	case lcLoadDylib, lcWeakDylib, lcReexportDylib, lcUpwardDylib, lcLazyDylib:
		// Since macOS 15, a marker in place of the timestamp says that flags follow.
		weak := kind == lcWeakDylib || word(12) == 0x1a741800 && word(24)&1 != 0
		m.Needed = append(m.Needed, Library{Name: name(), Weak: weak, Delay: kind == lcLazyDylib})
		if IsPythonDylib(name()) {
			m.python = len(m.Needed)
		}
	case lcMinMacOS:
		m.setOS("macos", word(8))
	case lcMinIOS:
		m.setOS("ios", word(8))
	case lcMinTVOS, lcMinWatchOS:
		m.setOS("other", word(8))
	case lcBuildVersion:
		m.setOS(cmp.Or(map[uint64]string{1: "macos", 2: "ios", 7: "iossimulator"}[word(8)], "other"), word(12))
	}
	return err
}

// setOS prefers macOS, since a library can be for it and for Mac Catalyst.
func (m *machOSlice) setOS(name string, version uint64) {
	if m.OS != "macos" {
		m.OS, m.MinOS = name, [2]int{int(version >> 16), int(version >> 8 & 0xff)}
	}
}

// cString returns the NUL-terminated string at an offset.
func cString(b []byte, at uint64) (string, bool) {
	b = b[min(at, uint64(len(b))):]
	s, _, ended := bytes.Cut(b[:min(len(b), maxName)], []byte{0})
	return string(s), ended
}
