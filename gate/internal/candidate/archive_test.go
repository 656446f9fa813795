package candidate

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestArchiveBesideTheRelease(t *testing.T) {
	zipOf := func(name string) []byte { return disttest.Zip(disttest.ZipEntry{Name: name}) }
	tarOf := func(size int) []byte {
		var out bytes.Buffer
		w := tar.NewWriter(&out)
		must(t, w.WriteHeader(&tar.Header{Name: "rows.csv", Size: int64(size)}))
		_, err := w.Write(make([]byte, size))
		must(t, err)
		must(t, w.Close())
		return disttest.Gzip(out.Bytes())
	}
	const stray, unsupported, checked = ruleid.StrayFile, ruleid.CandidateUnsupported, ""
	for name, c := range map[string]struct {
		data []byte
		rule string
	}{
		"data.zip":       {zipOf("rows.csv"), stray},
		"data-1.0.zip":   {zipOf("about-PKG-INFO.txt"), stray},
		"data-1.0.tgz":   {tarOf(1), stray},
		"data.tar.gz":    {tarOf(1), stray},
		"damaged.zip":    {nil, stray},
		"sdist.zip":      {zipOf("a-1/PKG-INFO"), unsupported},
		"wheel.zip":      {disttest.Wheel{}.Bytes(), unsupported},
		"egg.zip":        {zipOf("EGG-INFO/top_level.txt"), unsupported},
		"sdist.tgz":      {disttest.Sdist{}.Bytes(), unsupported},
		"damaged.egg":    {nil, unsupported},
		"a-1.0.tar.bz2":  {nil, unsupported},
		"a-1.0.tar.xz":   {nil, unsupported},
		"huge-1.0.tgz":   {tarOf(maxLook), unsupported},
		"sdist.tar.gz":   {disttest.Sdist{}.Bytes(), checked},
		"damaged.tar.gz": {nil, checked},
		"a-1.0.tar.gz":   {tarOf(1), checked},
	} {
		dir := t.TempDir()
		_, err := disttest.Wheel{}.Write(dir)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), c.data, 0o644))
		got, rules := Open(t.Context(), dir, nil), ""
		for _, f := range got.Findings {
			rules += f.Rule
		}
		if rules != c.rule || (len(got.Files) == 2) != (c.rule == checked) {
			t.Errorf("%s: %d files and %v; want %q", name, len(got.Files), got.Findings, c.rule)
		}
		got.Close()
	}
}

func TestSwapOfAFileThatIsNotKeptOpen(t *testing.T) {
	for _, when := range []string{"before the scan", "after the scan"} {
		dir := t.TempDir()
		for i := range maxKeptOpen + 1 {
			_, err := disttest.Wheel{Name: fmt.Sprint("demo", i)}.Write(dir)
			must(t, err)
		}
		c := Open(t.Context(), dir, nil)
		last := c.Files[maxKeptOpen]
		swap := func() { // for a file of the same size and time
			must(t, os.WriteFile(last.Path+".new", make([]byte, last.info.Size()), 0o644))
			must(t, os.Chtimes(last.Path+".new", last.info.ModTime(), last.info.ModTime()))
			must(t, os.Rename(last.Path+".new", last.Path))
		}
		if when == "before the scan" {
			swap()
		}
		scan := c.Files.Scan(t.Context(), dist.Options{})
		if _, err := scan.Wait(); when == "after the scan" {
			must(t, err)
			swap()
		}
		_, findings, err := c.Confirm(t.Context(), scan)
		if err != nil || !slices.ContainsFunc(findings, func(f checks.Finding) bool { return f.Rule == ruleid.CandidateChanged && f.File == last.Name() }) {
			t.Errorf("%s: %v, %v", when, findings, err)
		}
		if sums, err := c.Files.Hash(t.Context(), t.TempDir(), nil); err != nil || sums[maxKeptOpen] != Replaced {
			t.Errorf("%s: staged as %v, %v", when, sums, err)
		}
		c.Close()
	}
}
