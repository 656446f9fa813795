package candidate

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/fsx"
)

func TestWriteThatHidesItsTimeIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo-1-py3-none-any.whl")
	if err := os.WriteFile(path, []byte("before"), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := OpenFiles(t.Context(), filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()

	time.Sleep(20 * time.Millisecond) // past a tick of the file system's clock
	then := c.Files[0].info.ModTime()
	if err := errors.Join(os.WriteFile(path, []byte("after!"), 0o644), os.Chtimes(path, then, then)); err != nil {
		t.Fatal(err)
	}
	if changed, err := c.Files[0].changed(t.Context(), fsx.Sum([]byte("before"))); !changed || err != nil {
		t.Errorf("changed = %v, %v", changed, err)
	}
}
