package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func packed(t *testing.T, archive string, mode fs.FileMode, changed time.Time) []byte {
	t.Helper()
	t.Chdir(t.TempDir())
	program, _ := filepath.Abs("program")
	for _, err := range []error{
		os.WriteFile(program, []byte("code"), mode), os.WriteFile("notes", []byte("text"), mode),
		os.Chtimes(program, changed, changed), pack(archive, program, "notes"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFolderModeAndTimeLeaveNoTrace(t *testing.T) {
	for _, archive := range []string{"a.tar.gz", "a.zip"} {
		if !bytes.Equal(packed(t, archive, 0o600, time.Unix(1e9, 0)), packed(t, archive, 0o755, time.Now())) {
			t.Errorf("%s differs", archive)
		}
	}
}

func TestAZipHoldsTheProgramAndADocument(t *testing.T) {
	data := packed(t, "a.zip", 0o600, time.Now())
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "program"); string(content) != "code" || archive.File[0].Mode() != 0o755 {
		t.Errorf("got %q, mode %v, error %v", content, archive.File[0].Mode(), err)
	}
	if content, err := fs.ReadFile(archive, "notes"); string(content) != "text" || archive.File[1].Mode() != 0o644 {
		t.Errorf("the document: got %q, error %v", content, err)
	}
}
