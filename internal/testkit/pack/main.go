// Command pack puts a program and its documents into a .tar.gz or .zip archive
// whose bytes depend only on their names and contents.
//
// Usage: pack ARCHIVE PROGRAM [DOCUMENT...]
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type member struct {
	name string
	mode fs.FileMode
	data []byte
}

// modified is a time that a zip file can hold in every time zone.
func modified() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: pack ARCHIVE PROGRAM [DOCUMENT...]")
		os.Exit(2)
	}
	if err := pack(os.Args[1], os.Args[2:]...); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

// pack makes the first file executable.
func pack(archive string, files ...string) error {
	var members []member
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		members = append(members, member{filepath.Base(file), 0o644, data})
	}
	members[0].mode = 0o755
	write := writeTar
	if strings.HasSuffix(archive, ".zip") {
		write = writeZip
	}
	var packed bytes.Buffer
	if err := write(&packed, members); err != nil {
		return err
	}
	return os.WriteFile(archive, packed.Bytes(), 0o666)
}

func writeTar(w io.Writer, members []member) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data)), Mode: int64(m.mode), ModTime: modified()}); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: modified()}
		header.SetMode(m.mode)
		content, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := content.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
