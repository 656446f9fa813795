package fsx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// RemoveAll removes a folder that a command could write to, whatever modes the
// command left in it and however deeply it nested folders. It follows no link.
// A folder that does not exist is no error.
func RemoveAll(dir string) error {
	err := os.RemoveAll(dir)
	if err == nil {
		return nil
	}
	if info, statErr := os.Lstat(dir); statErr != nil || !info.IsDir() {
		return err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	err = flatten(root)
	root.Close()
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// flatten opens up every folder in root and moves it to the top, so that the
// depth of a tree costs neither descriptors nor path length. Files keep their
// modes: they may be hard links to files elsewhere.
func flatten(root *os.Root) error {
	queue, moved := []string{"."}, 0
	for ; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		folder, err := root.Open(parent)
		if err != nil {
			return err
		}
		entries, err := folder.ReadDir(-1)
		folder.Close()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				continue
			}
			name := filepath.Join(parent, entry.Name())
			if err := root.Chmod(name, 0o700); err != nil {
				return err
			}
			if parent != "." {
				if name, err = moveToTop(root, name, &moved); err != nil {
					return err
				}
			}
			queue = append(queue, name)
		}
	}
	return nil
}

func moveToTop(root *os.Root, name string, moved *int) (string, error) {
	for {
		*moved++
		top := strconv.Itoa(*moved)
		if _, err := root.Lstat(top); errors.Is(err, fs.ErrNotExist) {
			return top, root.Rename(name, top)
		} else if err != nil {
			return "", err
		}
	}
}
