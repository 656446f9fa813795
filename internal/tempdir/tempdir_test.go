package tempdir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/fsx"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSweepRemovesOnlyWhatDeadRunsLeft(t *testing.T) {
	temp, workspace := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	stays := map[string]bool{workspace: true}
	for _, live := range []bool{true, false} {
		inTemp, err := New("run")
		must(t, err)
		beside, err := NewIn(workspace, "stage", 0o777)
		must(t, err)
		must(t, os.Mkdir(filepath.Join(inTemp.Path, "closed"), 0))
		for _, d := range []*Dir{inTemp, beside, beside.pointer} {
			if stays[d.Path] = live; live {
				t.Cleanup(func() { must(t, d.Remove()) })
			} else {
				d.unlock()
			}
		}
	}
	for _, name := range []string{"skillgate-", "skillgate-evidence", "skillgate-run-abcdefabcdef", signed("skillgate-run-abcdef") + ".bak"} {
		must(t, os.Mkdir(filepath.Join(temp, name), 0o700))
		stays[filepath.Join(temp, name)] = true
	}
	link, foreign := filepath.Join(temp, signed("skillgate-run-link")), filepath.Join(temp, signed("skillgate-run-other"))
	stays[link] = os.Symlink(workspace, link) == nil
	must(t, os.Mkdir(foreign, 0o777))
	stays[foreign] = os.Chown(foreign, os.Geteuid()+1, -1) == nil // only root can

	Sweep(os.TempDir())
	for path, want := range stays {
		if fsx.Exists(path) != want {
			t.Errorf("%s: want it to exist: %v", path, want)
		}
	}
}
