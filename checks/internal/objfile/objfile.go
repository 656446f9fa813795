// Package objfile reads what a loader reads of a compiled file: its format and
// machines, the libraries that it needs, and the symbols that concern Python.
// It trusts no size or offset that a file declares.
package objfile

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Size is how many of a file's first bytes Parse needs.
const Size = 4096

// A Format is a kind of compiled file.
type Format string

// The formats.
const (
	ELF   Format = "ELF"
	MachO Format = "Mach-O"
	PE    Format = "PE"
	Wasm  Format = "WebAssembly"
)

// A Header describes a file. Its text never comes from the file.
type Header struct {
	Format   Format   // empty if the file is not compiled code
	Machines []string // empty if the header does not say
}

func (h Header) String() string {
	if len(h.Machines) == 0 {
		return string(h.Format)
	}
	return string(h.Format) + " for " + strings.Join(h.Machines, " and ")
}

// Parse reads the start of a file.
func Parse(b []byte) Header {
	switch magic := string(b[:min(len(b), 4)]); magic {
	case "\x7fELF":
		return Header{ELF, elf(b)}
	case "\xce\xfa\xed\xfe", "\xcf\xfa\xed\xfe":
		return Header{MachO, mach(number(b, 4, 4, false))}
	case "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf":
		return Header{MachO, mach(number(b, 4, 4, true))}
	case "\xca\xfe\xba\xbe":
		return fat(b, 20)
	case "\xca\xfe\xba\xbf":
		return fat(b, 32)
	case "\x00asm":
		return Header{Format: Wasm}
	default:
		if strings.HasPrefix(magic, "MZ") {
			return Header{PE, pe(b)}
		}
		if machines := coff(b); machines != nil {
			return Header{PE, machines}
		}
	}
	return Header{}
}

// number reads up to four bytes, and gives 0 past the end of b.
func number(b []byte, at, size uint64, bigEndian bool) uint32 {
	if at+size > uint64(len(b)) {
		return 0
	}
	var word [4]byte
	copy(word[:], b[at:at+size])
	if bigEndian {
		slices.Reverse(word[:size])
	}
	return binary.LittleEndian.Uint32(word[:])
}

func machine(code uint32, names map[uint32]string) []string {
	if name, ok := names[code]; ok {
		return []string{name}
	}
	if code == 0 {
		return nil
	}
	return []string{fmt.Sprintf("machine %#x", code)}
}

func elf(b []byte) []string {
	narrow, bigEndian := number(b, 4, 1, false) == 1, number(b, 5, 1, false) == 2
	names := map[uint32]string{3: "i686", 20: "ppc", 21: "ppc64le", 22: "s390x", 40: "arm", 50: "ia64", 62: "x86_64", 183: "aarch64", 243: "riscv64", 258: "loongarch64"}
	if bigEndian {
		names[21], names[183] = "ppc64", "aarch64_be"
	}
	if narrow {
		names[22], names[62], names[243], names[258] = "s390", "x32", "riscv32", "loongarch32"
	}
	return machine(number(b, 18, 2, bigEndian), names)
}

func mach(cpu uint32) []string {
	const wide = 1 << 24
	return machine(cpu, map[uint32]string{7: "i686", wide | 7: "x86_64", 12: "arm", wide | 12: "aarch64", 18: "ppc", wide | 18: "ppc64"})
}

func fat(b []byte, entrySize uint64) Header {
	// A Java class has the same magic, and then a version of 45 or more.
	count := uint64(number(b, 4, 4, true))
	if count >= 45 {
		return Header{}
	}
	h := Header{Format: MachO}
	for i := range count {
		h.Machines = append(h.Machines, mach(number(b, 8+i*entrySize, 4, true))...)
	}
	slices.Sort(h.Machines)
	h.Machines = slices.Compact(h.Machines)
	return h
}

func pe(b []byte) []string {
	at := uint64(number(b, 0x3c, 4, false))
	if number(b, at, 4, false) != 'P'|'E'<<8 {
		return nil
	}
	return machine(number(b, at+4, 2, false), peMachines)
}
