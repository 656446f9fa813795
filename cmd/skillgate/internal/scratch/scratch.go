// Package scratch is the folder that `skillgate exec` gives a command: the
// user's files go in as copies, and come back only when asked for.
//
// Whatever the command leaves there is hostile. Every access goes through an
// os.Root, so that no link leads out, and only regular files are read.
package scratch

import (
	"context"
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

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// Limits on what is copied in.
const (
	maxFiles = 100_000
	maxBytes = 4 << 30
)

// A Folder is a command's working directory.
type Folder struct {
	root    *os.Root
	sources []source
	copied  map[string]string // from a name to the checksum of what was copied in
	links   map[string]string // and to the target of a link that was
	bytes   int64
	swept   string // the folder last cleared of a dead write-back's drafts
	// userFiles holds what was here before the first command, which is the user's.
	userFiles map[string]bool
}

// A source is a file or folder of the user's: base/name on the host, and name
// in the scratch folder.
type source struct{ base, name string }

func (s source) contains(name string) bool {
	return s.name == "." || name == s.name || strings.HasPrefix(name, s.name+"/")
}

// Open makes dir if need be, and opens it.
func Open(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{root: root, copied: map[string]string{}, links: map[string]string{}, userFiles: map[string]bool{}}
	if err := f.findUserFiles(); err != nil {
		root.Close()
		return nil, err
	}
	return f, nil
}

// Close leaves the folder as it is.
func (f *Folder) Close() { f.root.Close() }

// sourceOf keeps a path below the working directory, and shortens any other to
// its last part.
func sourceOf(given string) source {
	here := fsx.Resolve(".")
	if filepath.IsLocal(given) {
		return source{here, filepath.ToSlash(filepath.Clean(given))}
	}
	if rel, ok := fsx.Within(here, given); ok {
		return source{here, rel}
	}
	given, _ = filepath.Abs(given)
	return source{fsx.Resolve(filepath.Dir(given)), filepath.Base(given)}
}

// CopyIn copies a file or a folder, and returns its name in the scratch folder.
// Links inside a folder are copied as links, and .git is left out.
func (f *Folder) CopyIn(ctx context.Context, given string) (string, error) {
	if given == "" {
		return "", errors.New("an empty path cannot be copied")
	}
	s := sourceOf(given)
	if slices.ContainsFunc(f.sources, func(other source) bool {
		return other.base != s.base && (other.contains(s.name) || s.contains(other.name))
	}) {
		return "", fmt.Errorf("%s would be copied to %s, where another --file goes; give one of them as a --volume", given, s.name)
	}
	f.sources = append(f.sources, s)
	if parent := filepath.Dir(filepath.Join(s.base, s.name)); s.name != "." && parent != f.swept {
		f.swept = parent
		tempdir.Sweep(parent)
	}
	host, self := os.DirFS(s.base), fsx.Resolve(f.root.Name())
	err := fs.WalkDir(host, s.name, func(name string, entry fs.DirEntry, err error) error {
		from := filepath.Join(s.base, name)
		switch {
		case err != nil:
			return err
		case name != s.name && (isGit(entry.Name()) || from == self):
			return skipEntry(entry)
		case entry.IsDir() && name != s.name && tempdir.IsName(entry.Name()):
			tempdir.Sweep(filepath.Dir(from)) // it is another run's, live or dead
			return fs.SkipDir
		case entry.IsDir():
			return f.makeFolder(name)
		case entry.Type()&fs.ModeSymlink != 0:
			return f.copyLink(from, name)
		case entry.Type().IsRegular() || name == s.name:
			return f.copyFile(ctx, from, name)
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("%s cannot be copied: %w", given, err)
	}
	return s.name, nil
}

func skipEntry(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// isGit also knows the spellings that macOS and Windows take for .git.
func isGit(part string) bool {
	part = strings.ToLower(strings.TrimRight(part, ". "))
	return part == ".git" || part == "git~1"
}

// InGit reports whether a path is, or lies in, a .git folder.
func InGit(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' }), isGit)
}

// clear removes what an earlier command left, but never a file of the user's.
func (f *Folder) clear(name string) error {
	if _, err := f.root.Lstat(name); err == nil && f.userFiles[name] {
		return fmt.Errorf("it would replace your %s; give --work a folder of its own", filepath.Join(f.root.Name(), name))
	}
	return f.root.RemoveAll(name)
}

// makeFolder replaces whatever an earlier command left in a folder's place.
func (f *Folder) makeFolder(name string) error {
	if name == "." {
		return nil
	}
	if err := f.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if info, err := f.root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	if err := f.clear(name); err != nil {
		return err
	}
	return f.root.Mkdir(name, 0o755)
}

func (f *Folder) clearPath(name string) error {
	if err := f.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	return f.clear(name)
}

func (f *Folder) copyLink(from, name string) error {
	target, err := os.Readlink(from)
	if err = errors.Join(err, f.clearPath(name)); err != nil {
		return err
	}
	f.links[name] = target
	return f.root.Symlink(target, name)
}

func (f *Folder) copyFile(ctx context.Context, from, name string) error {
	in, info, err := fsx.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	if f.bytes += info.Size(); f.bytes > maxBytes || len(f.copied) >= maxFiles {
		return fmt.Errorf("the limit is %d files and %d GiB; a --volume has none", maxFiles, maxBytes>>30)
	}
	if err := f.clearPath(name); err != nil {
		return err
	}
	out, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, f.copied[name], err = fsx.Copy(ctx, out, io.LimitReader(in, info.Size()))
	return errors.Join(err, out.Close())
}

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
	list := strings.Join(slices.Sorted(maps.Keys(f.userFiles)), "\x00")
	_ = fsx.Create(f.root.OpenFile, userFilesList, 0o600, strings.NewReader(list)) // the command's result matters more
}
