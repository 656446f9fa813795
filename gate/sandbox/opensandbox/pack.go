package opensandbox

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// An inventory is what the writable folders held when they were sent. It
// bounds what may come back, and shows what the command deleted.
type inventory struct {
	names []string // as in the archive, parents first
	bytes int64
}

// writable maps the archive's top folders to the host's.
func writable(host sandbox.Dirs) map[string]string {
	folders := map[string]string{"work": host.Work}
	if host.Out != "" {
		folders["out"] = host.Out
	}
	return folders
}

// pack writes standard input and the folders as a tar, named as under /sandbox.
func (inv *inventory) pack(w io.Writer, spec sandbox.Spec) error {
	buffer := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffer)
	if err := archive.WriteHeader(&tar.Header{Name: ".control/stdin", Mode: 0o444, Size: int64(len(spec.Stdin))}); err != nil {
		return err
	}
	if _, err := archive.Write(spec.Stdin); err != nil {
		return err
	}
	for name, dir := range writable(spec.Host) {
		if err := inv.packFolder(archive, name, dir); err != nil {
			return err
		}
	}
	for name, dir := range spec.Host.Volumes {
		if err := new(inventory).packFolder(archive, "volumes/"+name, dir); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffer.Flush())
}

func (inv *inventory) packFolder(archive *tar.Writer, top, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := inv.packEntry(archive, root, top, "."); err != nil {
		return fmt.Errorf("%s: %w", top, err)
	}
	return nil
}

// packEntry sends a link as a link, and leaves out sockets, pipes and devices.
func (inv *inventory) packEntry(archive *tar.Writer, root *os.Root, top, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: path.Join(top, name), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch info.Mode().Type() {
	case 0:
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, filepath.ToSlash(target)
	default:
		return nil
	}
	inv.names, inv.bytes = append(inv.names, header.Name), inv.bytes+header.Size
	if err := archive.WriteHeader(header); err != nil || header.Typeflag == tar.TypeSymlink {
		return err
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if !info.IsDir() {
		_, err := io.Copy(archive, file) // the archive refuses a file whose size changed
		return err
	}
	children, err := file.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := inv.packEntry(archive, root, top, path.Join(name, child)); err != nil {
			return err
		}
	}
	return nil
}
