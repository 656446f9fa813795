package opensandbox

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// result builds an archive from entries such as "dir/", "link>target", "hard=target" and "file".
func result(t testing.TB, report string, entries ...string) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, entry := range append([]string{"report", "stdout", "stderr"}, entries...) {
		header, content := &tar.Header{Name: entry, Mode: 0o4755}, "data"
		if name, target, ok := strings.Cut(entry, ">"); ok {
			header.Typeflag, header.Name, header.Linkname, content = tar.TypeSymlink, name, target, ""
		} else if name, target, ok := strings.Cut(entry, "="); ok {
			header.Typeflag, header.Name, header.Linkname, content = tar.TypeLink, name, target, ""
		} else if strings.HasSuffix(entry, "/") {
			header.Typeflag, content = tar.TypeDir, ""
		} else if entry == "report" {
			content = report
		}
		header.Size = int64(len(content))
		must(t, archive.WriteHeader(header))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	return buffer.Bytes()
}

const success = `{"exit": 0, "folders": true}`

// apply reads a result into a scratch folder, and returns what that then holds.
func apply(t *testing.T, archive []byte) (string, error) {
	parent, spec := t.TempDir(), shell(t, "true")
	spec.Host.Work, spec.Limits.Disk = filepath.Join(parent, "work"), 8
	must(t, os.MkdirAll(filepath.Join(spec.Host.Work, "old"), 0o755))
	_, err := readResult(bytes.NewReader(archive), spec, &inventory{names: []string{"work", "work/old"}})
	if beside, _ := os.ReadDir(parent); len(beside) != 1 || !beside[0].IsDir() {
		t.Errorf("the scratch folder's parent holds %v", beside)
	}
	entries, readErr := os.ReadDir(spec.Host.Work)
	must(t, readErr)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
		if info, err := entry.Info(); err != nil || info.Mode()&os.ModeSetuid != 0 {
			t.Errorf("%s is setuid, or: %v", entry.Name(), err)
		}
	}
	return strings.Join(names, " "), err
}

func TestBadResultChangesNothing(t *testing.T) {
	if left, err := apply(t, result(t, success, "work/", "work/a", "work/b/", "work/b/c")); err != nil || left != "a b" {
		t.Fatalf("a sound result left %q: %v", left, err)
	}
	for name, archive := range map[string][]byte{
		"dots":           result(t, success, "work/", "work/a", "work/../a"),
		"absolute":       result(t, success, "work/", "/work/a"),
		"through a link": result(t, success, "work/", "work/l>..", "work/l/a"),
		"named twice":    result(t, success, "work/", "work/l/", "work/l>..", "work/l/a"),
		"hard link":      result(t, success, "work/", "work/a=work/old"),
		"another folder": result(t, success, "work/", "out/", "out/a"),
		"work as a link": result(t, success, "work>.."),
		"no work":        result(t, success),
		"too large":      result(t, success, "work/", "work/a", "work/b", "work/c"),
		"no exit code":   result(t, `{"folders": true}`, "work/"),
		"no folders":     result(t, `{"exit": 0}`),
		"unknown limit":  result(t, `{"exit": 0, "folders": true, "exceeded": "x"}`, "work/"),
	} {
		if left, err := apply(t, archive); err == nil || left != "old" {
			t.Errorf("%s left %q: %v", name, left, err)
		}
	}
}

func FuzzResult(f *testing.F) {
	f.Add(result(f, success, "work/", "work/a/", "work/a/b", "work/l>.."))
	f.Add(result(f, success, "work/", "work/l>..", "work/l/a"))
	f.Fuzz(func(t *testing.T, archive []byte) { _, _ = apply(t, archive) })
}

// Where names ignore case, a link can take the place of a folder that was checked.
func TestDiscardStaysInside(t *testing.T) {
	work, outside := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(outside+"/file", nil, 0o644))
	must(t, os.Symlink(outside, work+"/link"))
	root, err := os.OpenRoot(work)
	must(t, err)
	defer root.Close()
	if discard(root, "link/file") == nil {
		t.Error("a path through a link was accepted")
	}
	_, err = os.Stat(outside + "/file")
	must(t, err)
}
