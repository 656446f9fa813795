package disttest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// An Sdist describes a source distribution. Names are relative to its top
// folder, except in Headers.
type Sdist struct {
	Name, Version string // default demo and 1.2.3
	Filename      string // replaces the file name, and nothing inside
	Root          string // replaces the name of the top folder

	Files map[string]string // nil means a Wheel's default package and a pyproject.toml
	Add   map[string]string // added to Files
	Omit  []string          // members left out

	Meta     string // more header lines for PKG-INFO
	Metadata string // replaces PKG-INFO

	Symlinks  map[string]string // from a name to its target, as written
	Hardlinks map[string]string // from a name to its target, relative to the top folder
	Devices   []string          // character devices
	Headers   []tar.Header      // appended as they are; content is Size zeros

	Modes   map[string]fs.FileMode // default 0o644
	ModTime time.Time
}

// FileName returns the sdist's file name.
func (s Sdist) FileName() string {
	return cmp.Or(s.Filename, stem(s.Name, s.Version)+".tar.gz")
}

// Write puts the sdist in dir, which it makes if need be.
func (s Sdist) Write(dir string) (path string, err error) {
	return write(dir, s.FileName(), s.Bytes())
}

// Bytes returns the sdist.
func (s Sdist) Bytes() []byte { return Gzip(s.Tar()) }

// Tar returns the sdist before compression.
func (s Sdist) Tar() []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	root := cmp.Or(s.Root, stem(s.Name, s.Version)) + "/"
	add := func(kind byte, name, link, content string) {
		must(archive.WriteHeader(&tar.Header{
			Typeflag: kind, Name: root + name, Linkname: link, Size: int64(len(content)),
			Mode: int64(cmp.Or(s.Modes[name], 0o644)), ModTime: modTime(s.ModTime),
		}))
		_, err := archive.Write([]byte(content))
		must(err)
	}
	files := s.files()
	for _, name := range sorted(files) {
		if strings.HasSuffix(name, "/") {
			add(tar.TypeDir, name, "", "")
		} else {
			add(tar.TypeReg, name, "", files[name])
		}
	}
	for _, name := range sorted(s.Symlinks) {
		add(tar.TypeSymlink, name, s.Symlinks[name], "")
	}
	for _, name := range sorted(s.Hardlinks) {
		add(tar.TypeLink, name, root+s.Hardlinks[name], "")
	}
	for _, name := range s.Devices {
		add(tar.TypeChar, name, "", "")
	}
	for _, h := range s.Headers {
		must(archive.WriteHeader(&h))
		_, err := archive.Write(make([]byte, h.Size))
		must(err)
	}
	must(archive.Close())
	return out.Bytes()
}

func (s Sdist) files() map[string]string {
	files := s.Files
	if files == nil {
		files = defaultPackage(s.Name)
		files["pyproject.toml"] = "[build-system]\nrequires = [\"setuptools\"]\nbuild-backend = \"setuptools.build_meta\"\n\n" +
			"[project]\nname = \"" + cmp.Or(s.Name, defaultName) + "\"\nversion = \"" + cmp.Or(s.Version, defaultVersion) + "\"\n"
	}
	files = merge(map[string]string{"PKG-INFO": cmp.Or(s.Metadata, metadata(s.Name, s.Version, s.Meta))}, files, s.Add)
	for _, name := range s.Omit {
		delete(files, name)
	}
	return files
}

// Gzip returns data as one gzip stream.
func Gzip(data []byte) []byte {
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	must(err)
	_, err = w.Write(data)
	must(cmp.Or(err, w.Close()))
	return out.Bytes()
}
