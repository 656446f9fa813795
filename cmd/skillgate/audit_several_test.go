package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestAuditSeveralTags(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	args := []string{"audit", "--repo", githubtest.Repo, "--no-install"}
	for minor := range 4 {
		version := fmt.Sprintf("1.%d", minor)
		wheel := disttest.Wheel{Version: version}
		a.write(version+"/"+wheel.FileName(), string(wheel.Bytes()))
		a.tag = "v" + version
		a.checkAndPublish([]string{version, "--rules-only"}, version)
		args = append(args, "--tag", a.tag)
	}
	// audit returns each tag's status, and how often the API was asked.
	audit := func(code int, more ...string) (statuses string, asked int) {
		t.Helper()
		before := len(a.github.Requests())
		cmd := a.command(append(append(more, args[1:]...), "--format", "json")...)
		cmd.Stderr = nil
		var all struct {
			Type, Status string
			Audits       []release.AuditReport
		}
		if err := json.Unmarshal([]byte(a.ended(cmd, cmd.Run(), code)), &all); err != nil || all.Type != auditsType {
			t.Fatalf("%v: %+v", err, all)
		}
		statuses = all.Status + fmt.Sprint(each.Map(all.Audits, func(r release.AuditReport) release.AuditStatus { return r.Status }))
		return statuses, len(each.Filter(a.github.Requests()[before:], func(r githubtest.Request) bool { return r.Host == githubtest.API }))
	}
	want := func(statuses string, asked, code int, more ...string) {
		t.Helper()
		if got, n := audit(code, append([]string{"audit"}, more...)...); got != statuses || n != asked {
			t.Errorf("got %s after %d requests, want %s after %d", got, n, statuses, asked)
		}
	}

	want("passed[passed passed passed passed]", 2, 0, "--tag", "refs/tags/v1.0")
	a.github.Inject(githubtest.Fault{How: githubtest.RateLimit, RetryAfter: time.Second})
	want("passed[passed passed passed passed]", 3, 0)
	want("failed[failed passed passed passed passed]", 3, 1, "--tag", "v9")

	a.github.SetAnnotatedTag("v1.1", auditedCommit)
	a.github.SetAnnotatedTag("v1.3", auditedCommit)
	want("passed[passed passed passed passed]", 4, 0)
	a.github.Inject(githubtest.Fault{Path: "/git/tags/", How: githubtest.RateLimit, Reset: time.Hour, Onward: true})
	want("unverified[passed unverified passed unverified]", 3, 3)

	a.github.PutAsset("v1.2", "demo-1.2-py2-none-any.whl", []byte("added"))
	a.write("summary", "")
	a.write("output", "")
	a.env = append(a.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+a.path("summary"), "GITHUB_OUTPUT="+a.path("output"))
	out := regexp.MustCompile(" +").ReplaceAllString(a.run(1, args...), " ")
	mustContain(t, out, "v1.0 passed, consistent not compared none none no helper ran 0 0 no not recorded\nv1.1 unverified - ", "v1.2 failed ",
		"::error title=skillgate audit%3A release%2C v1.3::GitHub was not asked again", "--authenticated", "failed: 1 of 4 releases passed, 1 failed, 2 unverified")
	mustContain(t, a.read("summary"), "| `v1.2` | failed |")
	if output := a.read("output"); !strings.Contains(output, "blocked") || strings.Contains(output, "sha256:") {
		t.Errorf("the outputs are:\n%s", output)
	}

	mustContain(t, a.run(2, append(args, "--digest", a.digest())...), "take one --tag")
	mustContain(t, a.run(1, "audit", "--repo", githubtest.Repo, "--absent", "--tag", "v9", "--tag", "v1.0"), "passed, absent", "1 of 2 releases passed")
}
