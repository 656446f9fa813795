package dist

import (
	"cmp"
	"slices"
)

// A localHeader is what a reader that streams a zip sees of a member.
type localHeader struct {
	size, packed  int64
	crc           uint32
	method, flags uint16
}

// walk goes through the file from byte 0 to the central directory, and compares
// what it finds with the directory. No byte is given to two members.
func (z *zipLister) walk(directory int64) {
	order := make([]int, len(z.entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(z.entries[a].header, z.entries[b].header) })

	var at int64
	known := true // whether the last member's end was found
	for _, i := range order {
		m, e := &z.Members[i], &z.entries[i]
		switch {
		case e.header < 0 || e.header >= directory:
			z.faults.addf(Structure, m.Name, "its local header is said to be at byte %d, outside the zip's members", e.header)
			continue
		case e.header < at:
			z.faults.addf(Structure, m.Name, "overlaps the member before it")
			continue
		case e.header > at && known:
			z.reportGap(at, e.header)
		}
		end, f := z.readLocal(m, e, directory)
		z.faults.add(f)
		at, known = max(at, end), f == nil
	}
	if at < directory && known {
		z.reportGap(at, directory)
	}
}

func (z *zipLister) reportGap(from, to int64) {
	if b := z.at(from, localSize); hasSignature(b, sigLocal) {
		name := z.at(from+localSize, min(u16(b[26:]), MaxNameLength))
		z.faults.addf(Structure, string(name), "has a local header at byte %d that the central directory does not list", from)
		return
	}
	z.faults.addf(Structure, "", "the %d bytes at byte %d belong to no member", to-from, from)
}

// readLocal finds a member's data. It returns how far the member is known to
// reach, and a fault if that may not be its end.
func (z *zipLister) readLocal(m *Member, e *zipEntry, directory int64) (int64, *Fault) {
	b := z.at(e.header, localSize)
	if !hasSignature(b, sigLocal) {
		return 0, faultf(Structure, m.Name, "has no local header at byte %d, where the central directory says", e.header)
	}
	nameSize := u16(b[26:])
	e.data = e.header + localSize + nameSize + u16(b[28:])
	end := e.data + e.packed
	if b = z.at(e.header, e.data-e.header); b == nil || end > directory {
		return min(e.data, directory), faultf(Structure, m.Name, "its data runs into the central directory")
	}
	if name := b[localSize:][:nameSize]; string(name) != m.Name {
		z.faults.addf(Structure, m.Name, "its local header gives another name, %.100q", name)
	}
	h := localHeader{flags: uint16(u16(b[6:])), method: uint16(u16(b[8:])), crc: uint32(u32(b[14:])), packed: u32(b[18:]), size: u32(b[22:])}
	zip64 := z.readExtra(m.Name, b[localSize+nameSize:])
	if applyZip64(zip64, &h.size, &h.packed) {
		z.checkLocalZip64(m.Name, zip64, h)
		z.compareLocal(m, e, h)
	} else {
		z.faults.addf(Structure, m.Name, "its local header refers to a ZIP64 size that it lacks")
	}

	switch {
	case (e.flags|h.flags)&flagsUnreadable != 0:
		z.faults.addf(Structure, m.Name, "is encrypted or holds patch data, which installers cannot read")
	case e.method != methodStore && e.method != methodDeflate:
		z.faults.addf(Structure, m.Name, "is packed with method %d; only stored (0) and deflate (8) work everywhere, and PyPI refuses others", e.method)
	default:
		e.pending = true
	}
	if h.flags&flagDescriptor == 0 {
		return end, nil
	}
	z.descriptors = append(z.descriptors, m.Name)
	size := z.descriptorSize(m, e, end, directory)
	if size == 0 {
		return end, faultf(Structure, m.Name, "its data descriptor is missing or disagrees with the central directory")
	}
	return end + size, nil
}

func (z *zipLister) compareLocal(m *Member, e *zipEntry, h localHeader) {
	compare := func(what string, local, central int64, mayBeZero bool) {
		if local != central && (local != 0 || !mayBeZero) {
			z.faults.addf(Structure, m.Name, "its %s is %d in its local header but %d in the central directory", what, local, central)
		}
	}
	deferred := h.flags&flagDescriptor != 0
	compare("method", int64(h.method), int64(e.method), false)
	compare("packed size", h.packed, e.packed, deferred)
	compare("unpacked size", h.size, m.Size, deferred)
	compare("CRC", int64(h.crc), int64(e.crc), deferred)
	compare("data descriptor flag", int64(h.flags/flagDescriptor&1), int64(e.flags/flagDescriptor&1), false)
	if !isASCII(m.Name) {
		compare("UTF-8 flag", int64(h.flags/flagUTF8&1), int64(e.flags/flagUTF8&1), false)
	}
}

// descriptorSize returns the size of the data descriptor at offset, or 0 if
// none there agrees with the directory. Its signature is optional, and its
// sizes have 8 bytes or 4.
func (z *zipLister) descriptorSize(m *Member, e *zipEntry, offset, directory int64) int64 {
	b := z.at(offset, min(24, directory-offset))
	var signature int64
	if hasSignature(b, sigDescriptor) {
		signature, b = 4, b[4:]
	}
	switch {
	case len(b) < 12 || u32(b) != int64(e.crc):
		return 0
	case len(b) >= 20 && u64(b[4:]) == e.packed && u64(b[12:]) == m.Size:
		return signature + 20
	case u32(b[4:]) == e.packed && u32(b[8:]) == m.Size:
		return signature + 12
	}
	return 0
}
