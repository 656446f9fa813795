package dist

import (
	"archive/tar"
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// The size of a tar's blocks, and where a header's fields start.
const (
	blockSize = 512

	sizeField     = 124
	checksumField = 148
	typeField     = 156
	magicField    = 257
	prefixField   = 345
)

// ambiguity says how the raw headers of a member could give it another name or
// size in Python than h has, or returns "".
func ambiguity(h *tar.Header, raw []byte) string {
	var pax, longName, longLink int
	for len(raw) >= blockSize {
		switch raw[typeField] {
		case tar.TypeXHeader:
			pax++
		case tar.TypeGNULongName:
			longName++
		case tar.TypeGNULongLink:
			longLink++
		default:
			return lastHeaderAmbiguity(h, raw, pax, longName, longLink)
		}
		size, ok := octal(raw[sizeField:][:12])
		if !ok {
			return "has an extended header whose size is not in octal"
		}
		raw = raw[min(blockSize+(size+blockSize-1)&^(blockSize-1), int64(len(raw))):]
	}
	return ""
}

func lastHeaderAmbiguity(h *tar.Header, block []byte, pax, longName, longLink int) string {
	differs := func(key, value string) bool {
		record, ok := h.PAXRecords[key]
		return ok && record != value
	}
	switch {
	case h.Typeflag == tar.TypeXGlobalHeader:
		if pax+longName+longLink > 0 || hasRecord(h, "path", "linkpath", "size", "GNU.sparse.") {
			return "is a global header that bears on names or sizes"
		}
	case max(pax, longName, longLink) > 1:
		return "has repeated extended headers"
	case !isSparse(h) && differs("path", h.Name), h.Linkname != "" && differs("linkpath", h.Linkname):
		return "has different names in its PAX and other headers"
	case block[prefixField] != 0 && string(block[magicField:][:6]) != "ustar\x00" && h.Typeflag != tar.TypeGNUSparse:
		return "has a name prefix in a header that is not ustar"
	}
	return ""
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || hasRecord(h, "GNU.sparse.")
}

func hasRecord(h *tar.Header, prefixes ...string) bool {
	for key := range h.PAXRecords {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return true
		}
	}
	return false
}

// endsTar reports whether raw is an end marker. Readers stop at its first block.
func endsTar(raw []byte) bool { return len(raw) >= blockSize && allZero(raw) }

// isTarHeader reports whether a block has a tar header's checksum, which old
// writers summed over signed bytes.
func isTarHeader(block []byte) bool {
	if len(block) < blockSize {
		return false
	}
	var unsigned, signed int64
	for i, c := range block {
		if i >= checksumField && i < typeField {
			c = ' '
		}
		unsigned, signed = unsigned+int64(c), signed+int64(int8(c))
	}
	declared, ok := octal(block[checksumField:typeField])
	return ok && (declared == unsigned || declared == signed)
}

func octal(field []byte) (int64, bool) {
	digits, _, _ := bytes.Cut(field, []byte{0})
	n, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 8, 62)
	return int64(n), err == nil
}

func allZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
