package skills_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const (
	header = "package,version\n"
	demo   = header + "demo,1.2.3\n"
	wheel  = "demo-1.2.3-py3-none-any.whl"
	sdist  = "demo-1.2.3.tar.gz"
)

type files map[string][]byte

// python is the interpreter behind python3, which may be a slow shim.
var python = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
})

func currentPython(t *testing.T) string {
	t.Helper()
	path, err := python()
	if err != nil {
		need.Missing(t, "python3 does not run: %v", err)
	}
	return string(path)
}

// validate runs the helper on a manifest and, unless it is nil, a DIST.
func validate(t *testing.T, python, manifest string, dist files) (code int, stdout, stderr string) {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	args := []string{"-I", "-S", "release-manifest/scripts/validate.py", write("m.csv", []byte(manifest))}
	if dist != nil {
		args = append(args, filepath.Join(dir, "dist"))
	}
	for name, data := range dist {
		write("dist/"+name, data)
	}
	var out, errs bytes.Buffer
	cmd := exec.Command(python, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestReportsWhatTheArchivesSay(t *testing.T) {
	const decoy = "Name: other\nVersion: 9\n"
	dist := files{
		"a/My_Pkg-1.0rc1-py3-none-any.whl": disttest.Wheel{
			Name: "My.Pkg", Version: "1.0rc1", Root: "MY_PKG-1.0rc1.dist-info", Stored: true,
			Meta: "License: a\n \n Version: 9\n",
			Add:  map[string]string{"A/other-9.dist-info/METADATA": decoy, "big": strings.Repeat("x", 9<<20)},
		}.Bytes(),
		"b/" + sdist: disttest.Sdist{Add: map[string]string{"A.egg-info/PKG-INFO": decoy, "B": ""}}.Bytes(),
		"c/" + sdist: nil,
		"notes.txt":  nil,
	}
	dist["c/"+sdist] = dist["b/"+sdist]
	want := fmt.Sprintf(`{"rows": 2, "valid": true, "packages": [{"package": "My.Pkg", "version": "1.0rc1"}, `+
		`{"package": "demo", "version": "1.2.3"}], "files": [{"name": "My_Pkg-1.0rc1-py3-none-any.whl", "sha256": "%x"}, `+
		`{"name": "%s", "sha256": "%x"}]}`+"\n", sha256.Sum256(dist["a/My_Pkg-1.0rc1-py3-none-any.whl"]), sdist, sha256.Sum256(dist["b/"+sdist]))
	home, _ := os.UserHomeDir()
	oldest, _ := filepath.Glob(filepath.Join(home, ".pyenv/versions/3.9.*/bin/python3"))
	for _, python := range append(oldest, currentPython(t)) {
		if code, out, errs := validate(t, python, header+"my-_pkg,v1.0.0-RC.1\nDEMO,1.2.3.0\n", dist); code != 0 || out != want {
			t.Errorf("%s: exit %d\n got %s%s\nwant %s", python, code, out, errs, want)
		}
	}
}

// The helper puts off importing bz2 and lzma, and must still find them.
func TestImportsWaitUntilTheyAreNeeded(t *testing.T) {
	const script = `
import io, runpy, sys, zipfile
wheels = []
for method in zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
    wheels.append(io.BytesIO())
    with zipfile.ZipFile(wheels[-1], "w", method) as wheel:
        wheel.writestr("a-1.dist-info/METADATA", "Name: a\nVersion: 1\n")
helper = runpy.run_path("release-manifest/scripts/validate.py")
for name in list(sys.modules):
    if name.split(".")[0] in ("zipfile", "bz2", "lzma", "shutil"):
        del sys.modules[name]
helper["import_readers"]()
assert not {"bz2", "lzma", "shutil"} & set(sys.modules)
for wheel in wheels:
    assert helper["read_wheel"](wheel, "a-1-py3-none-any.whl") == ("a", "1")
assert {"bz2", "lzma"} <= set(sys.modules)
`
	if out, err := exec.Command(need.Tool(t, "python"), "-I", "-S", "-c", script).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	for _, manifest := range []string{
		"\ufeffpackage,version\r\ndemo,1.2.3\r\n,\r\n",
		"Release\n\nNotes, Version ,PACKAGE\n\"caf\xe9, \"\"x\"\"\", 1.2.3,demo",
		"sep=;\npackage;version\ndemo;1.2.3\n",
		"\xff\xfe" + strings.Join(strings.Split("package\tversion\rdemo\t1.2.3", ""), "\x00") + "\x00",
	} {
		_, out, errs := validate(t, currentPython(t), manifest, nil)
		if out != `{"rows": 1, "valid": true, "packages": [{"package": "demo", "version": "1.2.3"}]}`+"\n" {
			t.Errorf("%q: got %s%s", manifest, out, errs)
		}
	}
	if _, out, _ := validate(t, currentPython(t), header+`é"\,1`, nil); !json.Valid([]byte(out)) {
		t.Errorf("not JSON: %s", out)
	}
}

// claiming returns an sdist that is one header, which claims 7 GiB of content.
func claiming(kind byte) files {
	block := make([]byte, 512)
	copy(block, "demo-1.2.3/big")
	copy(block[124:], fmt.Sprintf("%011o", int64(7<<30)))
	block[156] = kind
	sum := 8 * int(' ')
	for _, b := range block {
		sum += int(b)
	}
	copy(block[148:], fmt.Sprintf("%06o\x00 ", sum))
	return files{sdist: disttest.Gzip(block)}
}

func TestFaults(t *testing.T) {
	good := disttest.Wheel{}.Bytes()
	metadata := func(text string) files { return files{wheel: disttest.Wheel{Metadata: text}.Bytes()} }
	for _, c := range []struct {
		manifest string
		dist     files
		want     string
	}{
		{demo + "other,\n", nil, "row 2 (line 3): version is missing for other"},
		{header + "demo\n", files{wheel: good}, "row 1 (line 2): version is missing"},
		{header + ",1\n", nil, "row 1 (line 2): package is missing"},
		{header + "a.b,1\nA_B,1\n", nil, "row 2 (line 3): duplicate package"},
		{header, nil, "lists no package"},
		{"name,version\na,1\n", nil, "no header"},
		{"package,version,version\na,1,2\n", nil, "twice"},
		{header + "demo,1.2.4\n", files{wheel: good}, "demo is 1.2.4 here, but 1.2.3 in " + wheel},
		{demo + "other,1\n", files{wheel: good}, "no wheel or sdist of other"},
		{demo, files{wheel: good, "o-1.tar.gz": disttest.Sdist{Name: "o"}.Bytes()}, "o is not in the manifest"},
		{demo, files{wheel: good, "a/" + wheel: disttest.Wheel{Stored: true}.Bytes()}, "bytes differ"},
		{demo, files{}, "cannot read the folder"},
		{demo, files{"x.txt": nil}, "no wheel or sdist found"},
		{demo, files{wheel: good[:len(good)/2]}, wheel + ": cannot read the archive"},
		{demo, files{sdist: disttest.Sdist{}.Bytes()[:40]}, sdist + ": cannot read the archive"},
		{demo, files{wheel: disttest.Zip()}, "found 0"},
		{demo, files{sdist: disttest.Sdist{Omit: []string{"PKG-INFO"}}.Bytes()}, "no PKG-INFO"},
		{demo, claiming(tar.TypeReg), "no PKG-INFO within"},
		{demo, claiming(tar.TypeXHeader), "a tar header is larger"},
		{demo, metadata("Name: demo\n\nVersion: 1.2.3\n"), "has no Version"},
		{demo, metadata("Name: demo\nVersion: 1.2.3\nVersion: 2\n"), "two values for Version"},
		{demo, metadata("Name: " + strings.Repeat("x", 17<<20)), "larger than 16 MiB"},
	} {
		code, out, errs := validate(t, currentPython(t), c.manifest, c.dist)
		if code != 7 || out != "" || !strings.Contains(errs, c.want) || strings.Count(errs, "\n") != 1 {
			t.Errorf("exit %d, %q, %q; want exit 7 and one line with %q", code, out, errs, c.want)
		}
	}
}

func TestVersionsAgreeWithPackaging(t *testing.T) {
	const script = `
import itertools, runpy
from packaging.version import Version
key = runpy.run_path("release-manifest/scripts/validate.py")["version_key"]
ours, theirs = {}, {}
for parts in itertools.product(
    ["", "v0!", "1!"], ["0", "1", "1.0", "01.0.0", "10", "1.0.1", "1.1", "0.1"],
    ["", "a", "-Alpha.0", "b1", "c1", "_rc-1", "preview01"], ["", "-0", "-1", ".post", "r1", "rev.1"],
    ["", "dev", ".dev0", "-dev1"], ["", "+0", "+a.1", "+A-01", "+a1"],
):
    text = "".join(parts)
    a, b = ours.setdefault(repr(key(text)), text), theirs.setdefault(Version(text), text)
    assert a == b, (text, a, b)
`
	if out, err := exec.Command(need.Tool(t, "python"), "-c", script).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
