package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

const (
	jobCommit   = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	wrongCommit = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
	jobTag      = "v1.2.3"
	jobWheel    = "demo-1.2.3-py3-none-any.whl"
	jobSdist    = "demo-1.2.3.tar.gz"
)

// A publishJob is an accepted candidate and a GitHub to publish it on.
type publishJob struct {
	*githubtest.Server
	t      *testing.T
	opts   PublishOptions
	record evidence.Record
	// files are the distributions' bytes, by name.
	files map[string][]byte
}

func noSleep(context.Context, time.Duration) error { return nil }

func putFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
		t.Fatal(err)
	}
}

// newPublishJob writes the record by hand: publishing never opens a distribution.
func newPublishJob(t *testing.T, server githubtest.Options, names ...string) *publishJob {
	t.Helper()
	if len(names) == 0 {
		names = []string{jobWheel, jobSdist}
	}
	dir := t.TempDir()
	j := &publishJob{Server: githubtest.Start(t, server), t: t, files: map[string][]byte{}}
	j.AddCommit(jobCommit)
	j.opts = PublishOptions{
		Verify: gate.VerifyOptions{Dist: filepath.Join(dir, "dist"), Evidence: filepath.Join(dir, "evidence")},
		GitHub: GitHub{APIURL: j.URL, Token: githubtest.Token, Repository: githubtest.Repo, Sleep: noSleep},
	}
	attach := func(path, content string) evidence.File {
		putFile(t, filepath.Join(j.opts.Verify.Evidence, path), []byte(content))
		return evidence.File{Path: path, Size: int64(len(content)), SHA256: fsx.Sum([]byte(content))}
	}
	_, _, version := dist.ParseName(names[0])
	j.record = evidence.Record{Type: evidence.StatementType, PredicateType: evidence.PredicateType, Predicate: evidence.Predicate{
		Decision: evidence.Accepted,
		Source:   evidence.Source{Commit: jobCommit, Tag: "v" + version},
		Packages: []checks.Package{{Name: "demo", Version: version}},
		Manifest: evidence.Manifest{File: attach(evidence.ManifestName, "package,version\ndemo,"+version+"\n"), Generated: true},
		Steps: []evidence.Step{{
			Status: evidence.StepPassed, ExitCode: new(0), Sandbox: evidence.Sandbox{Cleanup: evidence.CleanupConfirmed},
			Stdout: attach("steps/one/stdout", "{}"), Stderr: attach("steps/one/stderr", ""),
		}},
	}}
	for _, name := range names {
		data := []byte("the bytes of " + name)
		j.files[name] = data
		putFile(t, filepath.Join(j.opts.Verify.Dist, name), data)
		j.record.Subject = append(j.record.Subject, evidence.Subject{Name: name, Digest: evidence.Digest{SHA256: fsx.Sum(data)}})
		j.record.Predicate.Files = append(j.record.Predicate.Files, evidence.Distribution{Name: name, Size: int64(len(data))})
	}
	j.saveRecord()
	return j
}

func (j *publishJob) saveRecord() []byte {
	j.t.Helper()
	data, err := json.Marshal(j.record)
	if err != nil {
		j.t.Fatal(err)
	}
	putFile(j.t, filepath.Join(j.opts.Verify.Evidence, evidence.RecordName), data)
	return data
}

func (j *publishJob) publishes() *Publication {
	j.t.Helper()
	p, err := Publish(j.t.Context(), j.opts)
	if err != nil || !p.Complete {
		j.t.Fatalf("Publish = %+v, %v; want it complete", p, err)
	}
	return p
}

func (j *publishJob) refuses(parts ...string) {
	j.t.Helper()
	p, err := Publish(j.t.Context(), j.opts)
	if err != nil || p.Complete {
		j.t.Fatalf("Publish = %+v, %v; want a refusal", p, err)
	}
	said := strings.Join(p.Refusals, "\n")
	for _, f := range p.Verification.Findings {
		said += "\n" + f.File + ": " + f.Message
	}
	for _, part := range parts {
		if !strings.Contains(said, part) {
			j.t.Errorf("want %q in:\n%s", part, said)
		}
	}
}

func (j *publishJob) writes() (n int) {
	for _, r := range j.Requests() {
		if r.Method != "GET" {
			n++
		}
	}
	return n
}

func (j *publishJob) refusesUntouched(parts ...string) {
	j.t.Helper()
	before := j.writes()
	j.refuses(parts...)
	if n := j.writes() - before; n > 0 {
		j.t.Errorf("it sent %d changes before it refused", n)
	}
}

// lacks names the first thing that keeps a release from being the accepted one.
func (j *publishJob) lacks(r githubtest.Release) string {
	record, _ := json.Marshal(j.record)
	want := map[string][]byte{evidence.RecordName: record, checksumsName: j.record.Checksums(), archiveName: nil}
	for name, data := range j.files {
		want[name] = data
	}
	for name, data := range want {
		if !slices.ContainsFunc(r.Assets, func(a githubtest.Asset) bool {
			if a.Name == archiveName && name == archiveName {
				sums, err := archiveSums(context.Background(), bytes.NewReader(a.Data))
				return err == nil && sums["steps/one/stdout"] == fsx.Sum([]byte("{}"))
			}
			return a.Name == name && a.State == "uploaded" && bytes.Equal(a.Data, data)
		}) {
			return name
		}
	}
	if j.Tag(r.Tag) != jobCommit && !r.Draft {
		return "the right tag"
	}
	return ""
}

// only returns the tag's one release.
func (j *publishJob) only() githubtest.Release {
	j.t.Helper()
	found := slices.DeleteFunc(j.Releases(), func(r githubtest.Release) bool { return r.Tag != j.record.Predicate.Source.Tag })
	if len(found) != 1 {
		j.t.Fatalf("the tag has %d releases, want 1", len(found))
	}
	return found[0]
}

func (j *publishJob) isPublic() githubtest.Release {
	j.t.Helper()
	r := j.only()
	if lack := j.lacks(r); r.Draft || lack != "" {
		j.t.Fatalf("draft: %v, lacking: %q; want a complete, public release", r.Draft, lack)
	}
	return r
}

func (j *publishJob) isDraft() githubtest.Release {
	j.t.Helper()
	r := j.only()
	if !r.Draft {
		j.t.Fatal("the release is public")
	}
	return r
}

// after runs do once, when the first request that holds part in "METHOD path?query" has had its effect.
func (j *publishJob) after(part string, do func()) {
	done := false
	j.OnRequest(func() {
		all := j.Requests()
		if last := all[len(all)-1]; !done && strings.Contains(last.Method+" "+last.Path+"?"+last.Query, part) {
			done = true
			do()
		}
	})
}

func namesOf(r githubtest.Release) (names []string) {
	for _, a := range r.Assets {
		names = append(names, a.Name)
	}
	return names
}
