package release

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestEvidenceChangedAfterVerifyIsRefused(t *testing.T) {
	for _, name := range []string{evidence.RecordName, "steps/one/stdout"} {
		j := newPublishJob(t, githubtest.Options{})
		v, err := gate.Verify(t.Context(), j.opts.Verify)
		if err != nil {
			t.Fatal(err)
		}
		putFile(t, filepath.Join(j.opts.Verify.Evidence, name), []byte("[]"))
		set := &assetSet{record: v.Record}
		if err := set.collect(t.Context(), v, j.opts); !strings.Contains(fmt.Sprint(err), errChanged.Error()) {
			t.Errorf("%s: err = %v", name, err)
		}
		set.close()
	}
}

func TestChecksumsWithAWrongLine(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	for _, sum := range []string{fsx.Sum(nil), "malformed"} {
		list := fmt.Appendf(j.record.Checksums(), "%s  %s\n", sum, jobWheel)
		if got := checksumsDifference(list, &j.record); !strings.Contains(got, "disagrees with the record about "+jobWheel) {
			t.Errorf("%s: got %q", sum, got)
		}
	}
}

// wantAuditFinding audits a job's release, and requires that it fails with that message.
func wantAuditFinding(t *testing.T, j *publishJob, indexURL, want string) {
	t.Helper()
	report, err := Audit(t.Context(), AuditOptions{GitHub: j.opts.GitHub, Tag: jobTag, IndexURL: indexURL, NoInstall: true})
	if err != nil {
		t.Fatal(err)
	}
	found := slices.ContainsFunc(report.Checks, func(c AuditCheck) bool {
		return c.Status == AuditFailed && strings.Contains(fmt.Sprint(c.Findings), want)
	})
	if !found || report.Status != AuditFailed {
		t.Errorf("want a failure with %q, got %+v", want, report)
	}
}

func TestAuditComparesEachAsset(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.publishes()
	j.PutAsset(jobTag, jobWheel, []byte(strings.ToUpper(string(j.files[jobWheel]))))
	wantAuditFinding(t, j, "", "in the release its SHA-256 is")
	j.PutAsset(jobTag, jobWheel, append(j.files[jobWheel], 0))
	wantAuditFinding(t, j, "", "it is larger than")
	j.RemoveAsset(jobTag, jobWheel)
	wantAuditFinding(t, j, "", "the record lists it, but the release")
}

func TestAuditComparesTheIndexPage(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.publishes()
	for link, want := range map[string]string{
		jobWheel + "#sha256=" + fsx.Sum(nil): "the index says that its SHA-256 is",
		"demo-1.2.3-py2-none-any.whl":        "the record does not list it",
	} {
		indexURL := serveHandler(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, "<a href=%q>file</a>", link)
		})
		wantAuditFinding(t, j, indexURL, want)
	}
}
