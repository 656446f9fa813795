// Package skilltree is a skill's files in memory, whether they came from a
// folder, a commit or the binary.
package skilltree

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/fsx"
)

// MaxEntries limits a skill's files and folders.
const MaxEntries = 10_000

// MaxBytes limits the size of all its files.
const MaxBytes = 128 << 20

// Excluded reports whether a file or folder is one that tools leave behind. The
// list is part of the digest's definition.
func Excluded(name string) bool {
	return name == "__pycache__" || name == ".DS_Store" || name == ".git"
}

// A Tree is the files of a skill, without excluded ones and with links followed.
type Tree struct {
	folder string // the name that SKILL.md should give
	files  []File
}

// A File is one file of a skill.
type File struct {
	// Path is relative to the skill, with / between folders.
	Path string
	// SHA256 is the digest of Data, in hex.
	SHA256 string
	// Data is shared with the Tree, and must not be changed.
	Data []byte
}

// New returns the tree of a folder, given its name and its files by path.
func New(folder string, files map[string][]byte) *Tree {
	t := &Tree{folder: folder}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		t.files = append(t.files, File{Path: name, SHA256: fsx.Sum(files[name]), Data: files[name]})
	}
	return t
}

// Files returns the skill's files, sorted by path.
func (t *Tree) Files() []File { return slices.Clone(t.files) }

// Digest returns "tree1:" and the SHA-256 of what sha256sum prints for the
// skill's files, each named ./PATH, in byte order. docs/helpers.md has the command.
func (t *Tree) Digest() string {
	sums := make(map[string]string, len(t.files))
	for _, f := range t.files {
		sums[f.Path] = f.SHA256
	}
	return Digest(sums)
}

// Digest returns the digest of a tree, given each file's SHA-256 by path.
func Digest(sums map[string]string) string {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		list = fmt.Appendf(list, "%s  ./%s\n", sums[name], name)
	}
	return "tree1:" + fsx.Sum(list)
}

// Write copies the skill into dir, which it creates if need be. It replaces no
// file. Modes are not in the digest, so they must not depend on the source or
// on the umask: everyone may read and run every file.
func (t *Tree) Write(dir string) error {
	for _, f := range t.files {
		if err := fsx.WriteReadable(dir, filepath.FromSlash(f.Path), f.Data, 0o755); err != nil {
			return err
		}
	}
	return nil
}
