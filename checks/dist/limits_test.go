package dist

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// endless returns a small gzip file of head and then chunk, again and again.
func endless(head, chunk []byte, times int) []byte {
	return slices.Concat(disttest.Gzip(head), bytes.Repeat(disttest.Gzip(chunk), times))
}

// listedOften returns a zip whose directory lists its one member many times.
func listedOften(content string, times int) []byte {
	data := disttest.Zip(entry{Name: "a", Content: content})
	start, end := bytes.LastIndex(data, []byte(sigCentral)), len(data)-endSize
	directory := bytes.Repeat(data[start:end], times)
	return patch(slices.Concat(data[:start], directory, data[end:]), sigEnd, 12, le(uint32(len(directory)))...)
}

func manyFiles(n int) map[string]string {
	files := make(map[string]string, n)
	for i := range n {
		files[fmt.Sprintf("demo/part%d/module%d.py", i/100, i)] = fmt.Sprint("x = ", i)
	}
	return files
}

func TestLimits(t *testing.T) {
	zeros := make([]byte, 1<<20)
	hugeMetadata := strings.Repeat("x", maxMetadataSize+1)
	longName := strings.Repeat("n", MaxNameLength+1)
	for _, c := range []struct {
		name, file string
		data       []byte
		text       string
	}{
		{"zip bomb", wheelName, edited(func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 30 }), "ratio of 100"},
		{"overlapping bomb", wheelName, listedOften(string(zeros), 5000), "ratio of 100"},
		{"zip members", wheelName, listedOften("", maxMembers+1), "250000 members"},
		{"zip name", wheelName, disttest.Zip(entry{Name: longName}), "limit of 4096"},
		{"METADATA", wheelName, disttest.Wheel{Metadata: hugeMetadata}.Bytes(), "16 MiB"},
		{"fields", wheelName, disttest.Wheel{Meta: strings.Repeat("a:\n", maxMetadataFields)}.Bytes(), "100000 headers"},
		{"RECORD", wheelName, disttest.Zip(entry{Name: "a.dist-info/RECORD", Edit: func(h *zip.FileHeader, p []byte) []byte {
			h.UncompressedSize64 = maxRecordSize + 1
			return p
		}}), "64 MiB"},
		{"tar bomb", sdistName, endless(rawHeader('0', "d/a", 1<<30, ""), zeros, 1024), "ratio of 100"},
		{"sparse bomb", sdistName, tarGz(pax('x', "GNU.sparse.size=9000000000000", "GNU.sparse.numblocks=1", "GNU.sparse.map=0,1"), rawMember('0', "d/a", "x")), "ratio of 100"},
		{"bomb after the tar", sdistName, endless(disttest.Sdist{}.Tar(), zeros, 300), "ratio of 100"},
		{"endless PAX headers", sdistName, endless(nil, bytes.Repeat(pax('x', "mtime=12"), 1000), 1000), "tar headers"},
		{"endless global headers", sdistName, endless(nil, bytes.Repeat(pax('g'), 1000), 1000), "250000 members"},
		{"tar name", sdistName, disttest.Sdist{Headers: []tar.Header{{Name: longName}}}.Bytes(), "limit of 4096"},
		{"PKG-INFO", sdistName, disttest.Sdist{Metadata: hugeMetadata}.Bytes(), "16 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) { wantFault(t, read(t, c.file, c.data), Limit, c.text) })
	}
}

func TestLimitsOfLargeReleases(t *testing.T) {
	if got := unpackedLimit(2 << 30); got != maxUnpackedSize || !strings.Contains(tooLarge(2<<30).Message, "16 GiB") {
		t.Errorf("a 2 GiB file may unpack to %d bytes", got)
	}
	r := &run{ctx: t.Context(), pool: newPool()}
	r.retained.Store(maxRetainedSize)
	s := r.start(file(wheelName, disttest.Wheel{}.Bytes()))
	r.pool.drain(t.Context(), nil)
	wantFault(t, s.finish(), Limit, "384 MiB")
}

func TestAWheelOf70000MembersPasses(t *testing.T) {
	a := read(t, wheelName, disttest.Wheel{Files: manyFiles(70_000), Stored: true}.Bytes())
	wantNoFault(t, a)
	if len(a.Members) != 70_003 {
		t.Errorf("%d members", len(a.Members))
	}
}

func TestToleratedFaultsCannotCrowdOutOthers(t *testing.T) {
	var entries []entry
	for i := range 2 * maxFaults {
		entries = append(entries, entry{Name: fmt.Sprint(i), Edit: func(h *zip.FileHeader, p []byte) []byte {
			h.Extra = []byte{0}
			return p
		}})
	}
	a := read(t, wheelName, disttest.Corrupt(disttest.Zip(append(entries, entry{Name: "a", Content: code, Stored: true})...)))
	wantFault(t, a, Damaged, "CRC")
	if len(a.Faults) != 2*maxFaults+1 || a.Faults[2*maxFaults].Member != fmt.Sprint(2*maxFaults-1) {
		t.Errorf("%d faults were kept; want one for each member", len(a.Faults))
	}
}

func TestFaultsAreBounded(t *testing.T) {
	var l faultList
	for i := range 2 * maxFaults {
		l.addf(Damaged, fmt.Sprint(i), "damaged")
		l.addf(Policy, "a", "refused")
	}
	if all := l.all(); len(all) != 2*maxFaults+1 || !strings.Contains(all[maxFaults].Message, "50 more faults") {
		t.Errorf("got %v", all)
	}
}
