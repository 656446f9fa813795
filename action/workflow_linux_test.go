package action

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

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

// decision returns that of the one record that the run uploaded, under its digest.
func (r workflowRun) decision(t *testing.T) string {
	t.Helper()
	found := must(filepath.Glob(r.store + "/skillgate-evidence-*/gate.json"))
	if len(found) != 1 {
		t.Fatalf("uploaded records: %q", found)
	}
	data := must(os.ReadFile(found[0]))
	equal(t, "artifact", filepath.Base(filepath.Dir(found[0])), fmt.Sprintf("skillgate-evidence-%x", sha256.Sum256(data)))
	var record struct{ Predicate struct{ Decision string } }
	if err := json.Unmarshal(data, &record); err != nil {
		t.Fatal(err)
	}
	return record.Predicate.Decision
}

func TestTwoJobsUnderAct(t *testing.T) {
	isolated(t, func(binary string) {
		tree := files{
			".github/workflows/release.yml": withPins(string(must(os.ReadFile("testdata/two-jobs.yml")))),
			"built/" + wheelName:            wheel(t),
			"built/release-manifest.csv":    "package,version\ndemo,1.0\n",
		}
		for _, c := range []struct {
			name, tag, swap, decision string
			jobs                      map[string]string
			published                 files
			says                      string
		}{
			{
				name: "valid", tag: "v1.0", decision: "accepted", says: `outputs: accepted [{"package":"demo","version":"1.0"}]`,
				jobs: map[string]string{"check": "success", "publish": "success"}, published: files{wheelName: wheel(t)},
			},
			{
				name: "wrong tag", tag: "v2.0", decision: "blocked", says: "[version-tag]",
				jobs: map[string]string{"check": "failure"}, published: files{},
			},
			{
				name: "changed after the check", tag: "v1.0", swap: "yes", decision: "accepted", says: "must not be published",
				jobs: map[string]string{"check": "success", "publish": "failure"}, published: files{},
			},
		} {
			t.Run(c.name, func(t *testing.T) {
				run := runWorkflow(t, tree, c.tag, "SKILLGATE="+binary, "SWAP="+c.swap)
				equal(t, "jobs", run.jobs, c.jobs)
				equal(t, "decision", run.decision(t), c.decision)
				equal(t, "published", read(run.store+"/published"), c.published)
				for _, want := range []string{c.says, "outputs: " + c.decision, "skillgate: " + c.decision} {
					if !strings.Contains(run.log, want) {
						t.Errorf("the log does not say %q", want)
					}
				}
			})
		}
	})
}
