package disttest_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const unpack = `import sys, zipfile, gzip
name = sys.argv[1]
if name.endswith(".whl"):
    assert zipfile.ZipFile(name).testzip() is None
    sys.path.insert(0, name)
    import demo
else:
    gzip.open(name).read()
`

func TestPythonReadsThemUntilCorrupted(t *testing.T) {
	python := need.Program(t, "python3")
	for _, d := range []interface {
		FileName() string
		Bytes() []byte
	}{disttest.Wheel{}, disttest.Sdist{}} {
		if !bytes.Equal(d.Bytes(), bytes.Clone(d.Bytes())) {
			t.Errorf("%s: two builds differ", d.FileName())
		}
		for want, data := range map[bool][]byte{true: d.Bytes(), false: disttest.Corrupt(d.Bytes())} {
			path := filepath.Join(t.TempDir(), d.FileName())
			if err := os.WriteFile(path, data, 0o644); err != nil {
				t.Fatal(err)
			}
			if out, err := exec.Command(python, "-I", "-c", unpack, path).CombinedOutput(); (err == nil) != want {
				t.Errorf("%s: readable is %v, want %v\n%s", d.FileName(), err == nil, want, out)
			}
		}
	}
}
