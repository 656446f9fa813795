package release

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestArchiveRoundTrip(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	dir, out := j.opts.Verify.Evidence, t.TempDir()
	putFile(t, filepath.Join(dir, evidence.EnvelopeName), []byte("signed"))
	putFile(t, filepath.Join(dir, "steps/unlisted"), []byte("private"))
	var first, second bytes.Buffer
	stdout := filepath.Join(dir, "steps/one/stdout")
	if err := errors.Join(
		packEvidence(t.Context(), &first, dir, &j.record), unpackEvidence(bytes.NewReader(first.Bytes()), out),
		os.Chtimes(stdout, time.Unix(9, 0), time.Unix(9, 0)), os.Chmod(stdout, 0o700), packEvidence(t.Context(), &second, dir, &j.record),
	); err != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Fatalf("err = %v, or the bytes depend on times and modes", err)
	}
	for name, want := range map[string]string{"steps/one/stdout": "{}", evidence.EnvelopeName: "signed", "steps/unlisted": ""} {
		if got, _ := os.ReadFile(filepath.Join(out, name)); string(got) != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	putFile(t, stdout, []byte("[]"))
	if err := packEvidence(t.Context(), &second, dir, &j.record); !errors.Is(err, errChanged) {
		t.Errorf("a changed file gave %v", err)
	}
}

func tarOfHeaders(headers ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		if err := w.WriteHeader(&h); err != nil {
			panic(err)
		}
	}
	_ = w.Close() // it fails for a member that is cut short, as some should be
	return out.Bytes()
}

func badArchives() map[string][]byte {
	of := func(headers ...tar.Header) []byte { return disttest.Gzip(tarOfHeaders(headers...)) }
	good := of(tar.Header{Name: "steps/a"})
	return map[string][]byte{
		"not gzip":       []byte("text"),
		"cut off":        good[:len(good)-4],
		"hidden tail":    append(bytes.Clone(good), good...),
		"parent":         of(tar.Header{Name: "steps/../../x"}),
		"absolute":       of(tar.Header{Name: "/steps/x"}),
		"backslash":      of(tar.Header{Name: `steps/..\x`}),
		"the record":     of(tar.Header{Name: evidence.RecordName}),
		"long name":      of(tar.Header{Name: "steps/" + strings.Repeat("x", 256)}),
		"link":           of(tar.Header{Name: "steps/a", Typeflag: tar.TypeSymlink, Linkname: "b"}),
		"twice":          of(tar.Header{Name: "steps/a"}, tar.Header{Name: "steps/a"}),
		"below a file":   of(tar.Header{Name: "steps/a"}, tar.Header{Name: "steps/a/b"}),
		"above a file":   of(tar.Header{Name: "steps/a/b"}, tar.Header{Name: "steps/a"}),
		"too large":      of(tar.Header{Name: "steps/a", Size: maxArchiveBytes + 1}),
		"short of bytes": of(tar.Header{Name: "steps/a", Size: 1}),
	}
}

func TestBadArchives(t *testing.T) {
	for name, data := range badArchives() {
		if err := unpackEvidence(bytes.NewReader(data), t.TempDir()); !errors.Is(err, errBadArchive) {
			t.Errorf("%s: err = %v", name, err)
		}
	}
}

// fixHeaderChecksums gives each tar header its right checksum, or hardly any mutation
// would get past the first.
func fixHeaderChecksums(data []byte) []byte {
	data = bytes.Clone(data)
	for block := range slices.Chunk(data, 512) {
		if len(block) < 512 || string(block[257:262]) != "ustar" {
			continue
		}
		copy(block[148:156], "        ")
		sum := 0
		for _, b := range block {
			sum += int(b)
		}
		copy(block[148:], fmt.Sprintf("%06o\x00", sum))
	}
	return data
}

// Run it with -fuzzminimizetime 5x: a header cannot shrink, and by default the
// fuzzer tries that for a minute on each new input.
func FuzzArchive(f *testing.F) {
	f.Add(tarOfHeaders(tar.Header{Name: "steps/a/b"}, tar.Header{Name: evidence.ManifestName}))
	f.Fuzz(func(t *testing.T, data []byte) {
		sums, err := archiveSums(t.Context(), bytes.NewReader(disttest.Gzip(fixHeaderChecksums(data))))
		if err != nil && !errors.Is(err, errBadArchive) {
			t.Errorf("err = %v", err)
		}
		for name := range sums {
			if !filepath.IsLocal(name) {
				t.Errorf("it took %q", name)
			}
		}
	})
}
