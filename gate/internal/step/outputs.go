package step

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
)

// Limits on what a step leaves in {out}, all of which becomes evidence.
const (
	maxOutEntries = 10000
	maxOutBytes   = 256 << 20
)

// An outFile is a regular file that a helper left in {out}.
type outFile struct {
	name string // with slashes
	data []byte
}

// collect reads the regular files in a helper's {out}, following no link.
func collect(dir string) ([]outFile, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("{out} cannot be read: %w", fsx.Cause(err))
	}
	defer root.Close()

	var files []outFile
	entries, room := 0, int64(maxOutBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > maxOutEntries:
			return fmt.Errorf("{out} holds more than the limit of %d files and folders", maxOutEntries)
		case !portableName(name):
			return fmt.Errorf("%.200q in {out} has a name that an artifact cannot carry", name)
		case err == nil && entry.Type().IsRegular():
			var data []byte
			data, err = fsx.ReadIn(root, name, room)
			files, room = append(files, outFile{name, data}), room-int64(len(data))
		}
		if errors.Is(err, fsx.ErrTooLarge) {
			return fmt.Errorf("{out} holds more than the limit of %s", config.Size(maxOutBytes))
		} else if err != nil {
			return fmt.Errorf("%.200q in {out} cannot be read: %w", name, fsx.Cause(err))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// portableName refuses what upload-artifact or a JSON record would not carry whole.
func portableName(name string) bool {
	return len(name) <= 1000 && utf8.ValidString(name) &&
		!strings.ContainsAny(name, `":<>|*?\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// share gives a passed step's files to later steps, so that they see
// exactly what was collected.
func (r *Runner) share(step string, files []outFile) error {
	dir, err := r.workspace.folder("from")
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := writeReadable(dir, filepath.FromSlash(file.name), file.data); err != nil {
			return err
		}
	}
	r.outputs[step] = dir
	return nil
}
