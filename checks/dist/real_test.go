package dist

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// agreeWithArchiveZip compares a valid wheel's members with a second reader.
func agreeWithArchiveZip(t *testing.T, a *Archive, data []byte) {
	t.Helper()
	other, err := zip.NewReader(bytes.NewReader(data), a.Size)
	if err != nil || len(other.File) != len(a.Members) {
		t.Fatalf("archive/zip does not find our %d members: %v", len(a.Members), err)
	}
	for i, f := range other.File {
		sum := sha256.New()
		content, err := f.Open()
		if err == nil && f.CompressedSize64 > 0 {
			_, err = io.Copy(sum, content)
		}
		if m := a.Members[i]; err != nil || m.Name != f.Name || !bytes.Equal(m.SHA256[:], sum.Sum(nil)) {
			t.Fatalf("archive/zip reads %q differently: %v", m.Name, err)
		}
	}
}

// hasGap reports, by way of archive/zip, whether bytes lie between two members.
// Appending to a wheel in place leaves such gaps, and some systems patch theirs so.
func hasGap(t *testing.T, data []byte) bool {
	t.Helper()
	other, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	packedAt := map[int64]int64{}
	for _, f := range other.File {
		offset, _ := f.DataOffset()
		packedAt[offset] = int64(f.CompressedSize64)
	}
	var at int64
	for range other.File {
		at += localSize + u16(data[at+26:]) + u16(data[at+28:])
		packed, listed := packedAt[at]
		if !listed {
			return true
		}
		at += packed
	}
	return false
}

// TestDebianWheels reads wheels that are known to be as they were built.
func TestDebianWheels(t *testing.T) {
	for _, path := range need.DebianWheels(t) {
		a, data := readReal(t, path)
		wantNoFault(t, a)
		wantRealWheel(t, a, data)
	}
}

func TestEnsurepipWheels(t *testing.T) {
	out, err := exec.Command(need.Program(t, "python3"), "-I", "-c", "import ensurepip; print(ensurepip.__path__[0])").Output()
	if err != nil {
		need.Missing(t, "python3 has no ensurepip: %v", err)
	}
	bundled, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(out)), "_bundled", "*.whl"))
	if len(bundled) == 0 {
		t.Skip("this python3 bundles no wheels, and uses the system's")
	}
	for _, path := range bundled {
		a, data := readReal(t, path)
		if hasGap(t, data) {
			t.Logf("%s has been altered in place", path)
			wantFault(t, a, Structure, "at byte")
		} else {
			wantNoFault(t, a)
		}
		wantRealWheel(t, a, data)
	}
}

func readReal(t *testing.T, path string) (*Archive, []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return read(t, filepath.Base(path), data), data
}

func wantRealWheel(t *testing.T, a *Archive, data []byte) {
	t.Helper()
	agreeWithArchiveZip(t, a, data)
	if m := a.Metadata; m.Get("Name") != a.Project || m.Get("Version") != a.Version || m.Problems != nil {
		t.Errorf("%s has the metadata %+v", a.Name, m)
	}
	if len(read(t, a.Name, disttest.Corrupt(data)).Faults) != len(a.Faults)+1 {
		t.Errorf("%s: a changed byte went unnoticed", a.Name)
	}
}

const hashInPython = `import hashlib, sys, zipfile
with zipfile.ZipFile("demo-1-py3-none-any.whl", "w") as z:
    for name in sys.argv[1:]:
        z.writestr(name, b"content")
        print(hashlib.new(name, b"content").hexdigest())
    z.writestr("demo-1.dist-info/RECORD", "".join(f"{name},{name}=x,7\n" for name in sys.argv[1:]))
`

func TestDigestsAgreeWithHashlib(t *testing.T) {
	names := strings.Fields("sha384 sha512 sha3_256 sha3_384 sha3_512 blake2b blake2s")
	python := exec.Command(need.Program(t, "python3"), append([]string{"-I", "-c", hashInPython}, names...)...)
	python.Dir = t.TempDir()
	out, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	a, _ := readReal(t, filepath.Join(python.Dir, "demo-1-py3-none-any.whl"))
	want := strings.Fields(string(out))
	for i, name := range names {
		if got := hex.EncodeToString(a.Member(name).Digests[name]); got != want[i] {
			t.Errorf("%s is %q, but hashlib says %s", name, got, want[i])
		}
	}
}

const writeInPython = `import io, tarfile, zipfile
class Pipe(io.FileIO):
    def seek(self, *args): raise OSError
for name, opener in (("plain", io.FileIO), ("piped", Pipe)):
    with opener(name + ".whl", "w") as f, zipfile.ZipFile(f, "w", zipfile.ZIP_DEFLATED) as z:
        for member, text in (("é.py", b"x"), ("empty", b"")):
            with z.open(member, "w", force_zip64=True) as m:
                m.write(text)
            z.writestr(member + "2", text)
for format in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
    with tarfile.open(f"{format}.tar.gz", "w:gz", format=format) as t:
        for i in range(4):
            t.add("plain.whl", f"d/{i}" + "é" * 90)
`

func TestWhatPythonWritesIsSound(t *testing.T) {
	python := exec.Command(need.Program(t, "python3"), "-I", "-X", "utf8", "-")
	python.Dir, python.Stdin = t.TempDir(), strings.NewReader(writeInPython)
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, faults := range map[string]int{"plain.whl": 0, "piped.whl": 1, "1.tar.gz": 0, "2.tar.gz": 0} {
		data, err := os.ReadFile(filepath.Join(python.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if a := read(t, name, data); !sound(a) || len(a.Faults) != faults || len(a.Members) != 4 {
			t.Errorf("%s has %d members and the faults %+v", name, len(a.Members), a.Faults)
		}
	}
}
