package dist

import (
	"archive/zip"
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/klauspost/compress/flate"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// compiled returns n members cut from this test's own binary, so that they
// inflate as real compiled code does.
func compiled(b *testing.B, n, size int) map[string]string {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	data, err := os.ReadFile(self)
	if err != nil {
		b.Fatal(err)
	}
	text, files := string(data), map[string]string{}
	for i := range n {
		files[fmt.Sprintf("demo/lib%d.so", i)] = text[i*size%(len(text)-size):][:size]
	}
	return files
}

func BenchmarkWheels(b *testing.B) {
	for _, c := range []struct {
		name   string
		copies int
		files  map[string]string
	}{
		{"small", 1, compiled(b, 20, 5<<10)},
		{"large", 1, compiled(b, 100, 1<<20)},
		{"100wheels", 100, compiled(b, 50, 20<<10)},
		{"100000members", 1, manyFiles(100_000)},
	} {
		files := slices.Repeat([]File{file(wheelName, disttest.Wheel{Files: c.files}.Bytes())}, c.copies)
		b.Run(c.name+"/read", func(b *testing.B) { benchmarkRead(b, files) })
		b.Run(c.name+"/floor", func(b *testing.B) {
			for b.Loop() {
				floor(b, files)
			}
		})
	}
}

func BenchmarkSdist(b *testing.B) {
	benchmarkRead(b, []File{file(sdistName, disttest.Sdist{Add: compiled(b, 2000, 20<<10)}.Bytes())})
}

func benchmarkRead(b *testing.B, files []File) {
	b.ReportAllocs()
	for b.Loop() {
		archives, err := Read(b.Context(), files, Options{})
		if err != nil {
			b.Fatal(err)
		}
		wantNoFault(b, archives[0])
	}
}

// floor only hashes each file, and inflates and hashes each member, largest first.
func floor(b *testing.B, files []File) {
	type part struct {
		*io.SectionReader
		packed bool
	}
	var parts []part
	for _, f := range files {
		archive, err := zip.NewReader(f.Data, f.Size)
		if err != nil {
			b.Fatal(err)
		}
		parts = append(parts, part{io.NewSectionReader(f.Data, 0, f.Size), false})
		for _, m := range archive.File {
			offset, _ := m.DataOffset()
			parts = append(parts, part{io.NewSectionReader(f.Data, offset, int64(m.CompressedSize64)), true})
		}
	}
	slices.SortFunc(parts, func(x, y part) int { return cmp.Compare(y.Size(), x.Size()) })
	queue := make(chan part, len(parts))
	for _, p := range parts {
		queue <- p
	}
	close(queue)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			input := bufio.NewReaderSize(nil, bufferSize)
			inflater := flate.NewReader(input)
			for p := range queue {
				var from io.Reader = input
				var to io.Writer = sha256.New()
				if input.Reset(p); p.packed {
					_ = inflater.(flate.Resetter).Reset(input, nil)
					from, to = inflater, io.MultiWriter(to, crc32.NewIEEE())
				}
				if _, err := io.Copy(to, from); err != nil {
					b.Error(err)
				}
			}
		})
	}
	workers.Wait()
}
