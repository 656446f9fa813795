package objfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// The limits on what is kept of one slice.
const (
	maxRead    = 1 << 20 // bytes in one piece
	maxSymbols = 1 << 21
	maxEntries = 1 << 12 // libraries, run paths or versions
	maxName    = 1 << 14
	maxNames   = 4 << 20 // bytes of all the names that one call of strings returns
)

// An error's text is shown to the user, so none may come from the file.
var (
	errCutShort  = errors.New("it is cut short")
	errMalformed = errors.New("its tables are malformed")
	errTooLarge  = errors.New("its tables are larger than skillgate reads")
)

// An input is a file, or one slice of it.
type input struct {
	r    io.ReaderAt
	size uint64
}

// part returns n bytes of the input as an input, or errCutShort.
func (in input) part(at, n uint64) (input, error) {
	if at > in.size || n > in.size-at {
		return input{}, errCutShort
	}
	return input{io.NewSectionReader(in.r, int64(at), int64(n)), n}, nil
}

// bytes reads at most maxRead bytes.
func (in input) bytes(at, n uint64) ([]byte, error) {
	if _, err := in.part(at, n); err != nil {
		return nil, err
	}
	if n > maxRead {
		return nil, errTooLarge
	}
	if n == 0 {
		return nil, nil
	}
	b := make([]byte, n)
	if got, err := in.r.ReadAt(b, int64(at)); got < len(b) {
		return nil, err
	}
	return b, nil
}

// records visits count entries of one size, until visit returns false.
func (in input) records(at, count, size uint64, visit func(entry []byte) bool) error {
	if count > in.size/size {
		return errCutShort
	}
	for count > 0 {
		n := min(count, 32<<10/size+1)
		b, err := in.bytes(at, n*size)
		if err != nil {
			return err
		}
		for ; len(b) > 0; b = b[size:] {
			if !visit(b[:size]) {
				return nil
			}
		}
		at, count = at+n*size, count-n
	}
	return nil
}

// strings reads the input as a table of NUL-terminated strings, in one pass.
// It returns, by offset, those at the sorted offsets that keep accepts. keep
// sees no more than maxName bytes of a string.
func (in input) strings(sorted []uint32, keep func(offset uint32, s []byte) bool) (map[uint32]string, error) {
	found, kept := map[uint32]string{}, 0
	table := bufio.NewReaderSize(nil, 4*maxName)
	var position uint64
	for i, at := range sorted {
		if uint64(at) >= in.size {
			return nil, errMalformed
		}
		if i > 0 && at == sorted[i-1] {
			continue
		}
		if skip := uint64(at) - position; i > 0 && skip <= uint64(table.Buffered()) {
			_, _ = table.Discard(int(skip)) // cannot fail within the buffer
		} else {
			table.Reset(io.NewSectionReader(in.r, int64(at), int64(in.size)-int64(at)))
		}
		position = uint64(at)
		s, err := table.Peek(int(min(maxName, in.size-position)))
		if err != nil {
			return nil, err
		}
		s, _, ended := bytes.Cut(s, []byte{0})
		if !keep(at, s) {
			continue
		}
		if kept += len(s) + 64; !ended || kept > maxNames {
			return nil, errTooLarge
		}
		found[at] = string(s)
	}
	return found, nil
}
