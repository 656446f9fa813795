// Floor does the least that a checker of wheels must do, as fast as we know
// how: it inflates each member for its SHA-256 and CRC, and takes the SHA-256
// of each whole file, with a worker for each core and the largest job first.
// With -copy DIR it only copies each file there, and takes its SHA-256.
package main

import (
	"archive/zip"
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"hash/crc32"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
)

// A job is a member of a wheel or, with no member, the whole file.
type job struct {
	file   *os.File
	member *zip.File
	size   int64
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	copyTo := flag.String("copy", "", "copy the files into this folder")
	flag.Parse()
	var jobs []job
	for _, path := range flag.Args() {
		file := must(os.Open(path))
		size := must(file.Stat()).Size()
		if jobs = append(jobs, job{file: file, size: size}); *copyTo != "" {
			continue
		}
		for _, member := range must(zip.NewReader(file, size)).File {
			jobs = append(jobs, job{member: member, size: int64(member.UncompressedSize64)})
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(b.size, a.size) })

	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			w := worker{buffer: make([]byte, 256<<10), packed: bufio.NewReaderSize(nil, 64<<10), inflater: flate.NewReader(nil), copyTo: *copyTo}
			for i := next.Add(1); i <= int64(len(jobs)); i = next.Add(1) {
				must(0, w.do(jobs[i-1]))
			}
		})
	}
	workers.Wait()
}

type worker struct {
	buffer   []byte
	packed   *bufio.Reader
	inflater io.Reader
	copyTo   string
}

func (w *worker) do(j job) error {
	if j.member == nil {
		var sink io.Writer = sha256.New()
		if w.copyTo != "" {
			must(0, os.MkdirAll(w.copyTo, 0o777))
			out := must(os.Create(filepath.Join(w.copyTo, filepath.Base(j.file.Name()))))
			defer out.Close()
			sink = io.MultiWriter(sink, out)
		}
		_, err := io.CopyBuffer(sink, io.NewSectionReader(j.file, 0, j.size), w.buffer)
		return err
	}
	w.packed.Reset(must(j.member.OpenRaw()))
	must(0, w.inflater.(flate.Resetter).Reset(w.packed, nil))
	crc := crc32.NewIEEE()
	must(io.CopyBuffer(io.MultiWriter(sha256.New(), crc), w.inflater, w.buffer))
	if crc.Sum32() != j.member.CRC32 {
		return errors.New(j.member.Name + " fails its CRC")
	}
	return nil
}
