// Package fsx reads and copies files that may be hostile: it never blocks on a
// FIFO, never reads past a limit, and stops when asked to.
package fsx

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// Errors that are the file's fault, not the machine's.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than the limit")
)

// Without O_NONBLOCK, opening a FIFO waits for a writer.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Open opens a regular file, following links.
func Open(path string) (*os.File, fs.FileInfo, error) {
	return regular(os.OpenFile(path, readFlags, 0))
}

// OpenIn opens a regular file that is below root.
func OpenIn(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	return regular(root.OpenFile(name, readFlags, 0))
}

func regular(file *os.File, err error) (*os.File, fs.FileInfo, error) {
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: file.Name(), Err: ErrNotRegular}
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Read returns a regular file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	return readAll(file, info, limit)
}

// ReadIn is Read for a file that is below root.
func ReadIn(root *os.Root, name string, limit int64) ([]byte, error) {
	file, info, err := OpenIn(root, name)
	if err != nil {
		return nil, err
	}
	return readAll(file, info, limit)
}

func readAll(file *os.File, info fs.FileInfo, limit int64) ([]byte, error) {
	defer file.Close()
	if info.Size() <= limit {
		data, err := io.ReadAll(io.LimitReader(file, limit+1))
		if err != nil || int64(len(data)) <= limit {
			return data, err
		}
	}
	return nil, &fs.PathError{Op: "read", Path: file.Name(), Err: fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)}
}

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Copy copies src to dst and returns the size and SHA-256 of the bytes
// that it wrote.
func Copy(ctx context.Context, dst io.Writer, src io.Reader) (size int64, sum string, err error) {
	hash, buffer := sha256.New(), buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	cancellable := readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return src.Read(p)
	})
	size, err = io.CopyBuffer(io.MultiWriter(hash, dst), cancellable, buffer[:])
	return size, hex.EncodeToString(hash.Sum(nil)), err
}

// Save copies src to a new file at path, or nowhere if that is empty, and returns
// its SHA-256. Past limit bytes the error is ErrTooLarge.
func Save(ctx context.Context, src io.Reader, limit int64, path string) (sum string, err error) {
	dst := io.Discard
	if path != "" {
		file, createErr := os.Create(path)
		if createErr != nil {
			return "", createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		dst = file
	}
	size, sum, err := Copy(ctx, dst, io.LimitReader(src, limit+1))
	if err == nil && size > limit {
		return "", fmt.Errorf("it is %w of %d bytes", ErrTooLarge, limit)
	}
	return sum, err
}

// Create makes a file that must not exist yet, with the content of src.
// openFile is os.OpenFile, or the method of an os.Root.
func Create(openFile func(string, int, fs.FileMode) (*os.File, error), name string, mode fs.FileMode, src io.Reader) error {
	file, err := openFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, src)
	return errors.Join(err, file.Close())
}

// WriteReadable makes a new file below dir. Whatever the umask, the file has
// this mode, and every user can enter the folders on its way.
func WriteReadable(dir, name string, data []byte, mode fs.FileMode) error {
	path := filepath.Join(dir, name)
	err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), Create(os.OpenFile, path, mode, bytes.NewReader(data)))
	for ; err == nil && name != "."; name, mode = filepath.Dir(name), 0o755 {
		err = os.Chmod(filepath.Join(dir, name), mode)
	}
	return cmp.Or(err, os.Chmod(dir, 0o755))
}

// SumFile returns the SHA-256 of a regular file, in hex.
func SumFile(ctx context.Context, path string) (string, error) {
	file, _, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, sum, err := Copy(ctx, io.Discard, file)
	return sum, err
}

// WrapErrors returns a reader that passes each error of r, except io.EOF, through wrap.
func WrapErrors(r io.Reader, wrap func(error) error) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			err = wrap(err)
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// Sum returns the SHA-256 of data, in hex.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Cause returns an error without the host path that the os package put in it.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
