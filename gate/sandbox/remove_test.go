//go:build linux

package sandbox_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
)

func TestRemoveAll(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	outside, work := t.TempDir(), filepath.Join(t.TempDir(), "work")
	kept := filepath.Join(outside, "kept")
	must(os.WriteFile(kept, nil, 0o400))
	must(os.Chmod(outside, 0o750))
	must(os.MkdirAll(filepath.Join(work, "1"), 0o755))
	must(os.Link(kept, filepath.Join(work, "hard")))

	// Locked folders, nested deeper than a path can name.
	dir, err := os.OpenRoot(work)
	must(err)
	for range 100 {
		const name = "a-folder-whose-name-is-long-enough-to-fill-a-path-quickly"
		must(dir.Mkdir(name, 0o755))
		must(dir.Symlink(outside, "link"))
		next, err := dir.OpenRoot(name)
		must(err)
		must(dir.Chmod(".", 0))
		dir.Close()
		dir = next
	}
	dir.Close()

	must(sandbox.RemoveAll(work))
	if _, err := os.Lstat(work); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	must(sandbox.RemoveAll(work))
	for path, want := range map[string]fs.FileMode{outside: 0o750, kept: 0o400} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s was changed: %v, %v", path, info, err)
		}
	}
	sandboxtest.RunAsUser(t)
}
