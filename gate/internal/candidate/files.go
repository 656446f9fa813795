package candidate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
)

// maxKeptOpen is how many files of a folder stay open. The others are opened for
// each read, which is slower, so that any release fits the limit on open files.
var maxKeptOpen = int(min(max(openFileLimit()/8, 32), 512))

// A File is a distribution or an asset. Every reading of it is of the same file, or fails.
type File struct {
	Entry
	file *os.File // nil if it is not kept open
	info fs.FileInfo
	sum  string // of an asset, once it has been read
}

// A replacedError says that a file is no longer the one that was first opened.
type replacedError struct{ name string }

func (e replacedError) Error() string { return e.name + " changed while the gate was reading it" }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.file != nil {
		return f.file.ReadAt(p, offset)
	}
	file, info, err := fsx.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fsx.ErrNotRegular) {
		return 0, replacedError{f.Name()}
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	if !f.same(info) {
		return 0, replacedError{f.Name()}
	}
	return file.ReadAt(p, offset)
}

// Files are open distributions.
type Files []*File

// Size is the total, in bytes.
func (files Files) Size() (total int64) {
	for _, f := range files {
		total += f.info.Size()
	}
	return total
}

// Sources returns the files as package dist reads them.
func (files Files) Sources() []dist.File {
	return each.Map(files, func(f *File) dist.File { return dist.File{Name: f.Name(), Size: f.info.Size(), Data: f} })
}

// Flatten puts the files side by side in dir, which is how a helper sees them.
func (files Files) Flatten(ctx context.Context, dir string) error {
	for _, f := range files {
		target := filepath.Join(dir, f.Name())
		if f.link(target) {
			continue
		}
		if _, err := copyTo(ctx, target, f.reader()); err != nil {
			return err
		}
		if err := os.Chmod(target, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// link avoids a copy where it can. A sandbox may run as another user, so a
// private file is not linked.
func (f *File) link(target string) bool {
	if f.info.Mode()&0o004 == 0 || os.Link(fsx.Resolve(f.Path), target) != nil {
		return false
	}
	info, err := os.Lstat(target)
	if err != nil || !f.same(info) {
		_ = os.Remove(target) // if this fails, so does the copy
		return false
	}
	f.info = info // the new link changed the inode's change time
	return true
}

func (f *File) same(info fs.FileInfo) bool {
	return os.SameFile(f.info, info) && info.Size() == f.info.Size() && info.ModTime().Equal(f.info.ModTime())
}

// reader reads the whole file as it is now, even if it has grown.
func (f *File) reader() io.Reader { return io.NewSectionReader(f, 0, f.info.Size()+1) }

// copyTo makes a new file, and returns the checksum of what it wrote.
func copyTo(ctx context.Context, target string, content io.Reader) (string, error) {
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, sum, err := fsx.Copy(ctx, out, content)
	return sum, errors.Join(err, out.Close())
}

// changed reports whether the file differs from the one that hashed to sum.
func (f *File) changed(ctx context.Context, sum string) (bool, error) {
	if info, err := os.Stat(f.Path); err == nil && f.same(info) {
		if sameChangeTime(f.info, info) {
			return false, nil
		}
		// A chmod or another link, or else a write whose modification time was set back.
		_, now, err := fsx.Copy(ctx, io.Discard, f.reader())
		if errors.As(err, new(replacedError)) {
			return true, nil
		}
		return now != sum, err
	}
	return true, nil
}

// Replaced stands for the checksum of a file that is gone. It equals no real one.
const Replaced = "unknown (it was replaced during this run)"

// Hash returns the files' checksums, in order. If copyDir is set, they are the
// checksums of the copies that it makes there. A file that was replaced, and so
// cannot be read, has Replaced for a checksum. progress may be nil.
func (files Files) Hash(ctx context.Context, copyDir string, progress func(done, total int64)) ([]string, error) {
	sums, counter := make([]string, len(files)), &meter{report: progress, total: files.Size()}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxKeptOpen))
	for i, f := range files {
		group.Go(func() (err error) {
			if content := io.TeeReader(f.reader(), counter); copyDir == "" {
				_, sums[i], err = fsx.Copy(ctx, io.Discard, content)
			} else {
				sums[i], err = copyTo(ctx, filepath.Join(copyDir, f.Name()), content)
			}
			if errors.As(err, new(replacedError)) {
				sums[i], err = Replaced, nil
			}
			return err
		})
	}
	return sums, group.Wait()
}

// A meter reports how many bytes have been written to it.
type meter struct {
	report      func(done, total int64)
	mu          sync.Mutex
	done, total int64
}

func (m *meter) Write(p []byte) (int, error) {
	if m.report != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.done = min(m.done+int64(len(p)), m.total) // a file may have grown
		m.report(m.done, m.total)
	}
	return len(p), nil
}

// A Scan is the gate's own reading of the archives, running in the background.
type Scan struct {
	done     chan struct{}
	archives []*dist.Archive
	err      error
}

// Scan starts the one pass over every member of every file.
func (files Files) Scan(ctx context.Context, opts dist.Options) *Scan {
	s, sources := &Scan{done: make(chan struct{})}, files.Sources()
	go func() {
		defer close(s.done)
		if s.archives, s.err = dist.Read(ctx, sources, opts); s.err != nil {
			s.archives = nil
		}
	}()
	return s
}

// Wait returns one archive for each file, in order, or none and an error.
func (s *Scan) Wait() ([]*dist.Archive, error) {
	<-s.done
	return s.archives, s.err
}
