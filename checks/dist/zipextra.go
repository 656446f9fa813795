package dist

import "bytes"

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
