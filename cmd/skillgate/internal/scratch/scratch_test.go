package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(name, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o640))
}

func TestWriteBackRefusesWhatChangedMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	work, outside := t.TempDir(), t.TempDir()
	for _, name := range []string{"edited", "removed", "relinked", "same"} {
		must(t, write("src/"+name, "old"))
	}
	folder, err := Open(work)
	must(t, err)
	defer folder.Close()
	_, err = folder.CopyIn(t.Context(), "src")
	must(t, err)
	before, err := folder.Files(t.Context())
	must(t, err)

	for _, name := range []string{"added", "edited", "removed", "relinked", "same", "sub/new"} {
		must(t, write(filepath.Join(work, "src", name), "command's"))
	}
	must(t, write("src/added", "user's"), write("src/edited", "user's"), os.Remove("src/removed"), write(outside+"/old", "old"),
		os.Remove("src/relinked"), os.Symlink(outside+"/old", "src/relinked"), os.Symlink(outside, "src/sub"))

	after, err := folder.Files(t.Context())
	must(t, err)
	got := fmt.Sprint(folder.WriteBack(t.Context(), Made(before, after)))
	const changed, link = "refused it changed while the command ran}", "refused write-back follows no link}"
	want := fmt.Sprintf("[{src/added %[1]s {src/edited %[1]s {src/relinked %[2]s {src/removed %[1]s {src/same updated } {src/sub/new %[2]s]", changed, link)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for name, want := range map[string]string{"src/added": "user's", "src/edited": "user's", "src/removed": "", "src/same": "command's", outside + "/old": "old", outside + "/new": ""} {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if drafts, _ := filepath.Glob("src/.skillgate*"); len(drafts) > 0 {
		t.Errorf("left %v", drafts)
	}
}

func TestCopyInFollowsNoLinkThatACommandLeft(t *testing.T) {
	t.Chdir(t.TempDir())
	work, outside := t.TempDir(), t.TempDir()
	must(t, write("a/file", "new"), write("b", "new"), write(outside+"/file", "old"),
		os.Mkdir(work+"/.home", 0o700), os.Symlink(outside, work+"/a"), os.Symlink(outside+"/file", work+"/b"))
	folder, err := Open(work)
	must(t, err)
	defer folder.Close()
	for _, name := range []string{"a/file", "b"} {
		_, err = folder.CopyIn(t.Context(), name)
		must(t, err)
	}
	if got, _ := os.ReadFile(outside + "/file"); string(got) != "old" {
		t.Errorf("the file outside holds %q", got)
	}
}
