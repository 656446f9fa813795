package disttest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Corrupt returns a copy of a wheel or tar.gz with one byte changed in the
// middle of a member's packed data. In a wheel that is the largest member,
// outside .dist-info if any there has content.
func Corrupt(data []byte) []byte {
	data = slices.Clone(data)
	at := int64(len(data) / 2)
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		must(err)
		member := slices.MaxFunc(archive.File, func(a, b *zip.File) int { return cmp.Compare(weight(a), weight(b)) })
		start, err := member.DataOffset()
		must(err)
		at = start + int64(member.CompressedSize64/2)
	}
	data[at] ^= 0xff
	return data
}

func weight(f *zip.File) uint64 {
	if f.UncompressedSize64 == 0 || strings.Contains(f.Name, ".dist-info/") {
		return min(f.UncompressedSize64, 1)
	}
	return 1 + f.CompressedSize64
}
