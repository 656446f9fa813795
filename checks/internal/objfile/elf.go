package objfile

import (
	"cmp"
	debugelf "debug/elf"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// An elfFile is read as the loader reads it, by segments. Sections may be stripped or stale.
type elfFile struct {
	input
	word      uint64 // the size of an address
	bigEndian bool
	loads     []segment
	tags      map[debugelf.DynTag][]uint64
}

type segment struct{ at, address, size uint64 }

func readELF(in input, h Header) ([]Slice, error) {
	b, err := in.bytes(0, 64)
	if err != nil {
		return nil, err
	}
	if len(h.Machines) == 0 || b[4] != 1 && b[4] != 2 {
		return nil, errMalformed
	}
	f := &elfFile{input: in, word: 4 * uint64(b[4]), bigEndian: b[5] == 2}
	s := Slice{Machine: h.Machines[0]}
	s.Kind = map[debugelf.Type]Kind{debugelf.ET_REL: Object, debugelf.ET_EXEC: Program, debugelf.ET_DYN: Shared}[debugelf.Type(f.short(b, 16))]
	dynamic, interpreter, err := f.readSegments(b)
	if err == nil && interpreter.size > 0 {
		b, err = f.bytes(interpreter.at, interpreter.size)
		s.Libc = libcOf(path.Base(string(b)))
	}
	if err == nil && dynamic.size > 0 {
		err = f.readDynamic(dynamic, &s)
	}
	return []Slice{s}, err
}

func (f *elfFile) short(b []byte, at uint64) uint16 { return uint16(number(b, at, 2, f.bigEndian)) }
func (f *elfFile) long(b []byte, at uint64) uint32  { return number(b, at, 4, f.bigEndian) }

func (f *elfFile) address(b []byte, at uint64) uint64 {
	first, second := uint64(f.long(b, at)), uint64(f.long(b, at+4))
	switch {
	case f.word == 4:
		return first
	case f.bigEndian:
		return first<<32 | second
	}
	return second<<32 | first
}

func (f *elfFile) readSegments(header []byte) (dynamic, interpreter segment, err error) {
	field := func(n uint64) uint64 { return uint64(f.short(header, 28+3*f.word+2*n)) }
	size, count, sectionSize, sections := field(1), field(2), field(3), field(4)
	// The table of sections comes last, so it shows a cut anywhere.
	if _, err := f.part(f.address(header, 24+2*f.word), sectionSize*sections); err != nil || count == 0 {
		return dynamic, interpreter, err
	}
	if size != 8+6*f.word {
		return dynamic, interpreter, errMalformed
	}
	err = f.records(f.address(header, 24+f.word), count, size, func(b []byte) bool {
		s := segment{f.address(b, f.word), f.address(b, 2*f.word), f.address(b, 4*f.word)}
		switch kind := debugelf.ProgType(f.long(b, 0)); {
		case kind == debugelf.PT_LOAD && s.size > 0:
			f.loads = append(f.loads, s)
		case kind == debugelf.PT_DYNAMIC:
			dynamic = s
		case kind == debugelf.PT_INTERP:
			interpreter = s
		}
		return true
	})
	for _, s := range f.loads {
		if err == nil {
			_, err = f.part(s.at, s.size)
		}
	}
	return dynamic, interpreter, err
}

// table returns the rest of the segment from the address that a tag gives, or nothing.
func (f *elfFile) table(tag debugelf.DynTag) input {
	address := f.tag(tag)
	for _, s := range f.loads {
		if skip := address - s.address; len(f.tags[tag]) > 0 && address >= s.address && skip < s.size {
			part, _ := f.part(s.at+skip, s.size-skip) // readSegments checked it
			return part
		}
	}
	return input{}
}

func (f *elfFile) tag(tag debugelf.DynTag) uint64 {
	if values := f.tags[tag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return 0
}

func (f *elfFile) readDynamic(dynamic segment, s *Slice) error {
	f.tags = map[debugelf.DynTag][]uint64{}
	count := 0
	err := f.records(dynamic.at, dynamic.size/(2*f.word), 2*f.word, func(b []byte) bool {
		tag := debugelf.DynTag(f.long(b, 0))
		if f.word == 8 && f.bigEndian {
			tag = debugelf.DynTag(f.long(b, 4))
		}
		f.tags[tag], count = append(f.tags[tag], f.address(b, f.word)), count+1
		return tag != debugelf.DT_NULL && count <= maxEntries
	})
	if err != nil {
		return err
	}
	if count > maxEntries {
		return errTooLarge
	}
	if f.tag(debugelf.DT_FLAGS_1)&uint64(debugelf.DF_1_PIE) != 0 {
		s.Kind = Program
	}
	if err = f.readNames(s); errors.Is(err, errCutShort) {
		return errMalformed // the segments are whole, so a table leaves its own
	}
	return err
}

// readNames fills in all that is in the string table.
func (f *elfFile) readNames(s *Slice) error {
	symbols, err := f.readSymbols(s.Machine)
	if err != nil {
		return err
	}
	versions, err := f.readVersions(symbols)
	if err != nil {
		return err
	}
	pathTag := debugelf.DT_RUNPATH
	if len(f.tags[pathTag]) == 0 {
		pathTag, s.Inherited = debugelf.DT_RPATH, true
	}
	wanted := map[uint32]bool{}
	for _, at := range slices.Concat(f.tags[debugelf.DT_NEEDED], f.tags[debugelf.DT_SONAME], f.tags[pathTag]) {
		wanted[uint32(at)] = true
	}
	for _, v := range versions {
		wanted[v.library], wanted[v.name], wanted[v.symbol] = true, true, true
	}
	offsets := slices.AppendSeq(make([]uint32, 0, len(wanted)+len(symbols)), maps.Keys(wanted))
	for _, symbol := range symbols {
		offsets = append(offsets, symbol.name)
	}
	slices.Sort(offsets)
	names, err := f.table(debugelf.DT_STRTAB).strings(offsets, func(at uint32, name []byte) bool {
		return IsPython(string(name[:min(len(name), 3)])) || wanted[at]
	})
	if err != nil {
		return err
	}

	for _, at := range f.tags[debugelf.DT_SONAME] {
		s.Name = names[uint32(at)]
	}
	if len(f.tags[pathTag]) > 0 {
		s.RunPaths = strings.Split(names[uint32(f.tag(pathTag))], ":")
	}
	for _, at := range f.tags[debugelf.DT_NEEDED] {
		name := names[uint32(at)]
		s.Needed, s.Libc = append(s.Needed, Library{Name: name}), cmp.Or(s.Libc, libcOf(name))
	}
	for _, v := range versions {
		s.Versions = append(s.Versions, Version{names[v.library], names[v.name], names[v.symbol]})
	}
	for _, symbol := range symbols {
		switch name := names[symbol.name]; {
		case !IsPython(name), !symbol.defined && symbol.weak:
		case !symbol.defined:
			s.PyNeeded = append(s.PyNeeded, name)
		case IsInit(name):
			s.Inits = append(s.Inits, name)
		default:
			s.PyDefined = append(s.PyDefined, name)
		}
		if len(s.PyNeeded)+len(s.Inits)+len(s.PyDefined) > maxNames/64 {
			return errTooLarge
		}
	}
	return nil
}

// libcOf tells a C library by the name of one of its files.
func libcOf(name string) Libc {
	switch {
	case name == "libc.so", strings.HasPrefix(name, "libc.musl-"), strings.HasPrefix(name, "ld-musl-"):
		return Musl
	case name == "libc.so.6", name == "libm.so.6", name == "libpthread.so.0", strings.HasPrefix(name, "ld-linux"), strings.HasPrefix(name, "ld64.so."):
		return Glibc
	}
	return ""
}
