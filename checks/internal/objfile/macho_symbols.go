package objfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

// maxTrie is the size of the largest exports trie, which is read whole.
const maxTrie = 16 << 20

// readSymbols takes what dyld would. The symbol table serves only in place of
// a newer table that is absent, since strip may have emptied it.
func (m *machOSlice) readSymbols() error {
	if m.fixups.r != nil {
		if err := m.readFixups(); err != nil {
			return err
		}
	}
	if m.trie.r != nil {
		if err := m.readTrie(); err != nil {
			return err
		}
	}
	var defined, undefined []uint32
	if m.symbols.size/m.symbolSize() > 8*maxSymbols { // most are for debuggers
		return errTooLarge
	}
	if m.fixups.r != nil && m.trie.r != nil {
		return nil
	}
	err := m.symbols.records(0, m.symbols.size/m.symbolSize(), m.symbolSize(), func(entry []byte) bool {
		const debug, private, kind, external, weak = 0xe0, 0x10, 0x0e, 0x01, 0x40
		name, flags, desc := uint32(m.word(entry, 0)), entry[4], number(entry, 6, 2, m.bigEndian)
		switch {
		case flags&(debug|private|external) != external:
		case flags&kind != 0:
			if m.trie.r == nil {
				defined = append(defined, name)
			}
		case m.fixups.r == nil && desc&weak == 0 && m.mayComeFromPython(desc>>8):
			undefined = append(undefined, name)
		}
		return len(defined)+len(undefined) <= maxSymbols
	})
	if err != nil {
		return err
	}
	if len(defined)+len(undefined) > maxSymbols {
		return errTooLarge
	}
	exports, err := pythonSymbols(m.names, defined, "_")
	if err != nil {
		return err
	}
	for _, name := range exports {
		m.export(name)
	}
	if m.fixups.r == nil {
		m.PyNeeded, err = pythonSymbols(m.names, undefined, "_")
	}
	return err
}

func (m *machOSlice) symbolSize() uint64 {
	if m.wide {
		return 16
	}
	return 12
}

// mayComeFromPython is false for a symbol that is bound to another library.
// Ordinals count from 1, and the highest ones mean a search.
func (m *machOSlice) mayComeFromPython(ordinal uint32) bool {
	return !m.twoLevel || ordinal == 0 || int(ordinal) > len(m.Needed) || int(ordinal) == m.python
}

// readFixups reads the imports of LC_DYLD_CHAINED_FIXUPS.
func (m *machOSlice) readFixups() error {
	head, err := m.fixups.bytes(0, 28)
	if err != nil {
		return errMalformed
	}
	at, namesAt, count, size := m.word(head, 8), m.word(head, 12), m.word(head, 16), map[uint64]uint64{1: 4, 2: 8, 3: 16}[m.word(head, 20)]
	if compressed := m.word(head, 24) != 0; size == 0 || compressed || namesAt > m.fixups.size || at+count*size > m.fixups.size {
		return errMalformed
	}
	if count > maxSymbols {
		return errTooLarge
	}
	var offsets []uint32
	err = m.fixups.records(at, count, size, func(entry []byte) bool {
		bits := uint32(m.word(entry, 0))
		ordinal, weak, name := bits&0xff, bits>>8&1, bits>>9
		if size == 16 {
			ordinal, weak, name = bits&0xffff, bits>>16&1, uint32(m.word(entry, 4))
		}
		if weak == 0 && m.mayComeFromPython(ordinal) {
			offsets = append(offsets, name)
		}
		return true
	})
	if err != nil {
		return err
	}
	names, _ := m.fixups.part(namesAt, m.fixups.size-namesAt)
	m.PyNeeded, err = pythonSymbols(names, offsets, "_")
	return err
}

// readTrie follows only the edges that can lead to a name of Python's.
func (m *machOSlice) readTrie() error {
	if m.trie.size > maxTrie {
		return errTooLarge
	}
	trie := make([]byte, m.trie.size)
	if _, err := io.ReadFull(io.NewSectionReader(m.trie.r, 0, int64(len(trie))), trie); err != nil || len(trie) == 0 {
		return err
	}
	type node struct {
		at   uint64
		name string
	}
	// The budget also ends a walk in circles.
	for todo, budget := []node{{}}, maxNames; len(todo) > 0; {
		n := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		b := trie[min(n.at, uint64(len(trie))):]
		terminal, used := binary.Uvarint(b)
		if used <= 0 || terminal >= uint64(len(b)-used) {
			return errMalformed
		}
		if name := strings.TrimPrefix(n.name, "_"); terminal > 0 && IsPython(name) {
			m.export(name)
		}
		b = b[used:][terminal:]
		for edges, b := b[0], b[1:]; edges > 0; edges-- {
			label, rest, _ := bytes.Cut(b, []byte{0})
			child, used := binary.Uvarint(rest)
			if used <= 0 {
				return errMalformed
			}
			if budget -= len(n.name) + len(label) + 16; budget < 0 {
				return errTooLarge
			}
			name := n.name + string(label)
			if slices.Contains([]string{"", "_", "__", "_P", "__P"}, name) || name[0] == '_' && IsPython(name[1:]) {
				todo = append(todo, node{child, name})
			}
			b = rest[used:]
		}
	}
	slices.Sort(m.Inits)
	slices.Sort(m.PyDefined)
	return nil
}

// pythonSymbols returns the sorted names at some offsets of a string table for
// which IsPython holds, without the prefix that the format gives to C's names.
func pythonSymbols(table input, offsets []uint32, prefix string) ([]string, error) {
	slices.Sort(offsets)
	found, err := table.strings(offsets, func(_ uint32, s []byte) bool {
		name, ok := strings.CutPrefix(string(s[:min(len(s), 4)]), prefix)
		return ok && IsPython(name)
	})
	var names []string
	for _, name := range found {
		names = append(names, name[len(prefix):])
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// export notes an exported symbol for which IsPython holds.
func (s *Slice) export(name string) {
	if IsInit(name) {
		s.Inits = append(s.Inits, name)
	} else {
		s.PyDefined = append(s.PyDefined, name)
	}
}
