package dist

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b"

var (
	errTooLarge   = errors.New("past the limit on unpacked size")
	errLongHeader = errors.New("past the limit on tar headers")
)

// A tarStream is an sdist's tar: all of its gzip streams joined, as Python joins
// them, up to the limit on unpacked size. It records the raw headers, which
// archive/tar does not show.
type tarStream struct {
	input    *bufio.Reader
	gzip     *gzip.Reader
	fileSize int64
	offset   int64
	err      error
	trailing bool // something other than zeros follows the last gzip stream

	recording bool
	recorded  []byte
}

func openTarStream(input *bufio.Reader, fileSize int64) (*tarStream, *Fault) {
	t := &tarStream{input: input, gzip: new(gzip.Reader), fileSize: fileSize}
	if !t.atGzip() {
		return nil, faultf(Damaged, "", "is not a gzip file, as an sdist must be")
	}
	t.err = t.startGzip()
	return t, nil
}

func (t *tarStream) atGzip() bool {
	magic, _ := t.input.Peek(len(gzipMagic))
	return string(magic) == gzipMagic
}

func (t *tarStream) startGzip() error {
	err := t.gzip.Reset(t.input)
	t.gzip.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// nextGzip moves on from a stream that has ended.
func (t *tarStream) nextGzip() error {
	if t.atGzip() {
		return t.startGzip()
	}
	for {
		c, err := t.input.ReadByte()
		if err != nil {
			return err
		}
		if t.trailing = c != 0; t.trailing {
			return io.EOF
		}
	}
}

func (t *tarStream) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && t.err == nil {
		if n, t.err = t.gzip.Read(p); errors.Is(t.err, io.EOF) {
			t.err = t.nextGzip()
		}
	}
	if t.offset += int64(n); t.offset > unpackedLimit(t.fileSize) {
		t.err = errTooLarge
	}
	if t.recording {
		if t.recorded = append(t.recorded, p[:n]...); len(t.recorded) > maxTarHeaderSize {
			t.err = errLongHeader
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, t.err
}

// next returns the next header, and the blocks that it was read from. The member
// before it must have been read to its end.
func (t *tarStream) next(archive *tar.Reader) (*tar.Header, []byte, error) {
	padding := int(-t.offset & (blockSize - 1))
	t.recording, t.recorded = true, t.recorded[:0]
	h, err := archive.Next()
	t.recording = false
	if errors.Is(err, tar.ErrInsecurePath) {
		err = nil // only under a GODEBUG setting; paths are the caller's to judge
	}
	return h, t.recorded[min(padding, len(t.recorded)):], err
}

// readTail reads what follows the tar's end marker, and so the gzip's checksum.
func (t *tarStream) readTail(buffer []byte) *Fault {
	hidden := false
	for {
		n, err := t.Read(buffer)
		hidden = hidden || !allZero(buffer[:n])
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			return t.explain("", err)
		case hidden:
			return faultf(Structure, "", "data follows the tar's end marker, where only some readers look")
		case t.trailing:
			return faultf(Structure, "", "data follows the gzip stream, where the file should end")
		}
		return nil
	}
}

// explain turns an error from reading the tar into a fault.
func (t *tarStream) explain(member string, err error) *Fault {
	switch {
	case errors.Is(err, errTooLarge):
		return tooLarge(t.fileSize)
	case errors.Is(err, errLongHeader), errors.Is(err, tar.ErrFieldTooLong):
		return faultf(Limit, member, "one member's tar headers take more than the limit of %d MiB", maxTarHeaderSize>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return faultf(Damaged, member, "is cut short: the data ends after %d unpacked bytes", t.offset)
	case errors.Is(err, gzip.ErrChecksum):
		return faultf(Damaged, "", "its content does not match the CRC and length in its gzip trailer")
	case errors.Is(err, tar.ErrHeader):
		return faultf(Damaged, member, "has no valid tar header before unpacked byte %d", t.offset)
	}
	return faultf(Damaged, member, "its packed data is corrupt (%v)", err)
}
