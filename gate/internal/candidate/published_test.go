package candidate

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func TestOnlyEvidenceIsLeftOut(t *testing.T) {
	tarOf := func(names ...string) []byte {
		var out bytes.Buffer
		w := tar.NewWriter(&out)
		for _, name := range names {
			must(t, w.WriteHeader(&tar.Header{Name: name}))
		}
		must(t, w.Close())
		return out.Bytes()
	}
	sound, gzip := tarOf("gate.dsse.json", evidence.ManifestName, "steps/one/files/a.dist-info/METADATA"), disttest.Gzip
	for name, c := range map[string]struct {
		data    []byte
		leftOut bool
	}{
		"evidence":             {gzip(sound), true},
		"an sdist":             {disttest.Sdist{}.Bytes(), false},
		"an sdist named steps": {gzip(tarOf(evidence.ManifestName, "steps/PKG-INFO")), false},
		"no manifest":          {gzip(tarOf("steps/a/PKG-INFO")), false},
		"a build script":       {gzip(tarOf(evidence.ManifestName, "setup.py")), false},
		"a path that leaves":   {gzip(tarOf(evidence.ManifestName, "steps/a/../../setup.py")), false},
		"an sdist after it":    {slices.Concat(gzip(sound), disttest.Sdist{}.Bytes()), false},
		"a zip after it":       {slices.Concat(gzip(sound), disttest.Wheel{}.Bytes()), false},
		"damaged":              {nil, false},
	} {
		dir := t.TempDir()
		_, err := disttest.Wheel{}.Write(dir)
		must(t, err)
		for file, data := range map[string][]byte{evidenceArchive: c.data, "gate.json": nil, "gate.dsse.json": nil} {
			must(t, os.WriteFile(filepath.Join(dir, file), data, 0o644))
		}
		got := Open(t.Context(), dir, nil)
		if noticed := len(got.Files) + len(got.Findings) - 1; noticed != map[bool]int{true: 0, false: 3}[c.leftOut] {
			t.Errorf("%s: %d files and %v", name, len(got.Files), got.Findings)
		}
		got.Close()
	}
}
