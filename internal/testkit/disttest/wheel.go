package disttest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"hash/crc32"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
)

// A Wheel describes a wheel. Its maps go from a member's name to its content.
type Wheel struct {
	Name, Version string // default demo and 1.2.3
	Tag           string // default py3-none-any
	Filename      string // replaces the file name, and nothing inside
	Root          string // replaces the name of the .dist-info folder

	Files map[string]string // nil means a small importable package
	Add   map[string]string // added to Files
	Info  map[string]string // added to .dist-info, or replacing its files, RECORD too
	Omit  []string          // members left out of both the archive and RECORD, by full name
	// Unrecorded is applied after RECORD is computed: a new name is missing
	// from RECORD, and a known name leaves a stale row there.
	Unrecorded map[string]string

	Meta     string // more header lines for METADATA
	Metadata string // replaces METADATA

	Modes   map[string]fs.FileMode // default 0o644
	ModTime time.Time
	Stored  bool // no compression
}

// FileName returns the wheel's file name.
func (w Wheel) FileName() string {
	return cmp.Or(w.Filename, stem(w.Name, w.Version)+"-"+w.tag()+".whl")
}

// Write puts the wheel in dir, which it makes if need be.
func (w Wheel) Write(dir string) (path string, err error) {
	return write(dir, w.FileName(), w.Bytes())
}

// Bytes returns the wheel.
func (w Wheel) Bytes() []byte {
	root := cmp.Or(w.Root, stem(w.Name, w.Version)+".dist-info") + "/"
	files := merge(w.Files, w.Add)
	if w.Files == nil {
		files = merge(defaultPackage(w.Name), w.Add)
	}
	files[root+"METADATA"] = cmp.Or(w.Metadata, metadata(w.Name, w.Version, w.Meta))
	files[root+"WHEEL"] = wheelFile(w.tag())
	for name, content := range w.Info {
		files[root+name] = content
	}
	for _, name := range w.Omit {
		delete(files, name)
	}
	if _, given := files[root+"RECORD"]; !given && !slices.Contains(w.Omit, root+"RECORD") {
		files[root+"RECORD"] = record(files, root+"RECORD")
	}
	files = merge(files, w.Unrecorded)

	var code, info []ZipEntry
	for _, name := range sorted(files) {
		e := ZipEntry{Name: name, Content: files[name], Mode: w.Modes[name], ModTime: w.ModTime, Stored: w.Stored}
		if strings.HasPrefix(name, root) {
			info = append(info, e)
		} else {
			code = append(code, e)
		}
	}
	return Zip(append(code, info...)...)
}

func (w Wheel) tag() string { return cmp.Or(w.Tag, "py3-none-any") }

// wheelFile returns a WHEEL file with a line for each tag of a compressed set.
func wheelFile(tag string) string {
	text := "Wheel-Version: 1.0\nGenerator: disttest\nRoot-Is-Purelib: " + strconv.FormatBool(strings.HasSuffix(tag, "-any")) + "\n"
	parts := strings.Split(tag, "-")
	if len(parts) == 4 {
		text, parts = text+"Build: "+parts[0]+"\n", parts[1:]
	}
	if len(parts) != 3 {
		return text + "Tag: " + tag + "\n"
	}
	for python := range strings.SplitSeq(parts[0], ".") {
		for abi := range strings.SplitSeq(parts[1], ".") {
			for platform := range strings.SplitSeq(parts[2], ".") {
				text += "Tag: " + python + "-" + abi + "-" + platform + "\n"
			}
		}
	}
	return text
}

func record(files map[string]string, self string) string {
	var rows [][]string
	for _, name := range sorted(files) {
		if !strings.HasSuffix(name, "/") {
			sum := sha256.Sum256([]byte(files[name]))
			rows = append(rows, []string{name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(files[name]))})
		}
	}
	var text strings.Builder
	must(csv.NewWriter(&text).WriteAll(append(rows, []string{self, "", ""})))
	return text.String()
}

// A ZipEntry is one member of a zip. A name that ends in a slash is a folder.
type ZipEntry struct {
	Name, Content string
	Mode          fs.FileMode // default 0o644
	ModTime       time.Time
	Stored        bool
	// Edit may change the header, and returns the packed data to write.
	Edit func(h *zip.FileHeader, packed []byte) []byte
}

// Zip returns a zip of exactly these entries, in order, without data descriptors.
func Zip(entries ...ZipEntry) []byte {
	var out, packed bytes.Buffer
	archive := zip.NewWriter(&out)
	deflater, err := flate.NewWriter(nil, flate.BestSpeed)
	must(err)
	for _, e := range entries {
		h, data := e.header(), []byte(e.Content)
		if h.Method == zip.Deflate {
			packed.Reset()
			deflater.Reset(&packed)
			_, err = deflater.Write(data)
			must(cmp.Or(err, deflater.Close()))
			data = packed.Bytes()
		}
		h.CompressedSize64 = uint64(len(data))
		if e.Edit != nil {
			data = e.Edit(h, data)
		}
		member, err := archive.CreateRaw(h)
		must(err)
		_, err = member.Write(data)
		must(err)
	}
	must(archive.Close())
	return out.Bytes()
}

func (e ZipEntry) header() *zip.FileHeader {
	h := &zip.FileHeader{
		Name: e.Name, Method: zip.Deflate, ReaderVersion: 20, CreatorVersion: 20,
		CRC32: crc32.ChecksumIEEE([]byte(e.Content)), UncompressedSize64: uint64(len(e.Content)),
	}
	h.SetModTime(modTime(e.ModTime)) //nolint:staticcheck // CreateRaw ignores Modified
	h.SetMode(cmp.Or(e.Mode, 0o644))
	if strings.HasSuffix(e.Name, "/") {
		h.SetMode(fs.ModeDir | 0o755)
		h.Method = zip.Store
	}
	if e.Stored {
		h.Method = zip.Store
	}
	if strings.ContainsFunc(e.Name, func(r rune) bool { return r > 127 }) {
		h.Flags |= 0x800 // the name is UTF-8
	}
	return h
}
