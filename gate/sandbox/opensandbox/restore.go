package opensandbox

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// restore makes the host's writable folders match those in a result.
//
// The archive is checked whole before anything is written. It may hold only
// files, folders and symbolic links, each named once, in a folder that came
// before it, within the disk limit. So nothing is written through a link. Owners
// and special mode bits are dropped.
func restore(r io.ReadSeeker, spec sandbox.Spec, sent *inventory) error {
	roots := map[string]*os.Root{}
	for top, dir := range writable(spec.Host) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		roots[top] = root
	}
	kinds, err := checkEntries(r, roots, sent.bytes+spec.Limits.Disk, len(sent.names)+maxNewEntries)
	if err != nil {
		return err
	}
	// Deletions go first: on some file systems, a new name may differ from an old one only in case.
	for _, gone := range sent.names {
		// What was below a folder that is gone, or is now a link, goes with it.
		if _, kept := kinds[gone]; !kept && kinds[path.Dir(gone)] == tar.TypeDir {
			top, name, _ := strings.Cut(gone, "/")
			if parent := path.Dir(name); parent != "." {
				_ = roots[top].Chmod(parent, 0o700) // its own mode comes back below
			}
			if err := discard(roots[top], name); err != nil {
				return err
			}
		}
	}
	return eachEntry(r, func(header *tar.Header, content io.Reader) error {
		top, name, below := strings.Cut(header.Name, "/")
		switch {
		case !below:
			return nil
		case header.Typeflag == tar.TypeDir:
			return writeFolder(roots[top], name, 0o700|fs.FileMode(header.Mode).Perm())
		}
		return writeFile(roots[top], name, header, content)
	})
}

// eachEntry visits what follows the report, stdout and stderr.
func eachEntry(r io.ReadSeeker, visit func(*tar.Header, io.Reader) error) error {
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return err
	}
	archive := tar.NewReader(r)
	for i := 0; ; i++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			header.Name = strings.TrimSuffix(header.Name, "/")
		}
		if i >= 3 {
			if err := visit(header, archive); err != nil {
				return fmt.Errorf("%q: %w", header.Name, err)
			}
		}
	}
}

// checkEntries checks every entry, and returns their types by name.
func checkEntries(r io.ReadSeeker, roots map[string]*os.Root, bytesLeft int64, entries int) (map[string]byte, error) {
	kinds := map[string]byte{}
	err := eachEntry(r, func(header *tar.Header, _ io.Reader) error {
		name, base := header.Name, path.Base(header.Name)
		_, repeated := kinds[name]
		switch {
		case !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, header.Typeflag):
			return errors.New("it is not a file, folder or symbolic link")
		case repeated || name != path.Clean(name) || !filepath.IsLocal(base) || filepath.Base(base) != base:
			return errors.New("the name is repeated or unsafe")
		case roots[name] == nil && kinds[path.Dir(name)] != tar.TypeDir:
			return errors.New("it is not in a writable folder")
		case header.Size < 0 || header.Size > bytesLeft || len(kinds) >= entries:
			return errors.New("it exceeds the disk limit")
		}
		kinds[name], bytesLeft = header.Typeflag, bytesLeft-header.Size
		return nil
	})
	for top := range roots {
		if err == nil && kinds[top] != tar.TypeDir {
			err = fmt.Errorf("the %s folder is missing", top)
		}
	}
	return kinds, err
}

// discard removes an entry, whatever the modes of the folders in it.
func discard(root *os.Root, name string) error {
	// This also shows that the path stays in root, which RemoveAll does not check.
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return sandbox.RemoveAll(filepath.Join(root.Name(), name))
}

func writeFolder(root *os.Root, name string, mode fs.FileMode) error {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		if err := discard(root, name); err != nil {
			return err
		}
		if err := root.Mkdir(name, 0o700); err != nil {
			return err
		}
	}
	return root.Chmod(name, mode)
}

// writeFile never writes into the old file, which may be a link to another.
func writeFile(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	if err := discard(root, name); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, name)
	}
	if err := fsx.Create(root.OpenFile, name, 0o600, content); err != nil {
		return err
	}
	return cmp.Or(root.Chmod(name, fs.FileMode(header.Mode).Perm()), root.Chtimes(name, header.ModTime, header.ModTime))
}
