package dist

import (
	"archive/tar"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// rawMember returns a tar header and content that archive/tar would not write.
func rawMember(kind byte, name, content string) []byte {
	return slices.Concat(rawHeader(kind, name, int64(len(content)), ""), []byte(content), make([]byte, -len(content)&(blockSize-1)))
}

func rawHeader(kind byte, name string, size int64, v7Prefix string) []byte {
	block := make([]byte, blockSize)
	copy(block, name)
	copy(block[sizeField:], fmt.Sprintf("%011o", size))
	copy(block[prefixField:], v7Prefix)
	if block[typeField] = kind; v7Prefix == "" {
		copy(block[magicField:], "ustar\x0000")
	}
	sum := 8 * int(' ')
	for _, c := range block {
		sum += int(c)
	}
	copy(block[checksumField:], fmt.Sprintf("%06o\x00 ", sum))
	return block
}

// pax returns a PAX header of records that each have 6 to 95 bytes.
func pax(kind byte, records ...string) []byte {
	text := ""
	for _, r := range records {
		text += fmt.Sprintf("%d %s\n", len(r)+4, r)
	}
	return rawMember(kind, "pax_global_header", text)
}

func tarGz(blocks ...[]byte) []byte {
	return disttest.Gzip(append(slices.Concat(blocks...), make([]byte, 2*blockSize)...))
}

func TestSdistFaults(t *testing.T) {
	plain, good := disttest.Sdist{}.Tar(), disttest.Sdist{}.Bytes()
	member := rawMember('0', "d/a", "x")
	flip := func(at int) []byte {
		data := bytes.Clone(good)
		data[len(data)+at] ^= 1
		return data
	}
	for _, c := range []struct {
		name string
		data []byte
		kind FaultKind
		text string
	}{
		{"empty file", nil, Damaged, "not a gzip"},
		{"not compressed", plain, Damaged, "not a gzip"},
		{"not a tar", disttest.Gzip(bytes.Repeat([]byte("text"), 200)), Damaged, "tar header"},
		{"gzip CRC", flip(-8), Damaged, "CRC"},
		{"gzip length", flip(-1), Damaged, "length"},
		{"no trailer", good[:len(good)-8], Damaged, "cut short"},
		{"gzip cut short", good[:len(good)/2], Damaged, "cut short"},
		{"tar cut in a member", disttest.Gzip(plain[:blockSize+5]), Damaged, "cut short"},
		{"tar cut between members", disttest.Gzip(member), Damaged, "end marker"},
		{"member after one zero block", tarGz(member, make([]byte, blockSize), member), Damaged, "tar header"},

		{"after the tar", disttest.Gzip(slices.Concat(plain, member)), Structure, "end marker"},
		{"two sdists", slices.Concat(good, good), Structure, "end marker"},
		{"after the gzip", slices.Concat(good, []byte("\x00more")), Structure, "follows the gzip"},
		{"also a zip", slices.Concat(good, twoMembers()), Structure, "as a zip"},
		{"two PAX headers", tarGz(pax('x', "path=d/first"), pax('x', "mtime=12"), member), Structure, "repeated"},
		{"PAX and GNU names", tarGz(pax('x', "path=d/first"), rawMember('L', "L", "d/second"), member), Structure, "different names"},
		{"global name", tarGz(pax('g', "path=d/other"), member), Structure, "global"},
		{"V7 prefix", tarGz(rawHeader('0', "a", 0, "..")), Structure, "prefix"},

		{"sparse", tarGz(pax('x', "GNU.sparse.size=900", "GNU.sparse.numblocks=1", "GNU.sparse.map=899,1"), member), Policy, "sparse"},
	} {
		t.Run(c.name, func(t *testing.T) { wantFault(t, read(t, sdistName, c.data), c.kind, c.text) })
	}

	long := "demo-1.2.3/" + strings.Repeat("long", 80)
	for name, data := range map[string][]byte{
		"two gzip streams": slices.Concat(disttest.Gzip(plain[:700]), disttest.Gzip(nil), disttest.Gzip(plain[700:])),
		"zeros after both": append(disttest.Gzip(slices.Concat(plain, make([]byte, 9000))), 0, 0, 0),
		"git's comment":    tarGz(pax('g', "comment=abcdef"), plain),
		"long names": disttest.Sdist{Headers: []tar.Header{
			{Name: long + "1", Size: 3, Format: tar.FormatPAX},
			{Name: long + "2", Linkname: long, Typeflag: tar.TypeSymlink, Format: tar.FormatGNU},
		}}.Bytes(),
	} {
		t.Run(name, func(t *testing.T) {
			a := read(t, sdistName, data)
			wantNoFault(t, a)
			if a.Root != "demo-1.2.3" || a.Metadata.Get("Name") != "demo" {
				t.Errorf("root is %q, with %+v", a.Root, a.Metadata)
			}
		})
	}
}

func TestSdistRoot(t *testing.T) {
	for names, want := range map[string]string{
		"d/ d/PKG-INFO d/x":               "d d/PKG-INFO",
		"./ ./d/ ./d/PKG-INFO ./d/x":      "d d/PKG-INFO",
		"d/e/PKG-INFO d/PKG-INFO":         "d d/PKG-INFO",
		"d/PKG-INFO d/e/PKG-INFO":         "d d/PKG-INFO",
		"a/b/PKG-INFO a/b/x":              "a/b a/b/PKG-INFO",
		"d/e/PKG-INFO d/x":                "d ",
		"d/PKG-INFO dd/x":                 " ",
		"PKG-INFO setup.py":               " ",
		"d/PKG-INFO /etc/passwd":          " ",
		"d/PKG-INFO d/../../outside/file": " ",
	} {
		var blocks [][]byte
		for name := range strings.FieldsSeq(names) {
			if strings.HasSuffix(name, "/") {
				blocks = append(blocks, rawMember('5', name, ""))
			} else {
				blocks = append(blocks, rawMember('0', name, "Name: "+trimDot(name)))
			}
		}
		a := read(t, sdistName, tarGz(blocks...))
		if got := a.Root + " " + a.Metadata.Get("Name"); got != want {
			t.Errorf("%s: root and metadata are %q, want %q", names, got, want)
		}
	}
}

func TestSdistMemberTypes(t *testing.T) {
	a := read(t, sdistName, disttest.Sdist{
		Root: "d", Symlinks: map[string]string{"soft": "../x"}, Hardlinks: map[string]string{"hard": "PKG-INFO"}, Devices: []string{"null"},
	}.Bytes())
	for name, want := range map[string]Member{"d/soft": {Type: Symlink, Link: "../x"}, "d/hard": {Type: Hardlink, Link: "d/PKG-INFO"}, "d/null": {Type: Special}} {
		if m := a.Member(name); m.Type != want.Type || m.Link != want.Link {
			t.Errorf("%s is %+v", name, m)
		}
	}
}
