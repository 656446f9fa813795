package scratch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// userFilesList lists the user's files for the commands after the first.
const userFilesList = sandbox.HomeDir + "/.skillgate-theirs"

// findUserFiles learns which files are the user's. A folder with a home folder
// in it has been used as scratch before.
func (f *Folder) findUserFiles() error {
	if info, err := f.root.Lstat(sandbox.HomeDir); err == nil && info.IsDir() {
		list, _ := fsx.ReadIn(f.root, userFilesList, 64<<20) // there is none if the folder began empty
		for name := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }) {
			if _, err := f.root.Lstat(name); err == nil {
				f.userFiles[name] = true
			}
		}
		return nil
	}
	err := fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && !entry.IsDir() && (name == sandbox.HomeDir || name == sandbox.TempDir) {
			return fmt.Errorf("it holds a file %s, where the sandbox needs a folder", name)
		}
		if name != "." {
			f.userFiles[name] = true
		}
		return nil
	})
	// Every back end makes the home folder, but a run may fail before that.
	if err == nil && len(f.userFiles) == 0 {
		_ = f.root.Mkdir(sandbox.HomeDir, 0o700) // the back end tries again
	}
	return err
}

// RestoreDirs puts back the home and temporary folders, if a command removed or
// replaced them, and saves the list of the user's files for the next command.
func (f *Folder) RestoreDirs() {
	delete(f.userFiles, sandbox.TempDir)
	_, _ = f.makeFolder(sandbox.HomeDir), f.makeFolder(sandbox.TempDir) // else the next command says why not
	if f.root.RemoveAll(userFilesList) != nil || len(f.userFiles) == 0 {
		return
	}
	if list, err := f.root.OpenFile(userFilesList, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = list.WriteString(strings.Join(slices.Sorted(maps.Keys(f.userFiles)), "\x00")) // the command's result matters more
		list.Close()
	}
}
