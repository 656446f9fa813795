package release

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestPublishSurvivesAFaultAtEachRequest(t *testing.T) {
	plain, strict := githubtest.Options{}, githubtest.Options{Enterprise: true, Immutable: true, NoDigests: true, Private: true}
	for _, c := range []struct {
		name   string
		server githubtest.Options
		fault  githubtest.Fault
	}{
		{"refused", plain, githubtest.Fault{}},
		{"lost", strict, githubtest.Fault{How: githubtest.Lose}},
		{"lasting refused", plain, githubtest.Fault{Onward: true}},
		{"lasting lost", plain, githubtest.Fault{How: githubtest.Lose, Status: 502, Onward: true}},
		{"limited", plain, githubtest.Fault{How: githubtest.RateLimit, Status: 429, RetryAfter: time.Second, Method: "POST"}},
		{"starter", plain, githubtest.Fault{How: githubtest.Starter, Path: "name="}},
		{"lasting starter", strict, githubtest.Fault{How: githubtest.Starter, Path: "name=", Onward: true}},
		{"corrupt", strict, githubtest.Fault{How: githubtest.Corrupt, Path: "name="}},
		{"lasting corrupt", plain, githubtest.Fault{How: githubtest.Corrupt, Path: "name=", Onward: true}},
	} {
		clean := newPublishJob(t, c.server, jobWheel)
		clean.publishes()
		for _, r := range clean.Requests() {
			if strings.HasPrefix(r.Method, c.fault.Method) && strings.Contains(r.Query, c.fault.Path) {
				c.fault.Nth++
				t.Run(fmt.Sprintf("%s/%d", c.name, c.fault.Nth), func(t *testing.T) { strikePublish(t, c.server, c.fault) })
			}
		}
	}
}

func strikePublish(t *testing.T, server githubtest.Options, fault githubtest.Fault) {
	j := newPublishJob(t, server, jobWheel)
	j.OnRequest(func() {
		for _, r := range j.Releases() {
			if !r.Draft && j.lacks(r) != "" {
				t.Errorf("a public release lacks %s", j.lacks(r))
			}
		}
	})
	j.Inject(fault)
	p, err := Publish(t.Context(), j.opts)
	switch {
	case !slices.ContainsFunc(j.Requests(), func(r githubtest.Request) bool { return r.Faulted }):
		t.Fatal("the fault never struck")
	case err == nil && !p.Complete:
		t.Fatalf("a server's failure became a refusal: %q", p.Refusals)
	case err == nil:
		j.isPublic()
	case !fault.Onward:
		t.Fatalf("a passing fault ended the run: %v", err)
	}
	j.Heal()
	before := j.Releases()
	j.publishes()
	after := j.isPublic()
	if len(after.Assets) != 4 {
		t.Errorf("assets = %q", namesOf(after))
	}
	for _, r := range before {
		for _, a := range r.Assets {
			if a.State == "uploaded" && !slices.ContainsFunc(after.Assets, func(b githubtest.Asset) bool { return a.ID == b.ID }) {
				t.Errorf("%s was replaced", a.Name)
			}
		}
	}
}

func TestPublishNeverCompletesAChangedFile(t *testing.T) {
	for name, content := range map[string]string{"same size": strings.ToUpper("the bytes of " + jobSdist), "shorter": "x"} {
		t.Run(name, func(t *testing.T) {
			j := newPublishJob(t, githubtest.Options{})
			path := filepath.Join(j.opts.Verify.Dist, jobSdist)
			j.after("name="+jobWheel, func() { putFile(t, path, []byte(content)) })
			j.refuses(jobSdist, "changed after it was verified")
			if got := namesOf(j.isDraft()); !slices.Equal(got, []string{jobWheel}) {
				t.Errorf("assets = %q", got)
			}
			putFile(t, path, j.files[jobSdist])
			j.publishes()
			j.isPublic()
		})
	}
}

func TestPublishUploadsFromTheStage(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.opts.Verify.Stage = filepath.Join(t.TempDir(), "staged")
	j.after("GET", func() { putFile(t, filepath.Join(j.opts.Verify.Dist, jobWheel), []byte("other")) })
	j.publishes()
	j.isPublic()
}

func TestPublishRunsAgainWithTheSameStage(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.opts.Verify.Stage = filepath.Join(t.TempDir(), "staged")
	j.Inject(githubtest.Fault{Path: "name=gate.json", Onward: true})
	if _, err := Publish(t.Context(), j.opts); err == nil || fsx.Exists(j.opts.Verify.Stage) {
		t.Fatalf("err = %v, or the stage is left", err)
	}
	j.Heal()
	j.publishes()
	if !fsx.Exists(filepath.Join(j.opts.Verify.Stage, jobWheel)) {
		t.Error("nothing is staged")
	}
}

func TestPublishNeedsLittleOfTheAPI(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	id := j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	j.Inject(githubtest.Fault{Method: "GET", Path: fmt.Sprintf("/releases/%d?", id), Status: 404, Onward: true})
	j.Inject(githubtest.Fault{Path: githubtest.Repo + "?", Status: 404, Onward: true})
	j.publishes()
	j.isPublic()

	j.opts.GitHub.Repository = "octo/unseen"
	if _, err := Publish(t.Context(), j.opts); err == nil || !strings.Contains(err.Error(), "does not exist, or is private") {
		t.Errorf("err = %v", err)
	}
}

func TestPublishWarnsOfAnotherRepositorysRecord(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	j.record.Predicate.Source.Repository = "octo/fork"
	j.saveRecord()
	var said string
	j.opts.GitHub.Notify = func(text string) { said += text }
	if j.publishes(); !strings.Contains(said, "octo/fork") {
		t.Errorf("it said %q", said)
	}
}

func TestPublishNoticesConcurrentChanges(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(j *publishJob)
		want string
	}{
		"tag":     {func(j *publishJob) { j.SetTag(jobTag, wrongCommit) }, "points at " + wrongCommit},
		"added":   {func(j *publishJob) { j.PutAsset(jobTag, "demo-1.2.3-py2-none-any.whl", []byte("x")) }, "does not list it"},
		"swapped": {func(j *publishJob) { j.PutAsset(jobTag, jobWheel, []byte("x")) }, "SHA-256"},
	} {
		t.Run(name+" before publishing", func(t *testing.T) {
			j := newPublishJob(t, githubtest.Options{})
			j.after("name=gate.json", func() { c.do(j) })
			j.after("PATCH", func() { t.Error("it was published") })
			j.refuses(c.want)
			j.isDraft()
		})
		t.Run(name+" while waiting to try again", func(t *testing.T) {
			j := newPublishJob(t, githubtest.Options{})
			j.Inject(githubtest.Fault{Method: "PATCH"})
			j.after("PATCH", func() { c.do(j) })
			j.refuses(c.want)
			j.isDraft()
		})
		t.Run(name+" in the moment of publishing", func(t *testing.T) {
			j := newPublishJob(t, githubtest.Options{})
			j.after("PATCH", func() { c.do(j) })
			j.refuses(c.want, "made a draft again")
			j.isDraft()
		})
	}
	t.Run("the right tag appears", func(t *testing.T) {
		j := newPublishJob(t, githubtest.Options{})
		j.after("name=gate.json", func() { j.SetAnnotatedTag(jobTag, jobCommit) })
		j.publishes()
		j.isPublic()
	})
	t.Run("the tag vanishes", func(t *testing.T) {
		j := newPublishJob(t, githubtest.Options{})
		j.SetTag(jobTag, jobCommit)
		j.after("name=gate.json", func() { j.RemoveTag(jobTag) })
		j.publishes()
		j.isPublic()
	})
	t.Run("an asset vanishes", func(t *testing.T) {
		j := newPublishJob(t, githubtest.Options{})
		j.after("name=gate.json", func() { j.RemoveAsset(jobTag, jobWheel) })
		if _, err := Publish(t.Context(), j.opts); err == nil || !strings.Contains(err.Error(), jobWheel) {
			t.Fatalf("err = %v", err)
		}
		j.isDraft()
		j.publishes()
		j.isPublic()
	})
	t.Run("an asset vanishes in the moment of publishing", func(t *testing.T) {
		j := newPublishJob(t, githubtest.Options{})
		j.after("PATCH", func() { j.RemoveAsset(jobTag, jobWheel) })
		if _, err := Publish(t.Context(), j.opts); err == nil || !strings.Contains(err.Error(), "made a draft again") {
			t.Fatalf("err = %v", err)
		}
		j.isDraft()
		j.publishes()
		j.isPublic()
	})
	t.Run("another run uploads the same", func(t *testing.T) {
		j := newPublishJob(t, githubtest.Options{})
		j.after("name="+jobWheel, func() { j.PutAsset(jobTag, jobSdist, j.files[jobSdist]) })
		j.publishes()
		j.isPublic()
	})
}
