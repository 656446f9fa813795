package main

import (
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestPublishCommand(t *testing.T) {
	commit := strings.Repeat("a", 40)
	s := githubtest.Start(t, githubtest.Options{})
	s.AddCommit(commit)
	u := newRelease(t)
	u.env = append(u.env, "GITHUB_API_URL="+s.URL)
	u.run(0, "check", "--source-sha", commit)

	mustContain(t, u.run(2, "publish"), "--repo")
	u.env = append(u.env, "GITHUB_REPOSITORY="+githubtest.Repo)
	mustContain(t, u.run(2, "publish"), "GITHUB_TOKEN")
	u.env = append(u.env, "GITHUB_TOKEN="+githubtest.Token)
	mustContain(t, u.run(2, "publish"), "--tag")
	mustContain(t, u.run(2, "publish", "--notes-file", "absent.md"), "absent.md")
	mustContain(t, u.run(1, "publish", "--tag", "v9.0"), "version-tag")
	if len(s.Requests()) > 0 {
		t.Errorf("it sent %d requests", len(s.Requests()))
	}

	u.write("notes.md", "Words\n")
	mustContain(t, u.run(0, "publish", "--tag", "v1.2.3", "--draft", "--prerelease", "--title", "First", "--notes-file", "notes.md"),
		"drafted the pre-release v1.2.3: 5 assets uploaded")

	u.write("output", "")
	u.write("summary", "")
	u.env = append(u.env, "GITHUB_ACTIONS=true", "GITHUB_SHA="+commit, "GITHUB_REF=refs/tags/v1.2.3", "GITHUB_REF_TYPE=tag", "GITHUB_REF_NAME=v1.2.3",
		"GITHUB_OUTPUT="+u.path("output"), "GITHUB_STEP_SUMMARY="+u.path("summary"))
	digest := evidence.DigestOf([]byte(u.read("skillgate-evidence/gate.json")))
	mustContain(t, u.run(2, "publish"), "--digest")
	sent := len(s.Requests())
	mustContain(t, u.run(2, "publish", "--digest", ""), "--digest is empty")
	mustContain(t, u.run(1, "publish", "--digest", evidence.DigestOf(nil)), "evidence-untrusted")
	if len(s.Requests()) > sent {
		t.Errorf("with an empty or wrong digest it sent %d requests", len(s.Requests())-sent)
	}
	u.run(0, "verify", "--digest", digest)
	mustContain(t, u.read("summary"), "verified, authentic", digest)

	s.Inject(githubtest.Fault{How: githubtest.RateLimit, Reset: time.Hour})
	mustContain(t, u.run(3, "publish", "--digest", digest), "rate limit")

	u.write("output", "")
	out := u.run(0, "publish", "--digest", digest, "--no-prerelease")
	mustContain(t, out, "published the release v1.2.3: 0 assets uploaded, 5 there already")
	mustContain(t, u.read("output"), "accepted", digest, `"version":"1.2.3"`)
	mustContain(t, u.read("summary"), "published the release")
	if r := s.Releases()[0]; r.Draft || r.Prerelease || r.Name != "First" || r.Body != "Words\n" || s.Tag("v1.2.3") != commit || strings.Contains(out, "\r") {
		t.Errorf("release = %+v after:\n%q", r, out)
	}

	s.PutAsset("v1.2.3", demoWheel, []byte("other"))
	mustContain(t, u.run(1, "publish", "--digest", digest), "::error", demoWheel+": the release's copy", "refused")
	mustContain(t, u.read("output"), "blocked")
	mustContain(t, u.read("summary"), "skillgate: refused")
}
