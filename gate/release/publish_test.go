package release

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestPublishMakesARelease(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{PageSize: 2})
	j.opts.Title, j.opts.Notes = "First", "Words"
	sent := map[string]bool{}
	j.opts.Progress = func(p gate.Progress) { sent[p.File] = p.Done == p.Total }
	p := j.publishes()
	r := j.isPublic()
	order := []string{jobWheel, jobSdist, checksumsName, archiveName, "gate.json"}
	if !slices.Equal(namesOf(r), order) || !slices.Equal(p.Uploaded, order) || !sent[jobWheel] {
		t.Errorf("assets = %q, uploaded = %q, progress = %v", namesOf(r), p.Uploaded, sent)
	}
	if r.Name != "First" || r.Body != "Words" || r.Prerelease || !r.Latest {
		t.Errorf("release = %q, %q, prerelease %v, latest %v", r.Name, r.Body, r.Prerelease, r.Latest)
	}
	writes := j.writes()
	if again := j.publishes(); j.writes() != writes || !slices.Equal(again.Kept, order) {
		t.Errorf("a second run sent %d changes and kept %q", j.writes()-writes, again.Kept)
	}
}

func TestPublishMarks(t *testing.T) {
	for name, c := range map[string]struct {
		version            string
		flag               *bool
		other              githubtest.Release
		prerelease, latest bool
	}{
		"candidate":         {version: "2.0rc1", prerelease: true},
		"dev":               {version: "2.0.dev1", prerelease: true},
		"post":              {version: "2.0.post1", latest: true},
		"local":             {version: "2.0+cpu", latest: true},
		"forced on":         {version: "2.0", flag: new(true), prerelease: true},
		"forced off":        {version: "2.0rc1", flag: new(false), latest: true},
		"backport":          {version: "1.9.1", other: githubtest.Release{Tag: "v1.10.0"}},
		"newest":            {version: "1.10.0", other: githubtest.Release{Tag: "v1.9.1"}, latest: true},
		"newer pre-release": {version: "1.9", other: githubtest.Release{Tag: "v2.0", Prerelease: true}, latest: true},
		"newer draft":       {version: "1.9", other: githubtest.Release{Tag: "v2.0", Draft: true}, latest: true},
		"another package":   {version: "1.9", other: githubtest.Release{Tag: "plugin-v5.0"}, latest: true},
		"a person's mark":   {version: "1.9", other: githubtest.Release{Tag: "v1.9", Draft: true, Prerelease: true}, prerelease: true},
	} {
		t.Run(name, func(t *testing.T) {
			j := newPublishJob(t, githubtest.Options{}, "demo-"+c.version+".tar.gz")
			if j.opts.Prerelease = c.flag; c.other.Tag != "" {
				j.AddRelease(c.other)
			}
			j.publishes()
			if r := j.isPublic(); r.Prerelease != c.prerelease || r.Latest != c.latest {
				t.Errorf("prerelease = %v, latest = %v", r.Prerelease, r.Latest)
			}
		})
	}
}

func TestPublishDraft(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	j.opts.Draft = true
	j.publishes()
	if r := j.isDraft(); j.lacks(r) != "" || r.Target != jobCommit || j.Tag(jobTag) != "" {
		t.Errorf("lacking %q, target %q, tag at %q", j.lacks(r), r.Target, j.Tag(jobTag))
	}
	j.opts.Draft = false
	j.publishes()
	j.isPublic()

	j.RemoveAsset(jobTag, jobWheel)
	j.opts.Draft = true
	j.refusesUntouched("leave out --draft")
}

func TestPublishEvidenceOnly(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{}, "demo-1!2.0.tar.gz", "demo-1!2.0-py3-none-any.whl")
	j.refusesUntouched("would rename it to demo-1.2.0.tar.gz", "--evidence-only")
	j.opts.EvidenceOnly = true
	j.publishes()
	if got := namesOf(j.only()); !slices.Equal(got, []string{checksumsName, archiveName, "gate.json"}) {
		t.Errorf("assets = %q", got)
	}

	j = newPublishJob(t, githubtest.Options{})
	j.opts.EvidenceOnly = true
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Assets: []githubtest.Asset{{Name: jobWheel, Data: []byte("x")}}})
	j.refusesUntouched(jobWheel+": the release's copy", jobSdist+": the release lacks it")
}

func TestPublishCompletesAPersonsRelease(t *testing.T) {
	for _, draft := range []bool{true, false} {
		j := newPublishJob(t, githubtest.Options{PageSize: 1, NoDigests: draft})
		j.opts.Title, j.opts.Notes = "ours", "ours"
		other := githubtest.Release{Tag: jobTag, Name: "Theirs", Body: "Words", Draft: draft, Assets: []githubtest.Asset{
			{Name: "tool-linux-386.tar.gz", Data: []byte("x")}, {Name: "docs-1.2.3.zip", Data: []byte("x")},
			{Name: jobWheel, Data: j.files[jobWheel]}, {Name: jobSdist, State: "starter"},
		}}
		if !draft {
			other.Target = jobCommit
		}
		j.AddRelease(other)
		j.AddRelease(githubtest.Release{Tag: "v0.1"})
		p := j.publishes()
		if r := j.isPublic(); r.Name != "Theirs" || r.Body != "Words" || len(r.Assets) != 7 || !slices.Equal(p.Kept, []string{jobWheel}) {
			t.Errorf("draft %v: %q, %q, %q, kept %q", draft, r.Name, r.Body, namesOf(r), p.Kept)
		}
	}
}

func TestPublishListsEveryDifferenceFirst(t *testing.T) {
	for _, noDigests := range []bool{false, true} {
		j := newPublishJob(t, githubtest.Options{NoDigests: noDigests})
		assets := []githubtest.Asset{{Name: jobWheel, Data: bytes.ToUpper(j.files[jobWheel])}}
		want := []string{jobWheel, "points at " + wrongCommit}
		for _, name := range []string{"gate.json", checksumsName, archiveName, "other-1.0-py3-none-any.whl", "other-1.0.tar.gz", "demo-1.2.3.zip", "Demo-1.2.3.tar.gz"} {
			assets, want = append(assets, githubtest.Asset{Name: name, Data: []byte("x")}), append(want, name)
		}
		j.AddRelease(githubtest.Release{Tag: jobTag, Target: wrongCommit, Assets: assets})
		j.refusesUntouched(want...)
	}
}

func TestPublishAndAPersonsChecksums(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	ours := string(j.record.Checksums())
	for list, want := range map[string]string{
		strings.SplitAfter(ours, "\n")[0]: "does not list " + jobSdist,
		"0" + ours:                        "disagrees with the record about " + jobWheel,
		ours + "00  demo-1.0.tar.gz\n":    "disagrees with the record about demo-1.0.tar.gz",
	} {
		j.PutAsset(jobTag, checksumsName, []byte(list))
		j.refusesUntouched(want)
	}
	j.PutAsset(jobTag, checksumsName, []byte(strings.NewReplacer("  ", " *", "\n", "\r\n").Replace(ours)))
	if p := j.publishes(); !slices.Equal(p.Kept, []string{checksumsName}) {
		t.Errorf("kept %q", p.Kept)
	}
}

func TestPublishComparesAnArchiveByItsContent(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	var ours, other bytes.Buffer
	if err := packEvidence(t.Context(), &ours, j.opts.Verify.Evidence, &j.record); err != nil {
		t.Fatal(err)
	}
	r, _ := gzip.NewReader(&ours)
	w, _ := gzip.NewWriterLevel(&other, gzip.NoCompression)
	if _, err := io.Copy(w, r); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Assets: []githubtest.Asset{{Name: archiveName, Data: other.Bytes()}}})
	j.publishes()
	j.isPublic()

	putFile(t, filepath.Join(j.opts.Verify.Evidence, "gate.dsse.json"), envelopeOf(j.saveRecord()))
	j.refusesUntouched("contains different evidence")
}

func TestPublishChoosesAmongDrafts(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Body: "one"})
	started := j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Body: "two"})
	j.refusesUntouched("2 drafts that differ")
	j.PutAsset(jobTag, jobWheel, j.files[jobWheel])
	j.publishes()
	if all := j.Releases(); len(all) != 2 || !all[0].Draft || all[1].ID != started || all[1].Draft {
		t.Errorf("releases = %+v", all)
	}

	j = newPublishJob(t, githubtest.Options{})
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	j.publishes()
	j.publishes()
	if all := j.Releases(); all[0].Draft || j.lacks(all[0]) != "" || !all[1].Draft {
		t.Errorf("releases = %+v", all)
	}
}

func TestPublishRefusesBeforeAnyChange(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{Immutable: true})
	j.SetAnnotatedTag(jobTag, wrongCommit)
	j.refusesUntouched("points at " + wrongCommit)

	j.SetTag(jobTag, jobCommit)
	j.AddRelease(githubtest.Release{Tag: jobTag})
	j.refusesUntouched("immutable")

	j = newPublishJob(t, githubtest.Options{})
	crowd := make([]githubtest.Asset, maxAssets-4)
	for i := range crowd {
		crowd[i] = githubtest.Asset{Name: fmt.Sprint("note", i), Data: []byte("x")}
	}
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Assets: crowd})
	j.refusesUntouched("1001 assets")

	j = newPublishJob(t, githubtest.Options{})
	putFile(t, filepath.Join(j.opts.Verify.Dist, jobWheel), []byte("other"))
	if j.refuses(); len(j.Requests()) > 0 {
		t.Error("it went to GitHub with files that were not accepted")
	}
}

func TestAssetLimits(t *testing.T) {
	many := func(n int) (assets []*localAsset) {
		for i := range n {
			assets = append(assets, &localAsset{name: fmt.Sprint(i)})
		}
		return assets
	}
	for want, assets := range map[string][]*localAsset{
		"<nil>":       append(many(999), &localAsset{name: "a+b.whl", size: 2<<30 - 1}),
		"1001 assets": many(1001),
		"under 2 GiB": {{name: "a.whl", size: 2 << 30}},
		"cannot tell": {{name: "a.whl"}, {name: "A.whl"}},
	} {
		if got := fmt.Sprint((&assetSet{assets: assets}).check()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPublishUsage(t *testing.T) {
	for want, spoil := range map[string]func(*publishJob){
		"--tag":         func(j *publishJob) { j.record.Predicate.Source.Tag = "" },
		"--source-sha":  func(j *publishJob) { j.record.Predicate.Source.Commit = "" },
		"name of a tag": func(j *publishJob) { j.record.Predicate.Source.Tag = "../../releases" },
		"needs a token": func(j *publishJob) { j.opts.GitHub.Token = "" },
		"OWNER/NAME":    func(j *publishJob) { j.opts.GitHub.Repository = "octo/demo/.." },
		"characters":    func(j *publishJob) { j.opts.Notes = strings.Repeat("x", maxNotes+1) },
	} {
		j := newPublishJob(t, githubtest.Options{})
		spoil(j)
		j.saveRecord()
		_, err := Publish(t.Context(), j.opts)
		if _, usage := errors.AsType[*gate.UsageError](err); !usage || !strings.Contains(err.Error(), want) || len(j.Requests()) > 0 {
			t.Errorf("err = %v after %d requests; want a usage error with %q", err, len(j.Requests()), want)
		}
	}
}

func TestPublishTakesATagThatTheRecordLacks(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.record.Predicate.Source.Tag, j.opts.Verify.Tag = "", "refs/tags/libs/demo#/v1.2.3"
	j.saveRecord()
	j.publishes()
	j.publishes()
	if j.Tag("libs/demo#/v1.2.3") != jobCommit {
		t.Errorf("releases = %+v", j.Releases())
	}
}

func TestPublishNamesTheMissingPermission(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.opts.GitHub.Token = githubtest.ReadOnlyToken
	if _, err := Publish(t.Context(), j.opts); err == nil || !strings.Contains(err.Error(), "contents: write") {
		t.Errorf("err = %v", err)
	}
}
