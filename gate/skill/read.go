// Package skill reads a skill's files, and pins them and their step in the lock.
//
// A skill is read into memory once. Its digest, and the copy that a helper runs
// from, both come from those bytes, so nothing can change in between.
package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/skilltree"
	"github.com/skillgate/skillgate/skills"
)

const maxBytes = skilltree.MaxBytes

// Read reads the skill in dir: at most 10,000 files and folders, and 128 MiB.
// A link within the skill counts as a copy of its target. Any other link, and
// any special file, is an error.
func Read(dir string) (_ *Tree, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("skill %s: %w", dir, err)
		}
	}()
	// Not filepath.Abs: it starts from $PWD, where ".." can undo a link.
	abs := dir
	if !filepath.IsAbs(dir) {
		abs = filepath.Join(fsx.Resolve("."), dir)
	}
	if info, err := os.Stat(abs); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, errors.New("there is no such folder")
	}
	// Everything is opened through the root, which no link can leave, even one
	// that is swapped in during the walk.
	root, err := os.OpenRoot(abs)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	w := walker{root: root, files: map[string][]byte{}}
	if err := w.visit(".", nil); err != nil {
		return nil, err
	}
	if len(w.files) == 0 {
		return nil, errors.New("the folder has no files (is it a submodule that was not checked out?)")
	}
	return skilltree.New(filepath.Base(abs), w.files), nil
}

type walker struct {
	root           *os.Root
	files          map[string][]byte
	entries, bytes int64
}

// visit reads a file or folder. above holds the folders that lead to it.
func (w *walker) visit(name string, above []fs.FileInfo) error {
	if w.entries++; w.entries > skilltree.MaxEntries {
		return fmt.Errorf("it has more than the limit of %d files and folders", skilltree.MaxEntries)
	}
	if !utf8.ValidString(name) || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q has a backslash, a control character or invalid UTF-8 in its name; rename it", name)
	}
	if err := w.checkLink(name); err != nil {
		return err
	}
	info, err := w.root.Stat(name)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return w.readFile(name)
	case !info.IsDir():
		return fmt.Errorf("%s is a pipe, socket or device; a skill has only files and folders", name)
	case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return fmt.Errorf("%s is a link to a folder that contains it, which makes a loop", name)
	}
	entries, err := fs.ReadDir(w.root.FS(), name)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if skilltree.Excluded(e.Name()) {
			continue
		}
		if err := w.visit(path.Join(name, e.Name()), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

// checkLink explains why a link cannot be followed.
func (w *walker) checkLink(name string) error {
	if info, err := w.root.Lstat(name); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	target, err := w.root.Readlink(name)
	if err != nil {
		return err
	}
	switch _, err := w.root.Stat(name); {
	case filepath.IsAbs(target):
		return fmt.Errorf("%s is a link to the absolute path %q, which is out of the skill in another checkout; use a copy or a relative link", name, target)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s is a broken link to %q", name, target)
	case errors.Is(err, syscall.ELOOP):
		return fmt.Errorf("%s is a link in a loop, or in too long a chain", name)
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil:
		return fmt.Errorf("%s is a link out of the skill, to %q; copy the target into the skill", name, target)
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(target), "/"), skilltree.Excluded):
		return fmt.Errorf("%s is a link to %q, which is excluded from the skill", name, target)
	}
	return nil
}

func (w *walker) readFile(name string) error {
	file, info, err := fsx.OpenIn(w.root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if w.bytes += info.Size(); w.bytes > maxBytes {
		return fmt.Errorf("%s takes it past the limit of %s", name, config.Size(maxBytes))
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	w.files[name] = data
	return nil
}

// A Tree is the files of a skill, with links followed, and without __pycache__,
// .DS_Store and .git. Its methods are Files, Digest, Write and Warnings.
type Tree = skilltree.Tree

// A File is one file of a skill: its Path, SHA256 and Data.
type File = skilltree.File

// Builtin returns a bundled skill, and the step that runs it by default.
func Builtin(name string) (*Tree, config.Step, error) {
	steps := map[string]config.Step{
		"release-manifest": {
			Run:    []string{"python3", "-I", "-S", "{skill}/scripts/validate.py", "{manifest}", "{dist}"},
			Report: config.ReportPackages,
		},
		"install": {
			Run:     []string{"python3", "-I", "{skill}/scripts/install.py", "{dist}", "{wheelhouse}"},
			Report:  config.ReportJSON,
			Timeout: config.Duration(10 * time.Minute),
			Memory:  2 << 30,
		},
	}
	step, ok := steps[name]
	if !ok {
		known := strings.Join(slices.Sorted(maps.Keys(steps)), ", ")
		return nil, config.Step{}, fmt.Errorf("no bundled skill is named %q; known: %s", name, known)
	}
	files := map[string][]byte{}
	err := fs.WalkDir(skills.FS, name, func(p string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		files[strings.TrimPrefix(p, name+"/")], err = skills.FS.ReadFile(p)
		return err
	})
	if err != nil {
		return nil, config.Step{}, err
	}
	step.Name, step.Skill = name, "builtin:"+name
	return skilltree.New(name, files), step, nil
}
