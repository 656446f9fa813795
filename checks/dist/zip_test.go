package dist

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

type entry = disttest.ZipEntry

var code = strings.Repeat("print('hello')\n", 20)

func twoMembers() []byte {
	return disttest.Zip(entry{Name: "a.py", Content: code}, entry{Name: "b.py", Content: code})
}

// patch overwrites bytes at an offset into the last record with a signature.
func patch(data []byte, signature string, offset int, with ...byte) []byte {
	data = bytes.Clone(data)
	copy(data[bytes.LastIndex(data, []byte(signature))+offset:], with)
	return data
}

func edited(edit func(h *zip.FileHeader)) []byte {
	return repacked(func(h *zip.FileHeader, packed []byte) []byte { edit(h); return packed })
}

func repacked(edit func(h *zip.FileHeader, packed []byte) []byte) []byte {
	return disttest.Zip(entry{Name: "a.py", Content: code, Edit: func(h *zip.FileHeader, packed []byte) []byte {
		packed = edit(h, packed)
		h.CompressedSize64 = uint64(len(packed))
		return packed
	}})
}

func le(values ...any) (b []byte) {
	for _, v := range values {
		b, _ = binary.Append(b, binary.LittleEndian, v)
	}
	return b
}

func extra(id uint16, field []byte) []byte { return le(id, uint16(len(field)), field) }

func withExtra(fields ...[]byte) []byte {
	return edited(func(h *zip.FileHeader) { h.Extra = slices.Concat(fields...) })
}

// streamed returns a zip with data descriptors.
func streamed(names ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range names {
		w, _ := archive.Create(name)
		fmt.Fprint(w, code)
	}
	_ = archive.Close()
	return out.Bytes()
}

// beforeDirectory inserts bytes after the last member, and keeps the end record true.
func beforeDirectory(data, insert []byte) []byte {
	at := bytes.Index(data, []byte(sigCentral))
	return patch(slices.Concat(data[:at], insert, data[at:]), sigEnd, 16, le(uint32(at+len(insert)))...)
}

// asZip64 adds ZIP64 end records.
func asZip64(data, extensible []byte) []byte {
	at := len(data) - endSize
	end := data[at:]
	count := u16(end[10:])
	return slices.Concat(data[:at],
		le([]byte(sigEnd64), int64(44+len(extensible)), uint16(45), uint16(45), int64(0), count, count, u32(end[12:]), u32(end[16:]), extensible),
		le([]byte(sigLocator), uint32(0), int64(at), uint32(1)), end)
}

func TestZipFaults(t *testing.T) {
	good := twoMembers()
	firstMember := good[:bytes.LastIndex(good, []byte(sigLocal))]
	sizes := le(int64(len(code)), u32(good[18:]))
	unicodePath := func(name string) []byte { return extra(extraUnicodePath, []byte("\x01crc."+name)) }
	tarLike := disttest.Zip(entry{Name: "a", Content: string(make([]byte, 1024)), Stored: true})
	sum := 8 * int(' ')
	for _, c := range tarLike[:blockSize] {
		sum += int(c)
	}
	copy(tarLike[checksumField:], fmt.Sprintf("%06o\x00 ", sum))

	for _, c := range []struct {
		name string
		data []byte
		kind FaultKind
		text string
	}{
		{"empty file", nil, Damaged, "not a zip"},
		{"sdist", disttest.Sdist{}.Bytes(), Damaged, "not a zip"},
		{"cut short", good[:len(good)-30], Damaged, "cut short"},
		{"comment cut short", patch(good, sigEnd, 20, 9), Damaged, "comment"},
		{"unknown record", patch(good, sigCentral, 3, 9), Damaged, "unknown record"},
		{"entry cut short", patch(good, sigCentral, 28, 9), Damaged, "cut short"},
		{"wrong CRC", edited(func(h *zip.FileHeader) { h.CRC32++ }), Damaged, "CRC"},
		{"size too small", edited(func(h *zip.FileHeader) { h.UncompressedSize64-- }), Damaged, "more than its declared"},
		{"size too large", edited(func(h *zip.FileHeader) { h.UncompressedSize64++ }), Damaged, "not its declared"},
		{"stream cut short", repacked(func(_ *zip.FileHeader, p []byte) []byte { return p[:len(p)-3] }), Damaged, "does not end"},
		{"bad stream", repacked(func(*zip.FileHeader, []byte) []byte { return []byte{7, 7} }), Damaged, "corrupt"},

		{"stream ends early", repacked(func(_ *zip.FileHeader, p []byte) []byte { return append(p, 0) }), Structure, "ends 1 bytes before"},
		{"also a tar", tarLike, Structure, "both a zip and a tar"},
		{"bzip2", edited(func(h *zip.FileHeader) { h.Method = 12 }), Structure, "method 12"},
		{"encrypted", edited(func(h *zip.FileHeader) { h.Flags |= 1 }), Structure, "encrypted"},
		{"prefix", slices.Concat([]byte("#!/bin/sh\n"), good), Structure, "10 bytes at byte 0"},
		{"two zips", slices.Concat(good, good), Structure, "does not list"},
		{"gap", beforeDirectory(good, []byte("gap")), Structure, "belong to no member"},
		{"unlisted member", beforeDirectory(good, firstMember), Structure, "does not list"},
		{"trailing byte", slices.Concat(good, []byte{0}), Structure, "follow"},
		{"repeated name", disttest.Zip(entry{Name: "a"}, entry{Name: "a"}), Structure, "more than once"},
		{"overlap", patch(good, sigCentral, 42, 0), Structure, "overlaps"},
		{"header outside", patch(good, sigCentral, 44, 1), Structure, "outside"},
		{"no local header", patch(good, sigLocal, 3, 9), Structure, "no local header"},
		{"into the directory", patch(good, sigCentral, 20, 99), Structure, "runs into"},
		{"local name", patch(good, sigLocal, 30, 'c'), Structure, "another name"},
		{"local method", patch(good, sigLocal, 8, 0), Structure, "its method"},
		{"local CRC", patch(good, sigLocal, 14, 0, 0, 0, 0), Structure, "its CRC"},
		{"local packed size", patch(good, sigLocal, 18, 1), Structure, "its packed size"},
		{"local size", patch(good, sigLocal, 22, 1), Structure, "its unpacked size"},
		{"control character", disttest.Zip(entry{Name: "a\x00.txt"}), Structure, "control"},
		{"not UTF-8", disttest.Zip(entry{Name: "a\xff"}), Structure, "not UTF-8"},
		{"unmarked UTF-8", edited(func(h *zip.FileHeader) { h.Name = "é" }), Structure, "not marked"},
		{"folder with content", bytes.ReplaceAll(good, []byte("a.py"), []byte("a.p/")), Structure, "folder"},
		{"extra cut short", withExtra([]byte{9, 9, 9, 0, 1}), Structure, "extra fields"},
		{"ZIP64 twice", withExtra(extra(1, nil), extra(1, nil)), Structure, "repeated"},
		{"Unicode path twice", withExtra(unicodePath("a.py"), unicodePath("a.py")), Structure, "repeated"},
		{"Unicode path differs", withExtra(unicodePath("a\n")), Structure, "Unicode path"},
		{"local ZIP64 empty", patch(withExtra(extra(1, nil)), sigLocal, 22, le(uint32(zip64Marker))...), Structure, "lacks"},
		{"central ZIP64 missing", patch(good, sigCentral, 24, le(uint32(zip64Marker))...), Structure, "lacks"},
		{"ZIP64 sizes differ", withExtra(extra(1, make([]byte, 16))), Structure, "different sizes"},
		{"count", patch(good, sigEnd, 8, 1, 0, 1), Structure, "end record says 1"},
		{"two counts", patch(good, sigEnd, 8, 1), Structure, "two counts"},
		{"directory offset", patch(good, sigEnd, 16, 1), Structure, "end record says"},
		{"directory size", patch(good, sigEnd, 12, 1), Structure, "no central directory"},
		{"split", patch(good, sigEnd, 4, 1), Structure, "split"},
		{"extensible data", asZip64(good, []byte("more")), Structure, "extensible"},
		{"no locator", patch(asZip64(good, nil), sigLocator, 3, 9), Structure, "no central directory"},
		{"locator points away", patch(asZip64(good, nil), sigLocator, 8, 1), Structure, "misplaced"},
		{"two end records", patch(asZip64(good, nil), sigEnd, 16, 1), Structure, "different central"},
		{"wrong descriptor", patch(streamed("a"), sigDescriptor, 4, 0, 0), Structure, "data descriptor"},

		{"descriptors", streamed("a", "b"), Policy, "2 members have one"},
		{"member comment", edited(func(h *zip.FileHeader) { h.Comment = "hi" }), Policy, "comment"},
		{"extra padding", withExtra([]byte{0, 0}), Policy, "padding"},
		{"ZIP64 of 8 bytes", withExtra(extra(1, sizes[:8])), Policy, "only one size"},
		{"ZIP64 of 17 bytes", withExtra(extra(1, le(sizes, byte(0)))), Policy, "17 bytes"},
		{"ratio", disttest.Zip(entry{Name: "a", Content: string(make([]byte, pypiRatioFloor+1))}), Policy, "50 times"},
	} {
		t.Run(c.name, func(t *testing.T) { wantFault(t, read(t, wheelName, c.data), c.kind, c.text) })
	}

	for name, data := range map[string][]byte{
		"no members":        disttest.Zip(),
		"archive comment":   append(patch(good, sigEnd, 20, 2), "hi"...),
		"ZIP64 end":         patch(asZip64(good, nil), sigEnd, 8, bytes.Repeat([]byte{0xff}, 12)...),
		"ZIP64 sizes":       patch(patch(withExtra(extra(1, sizes)), sigLocal, 18, le(int64(-1))...), sigCentral, 20, le(int64(-1))...),
		"same Unicode path": withExtra(unicodePath("a.py")),
		"folder":            disttest.Zip(entry{Name: "a/"}),
		"nested zip":        disttest.Zip(entry{Name: "a.zip", Content: string(good), Stored: true}),
	} {
		t.Run(name, func(t *testing.T) { wantNoFault(t, read(t, wheelName, data)) })
	}
}

func TestWheelRoot(t *testing.T) {
	other := map[string]string{"other-1.dist-info/METADATA": ""}
	for want, w := range map[string]disttest.Wheel{
		"demo-1.2.3.dist-info": {Add: other},
		"Demo-1.2.3.dist-info": {Root: "Demo-1.2.3.dist-info", Add: map[string]string{"demo/v-1.dist-info/METADATA": ""}},
		"":                     {Root: "Demo-1.2.3.dist-info", Add: other},
	} {
		a := read(t, wheelName, w.Bytes())
		if a.Root != want || (a.Metadata.Get("Name") == "demo") != (want != "") {
			t.Errorf("root is %q with %+v, want %q", a.Root, a.Metadata, want)
		}
	}
}

func TestZipMemberDetails(t *testing.T) {
	a := read(t, wheelName, disttest.Wheel{
		Add:   map[string]string{"link": "target", "run": "x"},
		Info:  map[string]string{"entry_points.txt": ""},
		Modes: map[string]fs.FileMode{"link": fs.ModeSymlink | 0o777, "run": 0o755},
	}.Bytes())
	if m := a.Member("link"); m.Type != Symlink || m.Link != "target" || m.Content != nil {
		t.Errorf("link is %+v", m)
	}
	if m := a.Member("run"); m.Type != Regular || m.Mode != 0o755 || m.ModTime != 1704164646 {
		t.Errorf("run is %+v", m)
	}
	for _, name := range []string{"METADATA", "WHEEL", "RECORD", "entry_points.txt"} {
		if a.Member(a.Root+"/"+name).Content == nil {
			t.Errorf("%s was not kept", name)
		}
	}
}
