package objfile

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

var pythonDLL = regexp.MustCompile(`(?i)^(lib)?python[23][.0-9]*t?(_d)?\.dll$`)

// IsPythonDLL reports whether a DLL is CPython's, such as python3.dll or python313t.dll.
func IsPythonDLL(name string) bool { return pythonDLL.MatchString(name) }

// coff returns the machine of a COFF object file. That has no magic number, so
// it is known by its machine, its lack of an optional header and a section's name.
func coff(b []byte) []string {
	code, section := number(b, 0, 2, false), uint64(20)
	if number(b, 0, 4, false) == 0xffff0000 && number(b, 4, 2, false) == 2 { // made with /bigobj
		code, section = number(b, 6, 2, false), 56
	} else if number(b, 2, 2, false) == 0 || number(b, 16, 2, false) != 0 {
		return nil
	}
	if first := number(b, section, 1, false); peMachines[code] == "" || first != '.' && first != '/' {
		return nil
	}
	return machine(code, peMachines)
}

var peMachines = map[uint32]string{0x14c: "i686", 0x1c4: "arm", 0x200: "ia64", 0x8664: "x86_64", 0xaa64: "aarch64"}

// A peImage is a DLL or a program that is being read.
type peImage struct {
	Slice
	in       input
	wide     bool
	base     uint32 // the address that a 32-bit image prefers
	sections []peSection
}

type peSection struct{ address, size, offset uint32 }

func dword(b []byte, at uint64) uint32 { return number(b, at, 4, false) }

func readPE(in input, h Header) ([]Slice, error) {
	p := &peImage{in: in}
	p.Machine = strings.Join(h.Machines, "")
	err := p.read()
	return []Slice{p.Slice}, err
}

func (p *peImage) read() error {
	dos, err := p.in.bytes(0, min(p.in.size, 64))
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(dos, []byte("MZ")) {
		p.Kind = Object
		return nil
	}
	if len(dos) < 64 {
		return errCutShort
	}
	directories, err := p.readHeaders(uint64(dword(dos, 0x3c)))
	if err != nil {
		return err
	}
	const exports, imports, delayed = 0, 1, 13
	if err := p.readExports(dword(directories, 8*exports)); err != nil {
		return err
	}
	if err := p.readImports(dword(directories, 8*imports), false); err != nil {
		return err
	}
	return p.readImports(dword(directories, 8*delayed), true)
}

// readHeaders returns the data directories.
func (p *peImage) readHeaders(at uint64) ([]byte, error) {
	head, err := p.in.bytes(at, 24)
	if err != nil {
		return nil, err
	}
	if string(head[:4]) != "PE\x00\x00" {
		return nil, errMalformed
	}
	if p.Kind = Program; number(head, 22, 2, false)&0x2000 != 0 {
		p.Kind = Shared
	}
	count, size := uint64(number(head, 6, 2, false)), uint64(number(head, 20, 2, false))
	if count > maxSections {
		return nil, errTooLarge
	}
	b, err := p.in.bytes(at+24, size+40*count)
	if err != nil {
		return nil, err
	}
	optional, start := b[:size], map[uint32]uint64{0x10b: 96, 0x20b: 112}[number(b, 0, 2, false)]
	if start == 0 || start > size {
		return nil, errMalformed
	}
	p.wide, p.base = start == 112, dword(optional, 28)
	for entry := range slices.Chunk(b[size:], 40) {
		s := peSection{address: dword(entry, 12), size: dword(entry, 16), offset: dword(entry, 20)}
		if s.offset == 0 || s.size == 0 {
			continue // it is filled with zeros
		}
		// The padding after a section's content may be missing.
		if used := dword(entry, 8); used != 0 && uint64(s.offset)+uint64(s.size) > p.in.size {
			s.size = min(s.size, used)
		}
		if _, err := p.in.part(uint64(s.offset), uint64(s.size)); err != nil {
			return nil, err
		}
		p.sections = append(p.sections, s)
	}
	return optional[start:min(size, start+8*uint64(dword(optional, start-4)))], nil
}

// maxSections is far more than a linker writes.
const maxSections = 256

// locate returns where an address is in the file, and how much of its section
// follows. For an address in no section, it gives an offset past the file's end.
func (p *peImage) locate(address uint32) (offset, left uint32) {
	for _, s := range p.sections {
		if address >= s.address && address-s.address < s.size {
			return s.offset + address - s.address, s.size - (address - s.address)
		}
	}
	return math.MaxUint32, 0
}

// table visits the entries at an address until visit returns false, which it must do within the section.
func (p *peImage) table(address uint32, size uint64, visit func(entry []byte) bool) error {
	offset, left := p.locate(address)
	more := true
	err := p.in.records(uint64(offset), min(uint64(left)/size, maxSymbols), size, func(entry []byte) bool {
		more = visit(entry)
		return more
	})
	if err == nil && more {
		return errMalformed
	}
	return err
}

func (p *peImage) readExports(address uint32) error {
	if address == 0 {
		return nil
	}
	var count, names uint32
	err := p.table(address, 40, func(directory []byte) bool {
		count, names = dword(directory, 24), dword(directory, 32)
		return false
	})
	if err != nil || count == 0 {
		return err
	}
	var offsets []uint32
	err = p.table(names, 4, func(entry []byte) bool {
		offset, _ := p.locate(dword(entry, 0))
		offsets = append(offsets, offset)
		return len(offsets) < int(count)
	})
	if err != nil {
		return err
	}
	symbols, err := pythonSymbols(p.in, offsets, "")
	for _, name := range symbols {
		p.export(name)
	}
	return err
}

// readImports reads the import directory, or the delay-load one.
func (p *peImage) readImports(address uint32, delay bool) error {
	if address == 0 {
		return nil
	}
	size := uint64(20)
	if delay {
		size = 32
	}
	var names, lookups []uint32
	err := p.table(address, size, func(entry []byte) bool {
		name, lookup, base := dword(entry, 12), cmp.Or(dword(entry, 0), dword(entry, 16)), uint32(0)
		if delay {
			name, lookup = dword(entry, 4), dword(entry, 16)
			if dword(entry, 0)&1 == 0 && !p.wide { // old linkers wrote absolute addresses
				base = p.base
			}
		}
		if name != 0 {
			offset, _ := p.locate(name - base)
			names, lookups = append(names, offset), append(lookups, lookup)
		}
		return name != 0 && len(names) <= maxEntries
	})
	if err != nil {
		return err
	}
	if len(names) > maxEntries {
		return errTooLarge
	}
	text, err := p.in.strings(slices.Sorted(slices.Values(names)), func(uint32, []byte) bool { return true })
	if err != nil {
		return err
	}
	pythons := 0
	for i, at := range names {
		p.Needed = append(p.Needed, Library{Name: text[at], Delay: delay})
		// A symbol that is loaded at its first use may never be needed.
		if delay || !IsPythonDLL(text[at]) {
			continue
		}
		if pythons++; pythons > 16 {
			return errTooLarge
		}
		if err := p.readPythonImports(lookups[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *peImage) readPythonImports(lookup uint32) error {
	size := uint64(4)
	if p.wide {
		size = 8
	}
	var offsets []uint32
	err := p.table(lookup, size, func(entry []byte) bool {
		byOrdinal, hint := entry[size-1]&0x80 != 0, dword(entry, 0)
		if !byOrdinal && hint != 0 {
			offset, _ := p.locate(hint + 2)
			offsets = append(offsets, offset)
		}
		return (byOrdinal || hint != 0) && len(offsets) <= maxEntries
	})
	if err != nil {
		return err
	}
	if len(offsets) > maxEntries {
		return errTooLarge
	}
	symbols, err := pythonSymbols(p.in, offsets, "")
	p.PyNeeded = append(p.PyNeeded, symbols...)
	return err
}
