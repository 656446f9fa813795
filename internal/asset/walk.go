package asset

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/skillgate/skillgate/internal/archivelimit"
)

// ErrLimit says that an archive was not unpacked in full, because of its size.
var ErrLimit = errors.New("it is past the limit")

// A walk visits what one asset unpacks to.
type walk struct {
	visit   func(member string, content io.Reader) error
	members int
	// content counts members' bytes, and stream those of a compressed stream.
	// They differ by tar's headers and by the holes of sparse files.
	content, stream meter
}

// unpack calls visit for each member of a zip or a tar, and for the
// content of any other gzip or bzip2 file. It goes by the bytes, not by the
// name, and does nothing with a file that is none of these.
func unpack(ctx context.Context, name string, data io.ReaderAt, size int64, visit func(string, io.Reader) error) error {
	limit := meter{stop: ctx.Err, limit: archivelimit.Unpacked(size)}
	w := &walk{visit: visit, content: limit, stream: limit}
	packed := bufio.NewReader(io.NewSectionReader(data, 0, size))
	block, _ := packed.Peek(512) // a short file gives less
	magic := bytes.Clone(block[:min(len(block), 10)])
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b\x08")):
		stream, err := gzip.NewReader(packed)
		if err != nil {
			return err
		}
		return w.plain(name, stream)
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		return w.plain(name, bzip2.NewReader(packed))
	}
	if isTar(block) {
		if err := w.plain(name, packed); err != nil {
			return err
		}
	}
	// A zip may follow a launcher, as in a .pyz.
	archive, err := zip.NewReader(data, size)
	if archive != nil {
		return w.zip(archive)
	} else if bytes.HasPrefix(magic, []byte("PK\x03\x04")) {
		return err
	}
	return nil
}

func (w *walk) member(name string, content io.Reader) error {
	if w.members++; w.members > archivelimit.Members {
		return fmt.Errorf("%w of %d members", ErrLimit, archivelimit.Members)
	}
	return w.visit(name, io.TeeReader(content, &w.content))
}

func (w *walk) zip(archive *zip.Reader) error {
	for _, f := range archive.File {
		content, err := f.Open()
		if err == nil {
			err = errors.Join(w.member(f.Name, content), content.Close())
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", f.Name, err)
		}
	}
	return nil
}

func isTar(block []byte) bool {
	return len(block) == 512 && bytes.HasPrefix(block[257:], []byte("ustar"))
}

// plain visits a stream that is not, or is no longer, compressed.
func (w *walk) plain(name string, inflated io.Reader) error {
	stream := bufio.NewReader(io.TeeReader(inflated, &w.stream))
	block, err := stream.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if isTar(block) {
		for archive := tar.NewReader(stream); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if header == nil {
				return err
			} else if err := w.member(header.Name, archive); err != nil {
				return err
			}
		}
	}
	// All of a file that is no tar, or else what follows the tar's end.
	return w.member(strings.TrimSuffix(name, path.Ext(name)), stream)
}

// A meter fails once more than its limit has been written to it.
type meter struct {
	stop        func() error
	done, limit int64
}

func (m *meter) Write(p []byte) (int, error) {
	if m.done += int64(len(p)); m.done > m.limit {
		return 0, fmt.Errorf("%w of %d MiB unpacked, for a file of its size", ErrLimit, m.limit>>20)
	}
	return len(p), m.stop()
}
