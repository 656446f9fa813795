package dist

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// extract unpacks into parent/in, and lists all that is then under parent.
func extract(t *testing.T, parent, name string, data []byte) (string, error) {
	t.Helper()
	in := filepath.Join(parent, "in")
	if err := os.MkdirAll(in, 0o755); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(in)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	failure := Extract(t.Context(), file(name, data), root)
	var list []string
	err = fs.WalkDir(os.DirFS(parent), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == "." || path == "in" {
			return err
		}
		info, err := d.Info()
		if err == nil {
			content, _ := os.ReadFile(filepath.Join(parent, path))
			list = append(list, fmt.Sprintf("%s %s %s", path, info.Mode().String()[:4], content))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(list, "|"), failure
}

func TestExtract(t *testing.T) {
	modes := map[string]fs.FileMode{"a/run": 0o755, "link": fs.ModeSymlink | 0o644}
	got, err := extract(t, t.TempDir(), wheelName, disttest.Zip(
		entry{Name: "a/run", Content: "x", Mode: modes["a/run"]}, entry{Name: "b/"}, entry{Name: "link", Content: "..", Mode: modes["link"]}))
	if want := "in/a drwx |in/a/run -rwx x|in/b drwx |in/link -rw- .."; got != want || err != nil {
		t.Errorf("the wheel gave %q, %v; want %q", got, err, want)
	}
	got, err = extract(t, t.TempDir(), sdistName, disttest.Sdist{
		Root: "d", Files: map[string]string{"twice": "first"}, Metadata: "m", Devices: []string{"null"},
		Symlinks: map[string]string{"up": "../.."}, Hardlinks: map[string]string{"hard": "PKG-INFO"},
		Headers: []tar.Header{{Name: "d/up/file"}, {Name: "d/twice", Mode: 0o4755}},
	}.Bytes())
	if want := "in/d drwx |in/d/PKG-INFO -rw- m|in/d/twice -rwx |in/d/up drwx |in/d/up/file -rw- "; got != want || err != nil {
		t.Errorf("the sdist gave %q, %v; want %q", got, err, want)
	}
}

func TestExtractRefuses(t *testing.T) {
	parent := t.TempDir()
	for name, data := range map[string][]byte{
		"parent":          disttest.Zip(entry{Name: "../escaped"}),
		"parent folder":   disttest.Zip(entry{Name: "a/../../escaped/"}),
		"absolute":        disttest.Zip(entry{Name: filepath.Join(parent, "escaped")}),
		"backslash":       disttest.Zip(entry{Name: `..\escaped`}),
		"file and folder": disttest.Zip(entry{Name: "f"}, entry{Name: "f/g"}),
		"one path twice":  disttest.Zip(entry{Name: "p"}, entry{Name: "./p"}),
		"too deep":        disttest.Zip(entry{Name: strings.Repeat("d/", 200) + "f"}),
		"long part":       disttest.Zip(entry{Name: strings.Repeat("d", 300)}),
		"damaged":         disttest.Corrupt(disttest.Wheel{}.Bytes()),
	} {
		if got, err := extract(t, parent, wheelName, data); !errors.Is(err, ErrUnsound) || strings.Contains(got, "escaped") {
			t.Errorf("%s: got %v, leaving %q", name, err, got)
		}
	}
}

func TestExtractReplacesNothing(t *testing.T) {
	parent := t.TempDir()
	if _, err := extract(t, parent, sdistName, tarGz(rawMember('0', "f", "old"))); err != nil {
		t.Fatal(err)
	}
	if got, err := extract(t, parent, sdistName, tarGz(rawMember('0', "f", "new"))); !errors.Is(err, fs.ErrExist) || got != "in/f -rw- old" {
		t.Errorf("got %v, leaving %q", err, got)
	}
}
