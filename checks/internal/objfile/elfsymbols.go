package objfile

import (
	debugelf "debug/elf"
	"slices"
)

// An elfSymbol is an entry of the dynamic symbol table. A local one has no name.
type elfSymbol struct {
	name          uint32
	version       uint16
	defined, weak bool
}

// An elfVersion has offsets in the string table.
type elfVersion struct{ library, name, symbol uint32 }

// countSymbols asks a hash table, since nothing else that is loaded gives the number.
func (f *elfFile) countSymbols(machine string) (uint64, error) {
	if len(f.tags[debugelf.DT_GNU_HASH]) == 0 {
		b, err := f.table(debugelf.DT_HASH).bytes(0, 16)
		if machine == "s390x" { // its entries have 64 bits
			return f.address(b, 8), err
		}
		return uint64(f.long(b, 4)), err
	}
	table := f.table(debugelf.DT_GNU_HASH)
	b, err := table.bytes(0, 16)
	if err != nil {
		return 0, err
	}
	buckets, first, at := uint64(f.long(b, 0)), uint64(f.long(b, 4)), 16+f.word*uint64(f.long(b, 8))
	var last uint64
	err = table.records(at, buckets, 4, func(b []byte) bool {
		last = max(last, uint64(f.long(b, 0)))
		return true
	})
	if err != nil || last == 0 || last < first {
		return first, err
	}
	// The last chain ends with an odd entry.
	at += 4 * (buckets + last - first)
	err = table.records(at, (max(table.size, at+4)-at)/4, 4, func(b []byte) bool {
		last++
		return f.long(b, 0)&1 == 0 && last <= maxSymbols
	})
	return last, err
}

func (f *elfFile) readSymbols(machine string) ([]elfSymbol, error) {
	count, err := f.countSymbols(machine)
	table, size, info := f.table(debugelf.DT_SYMTAB), 8+2*f.word, uint64(4)
	if f.word == 4 {
		info = 12
	}
	switch {
	case err != nil:
		return nil, err
	case count > table.size/size:
		return nil, errMalformed
	case count > maxSymbols:
		return nil, errTooLarge
	}
	symbols := make([]elfSymbol, 0, count)
	err = table.records(0, count, size, func(b []byte) bool {
		binding := debugelf.ST_BIND(b[info])
		symbol := elfSymbol{name: f.long(b, 0), defined: f.short(b, info+2) != 0, weak: binding == debugelf.STB_WEAK}
		if binding == debugelf.STB_LOCAL {
			symbol.name = 0
		}
		symbols = append(symbols, symbol)
		return true
	})
	if err != nil || len(f.tags[debugelf.DT_VERSYM]) == 0 {
		return symbols, err
	}
	i := 0
	return symbols, f.table(debugelf.DT_VERSYM).records(0, count, 2, func(b []byte) bool {
		symbols[i].version, i = f.short(b, 0)&0x7fff, i+1
		return true
	})
}

// readVersions leaves out those that only weak symbols use. One that no symbol
// uses stands for a feature of the loader, as GLIBC_ABI_DT_RELR does.
func (f *elfFile) readVersions(symbols []elfSymbol) (versions []elfVersion, err error) {
	if len(f.tags[debugelf.DT_VERNEED]) == 0 {
		return nil, nil
	}
	table := f.table(debugelf.DT_VERNEED)
	b, err := table.bytes(0, min(table.size, 16*maxEntries))
	if err != nil {
		return nil, err
	}
	user := map[uint16]elfSymbol{}
	for _, symbol := range slices.Backward(symbols) {
		if _, seen := user[symbol.version]; !seen || !symbol.weak {
			user[symbol.version] = symbol
		}
	}
	entries := 0
	for at, next := uint64(0), uint64(1); next != 0; at += next {
		for aux, step := at+uint64(f.long(b, at+8)), uint64(1); step != 0; aux += step {
			if entries++; entries > maxEntries || aux+16 > uint64(len(b)) {
				return nil, errMalformed
			}
			const weakVersion = 2
			if symbol := user[f.short(b, aux+6)&0x7fff]; !symbol.weak && f.short(b, aux+4)&weakVersion == 0 {
				versions = append(versions, elfVersion{f.long(b, at+4), f.long(b, aux+8), symbol.name})
			}
			step = uint64(f.long(b, aux+12))
		}
		next = uint64(f.long(b, at+12))
	}
	return versions, nil
}
