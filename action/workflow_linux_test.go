package action

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type record struct {
	Predicate struct {
		Decision   string
		Findings   []struct{ Rule string }
		Source     struct{ Commit string }
		Comparison struct{ Compared bool }
	}
}

// record returns the one record that the run uploaded, under its digest.
func (r workflowRun) record(t *testing.T) (digest string, uploaded record) {
	t.Helper()
	found := must(filepath.Glob(r.store + "/skillgate-evidence-*/gate.json"))
	if len(found) != 1 {
		t.Fatalf("uploaded records: %q", found)
	}
	data := must(os.ReadFile(found[0]))
	equal(t, "artifact", filepath.Base(filepath.Dir(found[0])), fmt.Sprintf("skillgate-evidence-%x", sha256.Sum256(data)))
	if err := json.Unmarshal(data, &uploaded); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data)), uploaded
}

func TestTwoJobsUnderAct(t *testing.T) {
	isolated(t, func(binary string) {
		repository := newRepository(t, files{
			".github/workflows/release.yml": withPins(string(must(os.ReadFile("testdata/two-jobs.yml")))),
			"built/" + wheelName:            wheel(t),
			"built/release-manifest.csv":    "package,version\ndemo,1.0\n",
		})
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
				run := repository.run(t, trigger{
					event: "push", payload: map[string]any{"ref": "refs/tags/" + c.tag},
					env: []string{"SKILLGATE=" + binary, "SWAP=" + c.swap},
				})
				equal(t, "jobs", run.jobs, c.jobs)
				_, record := run.record(t)
				equal(t, "decision", record.Predicate.Decision, c.decision)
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
