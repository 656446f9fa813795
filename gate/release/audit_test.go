package release

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

var proxyPage = `<html><a href="/login">Sign in</a>` + strings.Repeat(" ", 10_000)

// audits audits the job's release, anonymously unless opts has a token.
func (j *publishJob) audits(opts AuditOptions, want AuditStatus, says string) {
	j.t.Helper()
	opts.Tag, opts.NoInstall = jobTag, true
	opts.GitHub = GitHub{APIURL: j.URL, Token: opts.GitHub.Token, Repository: githubtest.Repo, Sleep: noSleep}
	report, err := Audit(j.t.Context(), opts)
	if err != nil {
		j.t.Fatal(err)
	}
	if text, _ := json.Marshal(report); report.Status != want || !strings.Contains(string(text), says) {
		j.t.Errorf("want %s and %q in %s", want, says, text)
	}
}

func TestAuditRetriesADownloadOfAnotherLength(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.publishes()
	for _, a := range j.only().Assets {
		for _, body := range []string{"", string(a.Data[:len(a.Data)-1]), proxyPage} {
			fault := githubtest.Fault{How: githubtest.Replace, Path: fmt.Sprint("/storage/", a.ID), Body: body}
			j.Inject(fault)
			j.audits(AuditOptions{GitHub: j.opts.GitHub}, AuditPassed, "")
			fault.Onward = true
			j.Inject(fault)
			j.audits(AuditOptions{}, AuditUnverified, fmt.Sprintf("listed with %d; a proxy may have cut or replaced the download (tried 5 times)", len(a.Data)))
			j.Heal()
		}
	}
	j.PutAsset(jobTag, jobWheel, []byte("short"))
	j.audits(AuditOptions{}, AuditFailed, "its SHA-256 is")
}

func TestAuditTakesNullForAnError(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{PageSize: 2})
	j.publishes()
	j.PutAsset(jobTag, "demo-9-py3-none-any.whl", []byte("added"))
	for _, c := range []struct {
		path, body string
		absent     bool
	}{
		{"/assets?per_page=100&page=1", "null", false},
		{"/assets?per_page=100&page=3", " null\n", false},
		{"/assets?per_page=100&page=3", "[ null ]", false},
		{"/releases/tags/", "null", false},
		{"/releases?", "null", true},
	} {
		fault := githubtest.Fault{How: githubtest.Replace, Path: c.path, Body: c.body}
		j.Inject(fault)
		j.audits(AuditOptions{Absent: c.absent}, AuditFailed, "")
		fault.Onward = true
		j.Inject(fault)
		j.audits(AuditOptions{Absent: c.absent}, AuditUnverified, "is null")
		j.Heal()
	}
}

func TestAuditRetriesAnIndex(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{}, jobWheel)
	j.publishes()
	wheel := string(j.files[jobWheel])
	links := fmt.Sprintf(`<a href="%s#sha256=%s">`, jobWheel, fsx.Sum(j.files[jobWheel]))
	sized := func(size int) string {
		return fmt.Sprintf(`{"meta": {"api-version": "1.1"}, "files": [{"filename": %q, "url": %[1]q, "size": %d}]}`, jobWheel, size)
	}
	for _, c := range []struct {
		page, file string
		want       AuditStatus
		says       string
	}{
		{links, wheel, AuditPassed, ""},
		{links, "", AuditUnverified, "sent 0 bytes"},
		{links, proxyPage, AuditUnverified, "sent more than"},
		{sized(len(wheel)), wheel[:5], AuditUnverified, "sent 5 bytes"},
		{sized(5), wheel[:5], AuditFailed, "its SHA-256 is"},
		{sized(len(wheel) + 1), wheel + "x", AuditFailed, "larger than"},
		{proxyPage, wheel, AuditUnverified, "a proxy may have replaced it (tried 5 times)"},
		{"", wheel, AuditUnverified, "not an index's page"},
		{"<h1>Links for demo</h1>", wheel, AuditFailed, "does not hold it"},
	} {
		index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if path.Base(r.URL.Path) == jobWheel {
				fmt.Fprint(w, c.file)
				return
			}
			w.Header().Set("Content-Type", "text/html")
			if json.Valid([]byte(c.page)) {
				w.Header().Set("Content-Type", "application/json")
			}
			fmt.Fprint(w, c.page)
		}))
		j.audits(AuditOptions{IndexURL: index.URL}, c.want, c.says)
		index.Close()
	}
}

func envelopeOf(record []byte) []byte {
	return fmt.Appendf(nil, `{"payload": %q}`, base64.StdEncoding.EncodeToString(record))
}

func TestEnvelopeOfAnotherRecord(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	record, local := j.saveRecord(), filepath.Join(j.opts.Verify.Evidence, evidence.EnvelopeName)
	putFile(t, local, envelopeOf([]byte("{}")))
	j.refusesUntouched("gate.dsse.json: it signs another record")
	j.audits(AuditOptions{Dir: j.opts.Verify.Evidence}, AuditFailed, "it signs another record")

	putFile(t, local, envelopeOf(record))
	j.publishes()
	j.audits(AuditOptions{}, AuditPassed, "")

	edited := append(j.saveRecord(), ' ')
	j.PutAsset(jobTag, evidence.RecordName, edited)
	j.audits(AuditOptions{}, AuditFailed, "it signs another record, "+evidence.DigestOf(record))
	j.audits(AuditOptions{Digest: evidence.DigestOf(edited)}, AuditFailed, "it signs another record")

	j.PutAsset(jobTag, evidence.RecordName, record)
	j.PutAsset(jobTag, evidence.EnvelopeName, envelopeOf(edited))
	j.audits(AuditOptions{}, AuditFailed, "it signs another record")
	j.PutAsset(jobTag, evidence.EnvelopeName, []byte("null"))
	j.audits(AuditOptions{}, AuditFailed, "not a DSSE envelope")
}
