package dist

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	methodStore   = 0
	methodDeflate = 8

	flagDescriptor = 1 << 3
	flagUTF8       = 1 << 11
	// Plain and strong encryption, patch data, and an encrypted directory.
	flagsUnreadable = 1<<0 | 1<<6 | 1<<5 | 1<<13
)

// PyPI takes a wheel for a bomb when it is past both of these.
const (
	pypiRatio      = 50
	pypiRatioFloor = 64 << 20
)

// A zipEntry is what the central directory says of a member, beyond Member.
type zipEntry struct {
	header, data  int64 // offsets of the local header and the packed data
	packed        int64
	crc           uint32
	method, flags uint16
	digests       algorithmSet
	pending       bool   // its data was found, and waits to be unpacked
	fault         *Fault // from unpacking it
}

// A zipLister checks a zip's framing, without unpacking anything.
type zipLister struct {
	*scan
	window
	descriptors, comments []string // the members that have one
}

// featureFault gives the members that use one feature of the zip format one fault, and not one each.
func featureFault(members []string, what string) *Fault {
	switch len(members) {
	case 0:
		return nil
	case 1:
		return faultf(Policy, members[0], "has %s, which PyPI refuses", what)
	}
	return faultf(Policy, members[0], "has %s, which PyPI refuses; %d members have one", what, len(members))
}

// listZip fills Members and entries. It returns the fault that stopped it.
func (s *scan) listZip() *Fault {
	z := &zipLister{scan: s, window: window{scan: s}}
	end, f := z.readEnd()
	if f != nil {
		return f
	}
	if isTarHeader(z.at(0, blockSize)) {
		s.faults.addf(Structure, "", "reads as both a zip and a tar")
	}
	start := end.at - end.size
	if f := z.readDirectory(start, end); f != nil {
		return f
	}
	if f := z.checkUnpackedSize(); f != nil {
		return f
	}
	s.index()
	for i := range s.Members {
		if name := s.Members[i].Name; s.byName[name] != i {
			s.faults.addf(Structure, name, "the name occurs more than once, so installers may take either content")
		}
	}
	z.walk(start)
	s.faults.add(featureFault(z.descriptors, "a data descriptor (its sizes follow its data)"))
	s.faults.add(featureFault(z.comments, "a comment in the central directory"))
	return nil
}

func (z *zipLister) readDirectory(start int64, end zipEnd) *Fault {
	if end.size > 0 && !hasSignature(z.at(start, 4), sigCentral) {
		return faultf(Structure, "", "no central directory of the declared %d bytes lies right before its end record", end.size)
	}
	// Python takes a wrong offset to mean that bytes were put in front of the zip.
	shift := start - end.offset
	if shift != 0 {
		z.faults.addf(Structure, "", "its central directory is at byte %d, but its end record says %d", start, end.offset)
	}
	expected := min(end.count, end.size/centralSize)
	if expected > maxMembers {
		return tooManyMembers()
	}
	if z.retained.Load()+expected*memberOverhead <= maxRetainedSize {
		z.Members, z.entries = make([]Member, 0, expected), make([]zipEntry, 0, expected)
	}
	for at := start; at < end.at; {
		b := z.at(at, centralSize)
		if !hasSignature(b, sigCentral) {
			return faultf(Damaged, "", "its central directory has an unknown record at byte %d", at)
		}
		size := centralSize + u16(b[28:]) + u16(b[30:]) + u16(b[32:])
		if b = z.at(at, size); b == nil || at+size > end.at {
			return faultf(Damaged, "", "its central directory entry at byte %d is cut short", at)
		}
		if f := z.addEntry(b, shift); f != nil {
			return f
		}
		at += size
	}
	if int64(len(z.Members)) != end.count {
		z.faults.addf(Structure, "", "its central directory has %d members, but its end record says %d", len(z.Members), end.count)
	}
	return nil
}

func (z *zipLister) addEntry(b []byte, shift int64) *Fault {
	name := string(b[centralSize:][:u16(b[28:])])
	mode := uint32(u16(b[40:]))
	m := Member{Name: name, Type: zipType(name, mode), Mode: mode & 0o7777, ModTime: dosTime(u16(b[14:]), u16(b[12:])), Size: u32(b[24:])}
	e := zipEntry{flags: uint16(u16(b[8:])), method: uint16(u16(b[10:])), crc: uint32(u32(b[16:])), packed: u32(b[20:]), header: u32(b[42:])}
	if f := z.addMember(m); f != nil {
		return f
	}
	size := &z.Members[len(z.Members)-1].Size
	zip64 := z.readExtra(name, b[centralSize+len(name):][:u16(b[30:])])
	if !applyZip64(zip64, size, &e.packed, &e.header) {
		return faultf(Structure, name, "its central directory entry refers to a ZIP64 value that it lacks")
	}
	e.header += shift
	e.packed = min(e.packed, z.Size) // too large either way, and now safe to multiply
	z.entries = append(z.entries, e)

	if why := badZipName(name, e.flags); why != "" {
		z.faults.addf(Structure, name, "its name %s", why)
	}
	if m.Type == Directory && *size > 0 {
		z.faults.addf(Structure, name, "is named as a folder but has %d bytes of content", *size)
	}
	if u16(b[32:]) > 0 {
		z.comments = append(z.comments, name)
	}
	return nil
}

// checkUnpackedSize can rely on declared sizes, since no member is ever
// unpacked past its own.
func (z *zipLister) checkUnpackedSize() *Fault {
	var total int64
	for i := range z.Members {
		if total += z.Members[i].Size; total > unpackedLimit(z.Size) {
			return tooLarge(z.Size)
		}
	}
	if total > pypiRatioFloor && total > pypiRatio*z.Size {
		z.faults.addf(Policy, "", "unpacks to %d MiB, %d times its size; past %d MiB PyPI refuses more than %d times",
			total>>20, total/z.Size, pypiRatioFloor>>20, pypiRatio)
	}
	return nil
}

func badZipName(name string, flags uint16) string {
	switch {
	case name == "":
		return "is empty"
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return "holds a control character"
	case !utf8.ValidString(name):
		return "is not UTF-8"
	case flags&flagUTF8 == 0 && !isASCII(name):
		return "is not ASCII and is not marked as UTF-8, so Python reads it as another name"
	}
	return ""
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func zipType(name string, mode uint32) MemberType {
	if strings.HasSuffix(name, "/") {
		return Directory
	}
	switch mode & 0o170000 {
	case 0o120000:
		return Symlink
	case 0o010000, 0o020000, 0o060000, 0o140000: // FIFO, devices, socket
		return Special
	}
	return Regular
}

// dosTime takes a zip's time, which has no zone, as UTC.
func dosTime(date, clock int64) int64 {
	d, c := int(date), int(clock)
	return time.Date(1980+d>>9, time.Month(d>>5&15), d&31, c>>11, c>>5&63, c&31*2, 0, time.UTC).Unix()
}

const (
	extraZip64       = 0x0001
	extraUnicodePath = 0x7075
)

// readExtra checks a header's extra fields, and returns the ZIP64 one or nil.
func (z *zipLister) readExtra(name string, extra []byte) (zip64 []byte) {
	seenPath := false
	for len(extra) > 0 {
		if len(extra) < 4 && len(bytes.Trim(extra, "\x00")) == 0 {
			z.faults.addf(Policy, name, "its extra fields end in padding, which PyPI refuses")
			break
		}
		if len(extra) < 4 || u16(extra[2:]) > int64(len(extra)-4) {
			z.faults.addf(Structure, name, "one of its extra fields is cut short")
			break
		}
		id, field := u16(extra), extra[4:][:u16(extra[2:])]
		extra = extra[4+len(field):]
		switch {
		case id == extraZip64 && zip64 != nil, id == extraUnicodePath && seenPath:
			z.faults.addf(Structure, name, "its extra field %#04x is repeated", id)
		case id == extraZip64:
			zip64 = field
		case id == extraUnicodePath:
			seenPath = true
			// A version and a CRC come before the name, which only some readers use.
			if len(field) < 5 || len(field) > 5 && string(field[5:]) != name {
				z.faults.addf(Structure, name, "its Unicode path field gives another name, %.100q", field[min(5, len(field)):])
			}
		}
	}
	return zip64
}

// applyZip64 replaces each value that is zip64Marker with the next one of a ZIP64 field.
// It reports whether the field had enough.
func applyZip64(zip64 []byte, values ...*int64) bool {
	for _, v := range values {
		if *v != zip64Marker {
			continue
		}
		if len(zip64) < 8 {
			return false
		}
		*v, zip64 = u64(zip64), zip64[8:]
	}
	return true
}

// checkLocalZip64 compares a local ZIP64 field with the header's sizes. Some
// readers take the field by position, whether or not the header refers to it.
func (z *zipLister) checkLocalZip64(name string, zip64 []byte, h localHeader) {
	switch n := len(zip64); {
	case n >= 16 && (u64(zip64) != h.size || u64(zip64[8:]) != h.packed),
		n == 8 && u64(zip64) != h.size:
		z.faults.addf(Structure, name, "its local header and its ZIP64 field give different sizes")
	case n == 8 && h.method != methodStore:
		z.faults.addf(Policy, name, "is compressed but has only one size in its ZIP64 field, which PyPI refuses")
	case n != 0 && n != 8 && n != 16 && n != 24 && n != 28:
		z.faults.addf(Policy, name, "its ZIP64 field has %d bytes; PyPI takes 0, 8, 16, 24 or 28", n)
	}
}
