//go:build unix

package action

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// This file has what a test of the real skillgate needs: the binary, and a wheel.

// binaryVariable hands the built skillgate to the isolated copy of a test.
const binaryVariable = "SKILLGATE_TEST_ISOLATED_BINARY"

var binaryFolder string

func TestMain(m *testing.M) {
	binaryFolder = must(os.MkdirTemp("", "skillgate-action-test"))
	defer func() { _ = os.RemoveAll(binaryFolder) }()
	m.Run()
}

// It uses the flags of build.sh, which then finds every package in Go's cache.
var buildOnce = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-X main.defaultIndex=", "-o", binaryFolder, "../cmd/skillgate")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build.CombinedOutput()
})

// built returns the path of skillgate.
func built(t *testing.T) string {
	t.Helper()
	if binary := os.Getenv(binaryVariable); binary != "" {
		return binary
	}
	need.Program(t, "go")
	source(t) // Go keeps a test's result until a file changes that the test itself has read.
	if out, err := buildOnce(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(binaryFolder, "skillgate")
}

var sourceNames = sync.OnceValues(func() ([]byte, error) {
	list := exec.Command("go", "list", "-deps", "-f", `{{if and .Module .Module.Main}}{{$dir := slice .ImportPath (len .Module.Path)}}
		{{range .GoFiles}}{{$dir}}/{{.}} {{end}}{{range .SFiles}}{{$dir}}/{{.}} {{end}}{{range .EmbedFiles}}{{$dir}}/{{.}} {{end}}{{end}}`, "../cmd/skillgate")
	list.Env = append(os.Environ(), "CGO_ENABLED=0")
	return list.Output()
})

// source returns the files that skillgate is built from.
func source(t *testing.T) files {
	t.Helper()
	need.Program(t, "go")
	tree := files{}
	for name := range strings.FieldsSeq("/go.mod /go.sum " + string(must(sourceNames()))) {
		tree[name[1:]] = string(must(os.ReadFile(".." + name)))
	}
	return tree
}

const wheelName = "demo-1.0-py3-none-any.whl"

func wheel(t *testing.T) string {
	t.Helper()
	var archive strings.Builder
	var record string
	w := zip.NewWriter(&archive)
	add := func(name, content string) {
		// Create would add data descriptors, which PyPI refuses.
		size := uint64(len(content))
		header := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE([]byte(content)), CompressedSize64: size, UncompressedSize64: size}
		must(must(w.CreateRaw(header)).Write([]byte(content)))
		sum := sha256.Sum256([]byte(content))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(content))
	}
	add("demo/__init__.py", "x = 1\n")
	add("demo-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
	add("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	add("demo-1.0.dist-info/RECORD", record+"demo-1.0.dist-info/RECORD,,\n")
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}
