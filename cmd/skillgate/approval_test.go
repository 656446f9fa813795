package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

// A maintainer has a checkout whose config and lock came in by an approved pull request.
type maintainer struct {
	*user
	github *githubtest.Server
	commit string
}

func newMaintainer(t *testing.T) *maintainer {
	t.Helper()
	m := &maintainer{user: newRelease(t), github: githubtest.Start(t, githubtest.Options{}), commit: strings.Repeat("b", 40)}
	m.env = append(m.env, "GITHUB_API_URL="+m.github.URL, "GITHUB_REPOSITORY="+githubtest.Repo,
		"GITHUB_TOKEN="+githubtest.ReadOnlyToken, "COPY="+githubtest.ReadOnlyToken, "OTHER=granted")
	m.write("ours/SKILL.md", "---\nname: ours\ndescription: A helper.\n---\n")
	m.write("skillgate.yml", `version: 1
steps:
  - name: ours
    skill: ours
    run: [sh, -c, 'test -z "$GITHUB_TOKEN$COPY" && test -n "$OTHER"']
    report: none
    permissions: {env: [GITHUB_TOKEN, COPY, OTHER]}
`)
	m.run(0, "lock", "--yes")
	m.write(".git/HEAD", "")
	files, head := map[string]string{"skillgate.yml": m.read("skillgate.yml"), "skillgate.lock": m.read("skillgate.lock")}, strings.Repeat("a", 40)
	m.github.CommitOn(githubtest.RootCommit, head, files)
	m.github.Commit(m.commit, files)
	m.github.AddPullRequest(githubtest.PullRequest{Head: head, MergeCommit: m.commit, Reviews: []githubtest.Review{{User: "ann", State: "APPROVED", Commit: head}}})
	return m
}

func (m *maintainer) push(digit string, files map[string]string) {
	m.commit = strings.Repeat(digit, 40)
	m.github.Commit(m.commit, files)
}

func (m *maintainer) check(code int, args ...string) string {
	m.t.Helper()
	out := m.run(code, append([]string{"check", "--require-approval", "--source-sha", m.commit}, args...)...)
	for _, step := range m.record().Steps {
		if (step.Status == evidence.StepSkipped) != (code != 0) {
			m.t.Errorf("exit %d, and the step %s is %s", code, step.Name, step.Status)
		}
	}
	if strings.Contains(out+m.read("skillgate-evidence/gate.json"), githubtest.ReadOnlyToken) {
		m.t.Error("the token is in the output or the record")
	}
	return out
}

func TestRequireApproval(t *testing.T) {
	m := newMaintainer(t)
	mustContain(t, m.check(0), "skillgate.lock in "+githubtest.Repo+"#1 by ann")
	files := m.record().Approval.Files
	if len(files) != 2 || files[1].Path != "skillgate.lock" || files[1].PullRequest != 1 || files[1].Head != strings.Repeat("a", 40) || fmt.Sprint(files[1].Approvers) != "[ann]" {
		t.Errorf("got %+v", files)
	}
	m.run(0, "verify")

	lock := m.read("skillgate.lock")
	for _, name := range []string{"skillgate.yml", "skillgate.lock"} {
		m.write(name, strings.ReplaceAll(m.read(name), "\n", "\r\n"))
	}
	m.check(0, "--config", m.path("skillgate.yml"))
	mustContain(t, m.check(1, "--config", "none"), "skill-unapproved", "did not load it")

	m.github.Inject(githubtest.Fault{Status: http.StatusForbidden, Path: "/reviews"})
	mustContain(t, m.check(3), "pull-requests: read")

	m.write("skillgate.lock", lock+"\n")
	mustContain(t, m.check(1), "differs from the source commit's")
	m.push("c", map[string]string{"skillgate.lock": lock + "\n"})
	mustContain(t, m.check(1), "skillgate.lock", "no merged pull request")
}

func TestRequireApprovalRefusesARollback(t *testing.T) {
	m := newMaintainer(t)
	old, weak := m.commit, m.read("skillgate.yml")
	approve := func(digit, config string) {
		files, head := map[string]string{"skillgate.yml": config}, strings.Repeat(digit+"0", 20)
		m.github.CommitOn(m.commit, head, files)
		m.push(digit, files)
		m.github.AddPullRequest(githubtest.PullRequest{Head: head, MergeCommit: m.commit, Reviews: []githubtest.Review{{User: "bob", State: "APPROVED", Commit: head}}})
	}
	approve("c", weak+"strict: true\n")
	strict := m.commit

	m.commit = old
	mustContain(t, m.check(1), "skillgate.yml: it is a rollback", "pull request #2, approved by bob", "--approval-branch", "skill-unapproved")
	if files := m.record().Approval.Files; len(files) != 1 || files[0].Path != "skillgate.lock" {
		t.Errorf("the record must call only the lock approved; got %+v", files)
	}
	m.github.Inject(githubtest.Fault{Status: http.StatusNotFound, Path: "/git/ref/heads/"})
	mustContain(t, m.check(3), "a rollback cannot be ruled out")

	m.commit = strict
	approve("d", weak)
	mustContain(t, m.check(0), "#3 by bob")
}

func TestRequireApprovalOfAConfigElsewhere(t *testing.T) {
	m := newMaintainer(t)
	outside := newUser(t)
	outside.write("skillgate.yml", "version: 1\n")
	mustContain(t, m.check(1, "--config", outside.path("skillgate.yml")), "outside the checkout")
	for link, name := range map[string]string{"link.yml": "skillgate.yml", "link": "."} {
		if err := os.Symlink(name, m.path(link)); err != nil {
			t.Fatal(err)
		}
	}
	mustContain(t, m.check(1, "--config", "link.yml"), "behind a link")
	mustContain(t, m.check(1, "--config", "link/skillgate.yml"), "behind a link")

	// Deleting a subfolder's config puts the one above in its place.
	m.write("sub/file", "")
	m.dir = m.path("sub")
	m.check(0, filepath.Join("..", "dist"))
	m.push("c", map[string]string{"sub/skillgate.yaml": "version: 1\n"})
	m.push("d", map[string]string{"sub/skillgate.yaml": githubtest.Deleted})
	mustContain(t, m.check(1, filepath.Join("..", "dist")), "sub/skillgate.yaml", "was deleted")
}

func TestRequireApprovalWithNoConfig(t *testing.T) {
	m := &maintainer{user: newRelease(t), github: githubtest.Start(t, githubtest.Options{}), commit: githubtest.RootCommit}
	m.env = append(m.env, "GITHUB_API_URL="+m.github.URL)
	mustContain(t, m.run(2, "check", "--approval-branch", "1.x"), "--require-approval")
	mustContain(t, m.run(2, "check", "--require-approval"), "--source-sha")
	mustContain(t, m.run(2, "check", "--require-approval", "--source-sha", m.commit), "--repo")
	m.env = append(m.env, "GITHUB_REPOSITORY="+githubtest.Repo)
	mustContain(t, m.run(2, "check", "--require-approval", "--source-sha", m.commit), "GITHUB_TOKEN")
	m.env = append(m.env, "GITHUB_TOKEN="+githubtest.ReadOnlyToken)
	mustContain(t, m.run(2, "check", "--require-approval", "--source-sha", "main"), "not a full commit ID")

	m.check(0)
	m.push("c", map[string]string{"skillgate.yml": "version: 1\n"})
	m.push("d", map[string]string{"skillgate.yml": githubtest.Deleted})
	mustContain(t, m.check(1), "was deleted")
}

func TestRequireApprovalOfACheckoutInASubfolder(t *testing.T) {
	m := newMaintainer(t)
	m.write("src/.git/config", "[remote \"origin\"]\n\turl = https://example.com/"+githubtest.Repo+"\n")
	for _, name := range []string{"ours", "skillgate.yml", "skillgate.lock"} {
		if err := os.Rename(m.path(name), m.path("src/"+name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.RemoveAll(m.path(".git")); err != nil {
		t.Fatal(err)
	}
	m.env = append(m.env, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+m.path("."))
	for _, args := range [][]string{nil, {"--config", "src/skillgate.yml"}} {
		m.check(0, args...)
		if files := m.record().Approval.Files; len(files) != 2 || files[0].Path != "skillgate.yml" {
			t.Errorf("%q: got %+v", args, files)
		}
	}
}
