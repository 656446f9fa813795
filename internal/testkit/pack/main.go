// Command pack puts one program into a .tar.gz or .zip archive whose bytes depend
// only on that program's name and contents.
//
// Usage: pack ARCHIVE PROGRAM
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const mode = 0o755

// modified is a time that a zip file can hold in every time zone.
func modified() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: pack ARCHIVE PROGRAM")
		os.Exit(2)
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func pack(archive, program string) error {
	data, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	write := writeTar
	if strings.HasSuffix(archive, ".zip") {
		write = writeZip
	}
	var packed bytes.Buffer
	if err := write(&packed, filepath.Base(program), data); err != nil {
		return err
	}
	return os.WriteFile(archive, packed.Bytes(), 0o666)
}

func writeTar(w io.Writer, name string, data []byte) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: mode, ModTime: modified()}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return errors.Join(err, archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, name string, data []byte) error {
	archive := zip.NewWriter(w)
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified()}
	header.SetMode(mode)
	member, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = member.Write(data)
	return errors.Join(err, archive.Close())
}
