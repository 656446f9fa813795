package scratch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// A Change is what write-back did about one file.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Reason says why a file was refused or left.
	Reason string `json:"reason,omitempty"`
}

// An Action is what became of a file.
type Action string

// The actions. Left is not an error: write-back never deletes, and never writes
// outside the paths that were given.
const (
	Updated Action = "updated"
	Created Action = "created"
	Refused Action = "refused"
	Left    Action = "left"
)

// WriteBack copies to the user's own folders the files that the command made
// at or below the paths that were copied in.
func (f *Folder) WriteBack(ctx context.Context, made []File) []Change {
	changes, seen := []Change{}, map[string]bool{}
	for _, file := range made {
		seen[file.Path] = true
		change := Change{Path: file.Path, Action: Updated}
		if f.copied[file.Path] == "" {
			change.Action = Created
		}
		if i := f.sourceIndex(file.Path); i < 0 {
			change.Action, change.Reason = Left, "it is outside the paths given with --file"
		} else if err := f.writeFile(ctx, f.sources[i].base, file.Path); err != nil {
			change.Action, change.Reason = Refused, fsx.Cause(err).Error()
		}
		changes = append(changes, change)
	}
	for _, name := range slices.Sorted(maps.Keys(f.copied)) {
		if info, err := f.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			changes = append(changes, Change{name, Left, "the command removed its copy, but write-back never deletes"})
		}
	}
	return append(changes, f.skippedFiles(seen)...)
}

func (f *Folder) sourceIndex(name string) int {
	return slices.IndexFunc(f.sources, func(s source) bool { return s.contains(name) })
}

// skippedFiles lists what else is new below the paths that were copied in, so
// that nothing is left behind silently.
func (f *Folder) skippedFiles(seen map[string]bool) (changes []Change) {
	_ = fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // each fault becomes a change
		if isIgnored(name) {
			return skipEntry(entry)
		} else if seen[name] || f.sourceIndex(name) < 0 {
			return nil
		}
		if err == nil && entry.Type().IsRegular() {
			var file *os.File
			if file, _, err = fsx.OpenIn(f.root, name); err == nil {
				file.Close()
			}
		}
		switch {
		case err != nil:
			changes = append(changes, Change{name, Refused, "it cannot be read: " + fsx.Cause(err).Error()})
		case entry.IsDir() || f.copied[name] != "":
		case entry.Type().IsRegular():
			changes = append(changes, Change{name, Left, "this command did not write it"})
		default:
			if target, err := f.root.Readlink(name); err != nil || target != f.links[name] {
				changes = append(changes, Change{name, Left, "it is not a regular file"})
			}
		}
		return nil
	})
	return changes
}

func (f *Folder) writeFile(ctx context.Context, base, name string) error {
	if InGit(base) || InGit(name) {
		return errors.New("write-back stays out of .git")
	}
	host, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer host.Close()
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := host.Lstat(part); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return errors.New("write-back follows no link")
		}
	}
	if err := host.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}

	drafts, err := tempdir.NewIn(filepath.Join(base, path.Dir(name)), "write", 0o700)
	if err != nil {
		return err
	}
	defer drafts.Remove() //nolint:errcheck // the next run tries again
	temp := path.Join(path.Dir(name), filepath.Base(drafts.Path), "draft")
	if err := f.copyOut(ctx, name, host, temp); err != nil {
		return err
	}
	// The original is looked at last, to leave the least time for it to change.
	if err := f.matchOriginal(ctx, host, name, temp); err != nil {
		return err
	}
	return host.Rename(temp, name)
}

func (f *Folder) copyOut(ctx context.Context, name string, host *os.Root, temp string) error {
	in, info, err := fsx.OpenIn(f.root, name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := host.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, _, err = fsx.Copy(ctx, out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

// matchOriginal checks that the original is still what was copied in, and gives the
// temporary file its mode and owner.
func (f *Folder) matchOriginal(ctx context.Context, host *os.Root, name, temp string) error {
	original, info, err := fsx.OpenIn(host, name)
	var sum string
	if err == nil {
		defer original.Close()
		_, sum, err = fsx.Copy(ctx, io.Discard, original)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case sum != f.copied[name]:
		return errors.New("it changed while the command ran")
	case sum == "":
		return nil
	}
	keepOwner(host, temp, info)
	return host.Chmod(temp, info.Mode().Perm())
}
