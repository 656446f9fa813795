package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// mountSource returns an input's own path if it can be mounted as it is, and
// otherwise copies it to copyPath. A copy is needed if the user could not read all
// of it, or if something is mounted inside it, which would stay writable.
func (u user) mountSource(ctx context.Context, source, copyPath string) (string, error) {
	mountinfo, _ := os.ReadFile("/proc/self/mountinfo") // only Linux has one
	if !containsMount(string(mountinfo), source) && (!u.foreign || worldReadable(ctx, source)) {
		return source, nil
	}
	return copyPath, u.copyTree(ctx, source, copyPath)
}

func containsMount(mountinfo, dir string) bool {
	prefix := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(strings.TrimSuffix(dir, "/")) + "/"
	for line := range strings.Lines(mountinfo) {
		if fields := strings.Split(line, " "); len(fields) > 4 && strings.HasPrefix(fields[4], prefix) {
			return true
		}
	}
	return false
}

// worldReadable reports whether anyone may read and run all that its owner may.
func worldReadable(ctx context.Context, source string) bool {
	return nil == filepath.WalkDir(source, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && (info.Mode()>>6)&^info.Mode()&0o5 != 0 {
			return fs.ErrPermission
		}
		return cmp.Or(err, ctx.Err())
	})
}

// copyTree copies folders, links and plain files, with the files' modes and times.
func (u user) copyTree(ctx context.Context, source, target string) error {
	private, err := os.Stat(filepath.Dir(target))
	if err != nil {
		return err
	}
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		to := filepath.Join(target, strings.TrimPrefix(from, source))
		switch {
		case os.SameFile(info, private): // the input holds its own copy
			return fs.SkipDir
		case info.IsDir():
			err = cmp.Or(os.Mkdir(to, 0o700), os.Chmod(to, info.Mode().Perm()|0o700))
		case info.Mode().IsRegular():
			err = copyFile(from, to, info)
		case info.Mode()&fs.ModeSymlink != 0:
			var link string
			if link, err = os.Readlink(from); err == nil {
				err = os.Symlink(link, to)
			}
		default:
			return nil
		}
		if err == nil && u.foreign {
			err = os.Lchown(to, u.uid, u.gid)
		}
		return err
	})
}

func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
