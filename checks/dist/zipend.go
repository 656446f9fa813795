package dist

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The signatures and fixed sizes of a zip's records.
const (
	sigLocal      = "PK\x03\x04"
	sigDescriptor = "PK\x07\x08"
	sigCentral    = "PK\x01\x02"
	sigEnd64      = "PK\x06\x06"
	sigLocator    = "PK\x06\x07"
	sigEnd        = "PK\x05\x06"

	localSize   = 30
	centralSize = 46
	end64Size   = 56
	locatorSize = 20
	endSize     = 22
)

// In a size or an offset, zip64Marker says that the value is in a ZIP64 field.
const zip64Marker = math.MaxUint32

func u16(b []byte) int64 { return int64(binary.LittleEndian.Uint16(b)) }
func u32(b []byte) int64 { return int64(binary.LittleEndian.Uint32(b)) }

// u64 caps a value far above any real one, so that sums cannot overflow.
func u64(b []byte) int64 { return int64(min(binary.LittleEndian.Uint64(b), 1<<56)) }

func hasSignature(b []byte, signature string) bool { return bytes.HasPrefix(b, []byte(signature)) }

// A window serves small reads of a file from a buffer.
type window struct {
	scan   *scan
	start  int64
	buffer []byte
}

// at returns n bytes, valid until the next call, or nil if the file lacks them.
func (w *window) at(offset, n int64) []byte {
	if offset < 0 || offset+n > w.scan.Size {
		return nil
	}
	if offset < w.start || offset+n > w.start+int64(len(w.buffer)) {
		size := min(max(n, 4<<10), w.scan.Size-offset)
		if int64(cap(w.buffer)) < size {
			w.buffer = make([]byte, size)
		}
		w.start, w.buffer = offset, w.buffer[:size]
		if _, err := w.scan.ReadAt(w.buffer, offset); err != nil {
			w.buffer = nil
			return nil
		}
	}
	return w.buffer[offset-w.start:][:n]
}

// findEnd returns the offset of the end record that Python would use, or -1.
func (w *window) findEnd() int64 {
	size := w.scan.Size
	if b := w.at(size-endSize, endSize); hasSignature(b, sigEnd) && u16(b[20:]) == 0 {
		return size - endSize
	}
	n := min(size, 1<<16+endSize)
	i := int64(bytes.LastIndex(w.at(size-n, n), []byte(sigEnd)))
	if i < 0 || i+endSize > n {
		return -1
	}
	return size - n + i
}

// A zipEnd is what the end records say of the central directory.
type zipEnd struct {
	at                  int64 // where they start, and so where it stops
	count, size, offset int64
	countHere           int64 // of the entries on this disk
	disks               int64 // not 0 if the archive claims to be split
}

func (z *zipLister) readEnd() (zipEnd, *Fault) {
	at := z.findEnd()
	b := z.at(at, endSize)
	if b == nil {
		if hasSignature(z.at(0, 4), sigLocal) {
			return zipEnd{}, faultf(Damaged, "", "is cut short: it starts as a zip but has no end record")
		}
		return zipEnd{}, faultf(Damaged, "", "is not a zip file, as a wheel must be")
	}
	end := zipEnd{
		at: at, disks: u16(b[4:]) | u16(b[6:]),
		countHere: u16(b[8:]), count: u16(b[10:]), size: u32(b[12:]), offset: u32(b[16:]),
	}
	if rest := z.Size - at - endSize - u16(b[20:]); rest > 0 {
		z.faults.addf(Structure, "", "%d bytes follow the zip's end record, where the file should end", rest)
	} else if rest < 0 {
		z.faults.addf(Damaged, "", "is cut short: its closing comment lacks %d bytes", -rest)
	}
	if hasSignature(z.at(at-locatorSize, 4), sigLocator) {
		var f *Fault
		if end, f = z.readEnd64(end); f != nil {
			return end, f
		}
	}
	if end.disks != 0 {
		z.faults.addf(Structure, "", "its end record says that it is one part of a split zip")
	}
	if end.count != end.countHere {
		z.faults.addf(Structure, "", "its end record gives two counts of members, %d and %d", end.countHere, end.count)
	}
	return end, nil
}

// readEnd64 requires that the record is both where the locator says and right
// before it, because some readers look in one place and some in the other.
func (z *zipLister) readEnd64(short zipEnd) (zipEnd, *Fault) {
	at := short.at - locatorSize - end64Size
	b := z.at(at, end64Size+locatorSize)
	if !hasSignature(b, sigEnd64) || u64(b[4:]) != end64Size-12 || u64(b[end64Size+8:]) != at {
		return short, faultf(Structure, "", "its ZIP64 end record is misplaced or has extensible data; it must be the %d bytes before its locator", end64Size)
	}
	end := zipEnd{
		at: at, disks: u32(b[16:]) | u32(b[20:]) | u32(b[end64Size+4:]) | u32(b[end64Size+16:])>>1,
		countHere: u64(b[24:]), count: u64(b[32:]), size: u64(b[40:]), offset: u64(b[48:]),
	}
	agree := func(short, long, see int64) bool { return short == long || short == see }
	if !agree(short.count, end.count, math.MaxUint16) || !agree(short.countHere, end.countHere, math.MaxUint16) ||
		!agree(short.size, end.size, zip64Marker) || !agree(short.offset, end.offset, zip64Marker) {
		z.faults.addf(Structure, "", "its end record and its ZIP64 end record describe different central directories")
	}
	return end, nil
}

// readsAsZip reports whether the file has an end record with a central
// directory before it, which is enough for pip to unpack it as a zip.
func (s *scan) readsAsZip() bool {
	w := window{scan: s}
	at := w.findEnd()
	b := w.at(at, endSize)
	if b == nil {
		return false
	}
	size := u32(b[12:])
	return size == 0 || hasSignature(w.at(at-size, 4), sigCentral) || hasSignature(w.at(at-locatorSize, 4), sigLocator)
}
