package bytescan

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Assembly has no bounds checks, so the data lies against pages that cannot be
// read, where a stray load ends the test.
func TestVectorsStayWithinTheData(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	page := pages[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(page, bytes.Repeat([]byte("("), size))
	set, stops := NewSet("word"), &Stops{0: 0xff, '\n' & 15: '\n'}
	for length := range 200 {
		for _, data := range [][]byte{page[:length], page[size-length:]} {
			if next := set.Next(data, 0); next != length {
				t.Errorf("Next of %d bytes = %d, but they hold no word", length, next)
			}
			if n, opened := stops.Run(data); n != length || opened != length {
				t.Errorf("Run of %d open brackets = %d, %d", length, n, opened)
			}
		}
	}
}
