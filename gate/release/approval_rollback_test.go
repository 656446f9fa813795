package release_test

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // only for IDs
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func commitID(name string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(name))) } //nolint:gosec // only an ID

// A lineage is a repository whose commits have names. In it #1, the commit
// "weak", brought in the config, and "old" follows that on the default branch.
type lineage struct {
	*githubtest.Server
	opts release.ApprovalOptions
}

func newLineage(t *testing.T) *lineage {
	l := &lineage{Server: githubtest.Start(t, githubtest.Options{PageSize: 2})}
	l.opts.GitHub = release.GitHub{APIURL: l.URL, Token: githubtest.ReadOnlyToken, Repository: githubtest.Repo}
	l.opts.Config = approvedPath
	l.CommitOn(githubtest.RootCommit, commitID("start"), nil)
	l.squash("main", "start", "weak", holding("weak"))
	l.push("main", "weak", "old", nil)
	return l
}

func (l *lineage) push(branch, parent, name string, files map[string]string) {
	l.CommitOn(commitID(parent), commitID(name), files)
	l.SetBranch(branch, commitID(name))
}

func (l *lineage) approve(branch, head, merge string) {
	l.AddPullRequest(githubtest.PullRequest{
		Base: branch, Head: commitID(head), MergeCommit: commitID(merge),
		Reviews: []githubtest.Review{{User: "ann", State: "APPROVED", Commit: commitID(head)}},
	})
}

// squash makes a change by an approved pull request.
func (l *lineage) squash(branch, parent, name string, files map[string]string) {
	l.CommitOn(commitID(parent), commitID(name+" head"), files)
	l.push(branch, parent, name, files)
	l.approve(branch, name+" head", name)
}

// replace has #2, the commit "strict", replace the config.
func (l *lineage) replace() { l.squash("main", "old", "strict", holding("strict")) }

func (l *lineage) merge(branch, first, second, name string, files map[string]string) {
	l.Merge(commitID(name), githubtest.Merge{First: commitID(first), Second: commitID(second), Files: files})
	l.SetBranch(branch, commitID(name))
}

// merges puts on main, after "old", merges of branches that leave the config alone. The last is "source".
func (l *lineage) merges(count int, byGitHub bool) {
	tip := commitID("old")
	for n := range count {
		topic, merge := commitID(fmt.Sprint("topic", n)), commitID(fmt.Sprint("merge", n))
		if n == count-1 {
			merge = commitID("source")
		}
		l.CommitOn(commitID("start"), topic, nil)
		l.Merge(merge, githubtest.Merge{First: tip, Second: topic, ByGitHub: byGitHub})
		tip = merge
	}
	l.SetBranch("main", tip)
}

// verdict returns the objections to releasing a commit, or "approved".
func (l *lineage) verdict(t *testing.T, name string) (string, error) {
	t.Helper()
	l.opts.Commit = commitID(name)
	answer, err := release.FindApproval(t.Context(), l.opts)
	if err != nil {
		t.Fatal(err)
	}
	objections := ""
	for _, file := range answer.Files {
		if objections += file.Objection; file.Objection != "" && file.PullRequest != 0 {
			t.Errorf("both approved and refused: %+v", file)
		}
	}
	return cmp.Or(objections, "approved"), answer.Err
}

func TestRollback(t *testing.T) {
	const approved, newer, lock = "approved", "pull request #2, approved by ann", "skillgate.lock"
	side := func(l *lineage) { l.replace(); l.push("1.x", "old", "source", nil) }
	maintained := func(l *lineage) {
		l.replace()
		l.squash("1.x", "old", "source", holding("weak # for 1.x"))
		l.opts.Branches = []string{"1.x"}
	}
	for name, c := range map[string]struct {
		make         func(*lineage)
		source, want string
	}{
		"an old commit":                   {(*lineage).replace, "old", newer},
		"an old commit, config unchanged": {func(l *lineage) { l.push("main", "old", "later", nil) }, "old", approved},
		"a side branch":                   {side, "source", newer},
		"a side branch that is named":     {func(l *lineage) { side(l); l.opts.Branches = []string{"1.x"} }, "source", newer},
		"since deleted":                   {func(l *lineage) { l.squash("main", "old", "gone", holding(githubtest.Deleted)) }, "old", newer},
		"since changed with no review":    {func(l *lineage) { l.push("main", "old", "later", holding("x")) }, "old", "no merged pull request"},
		"a lock since replaced": {func(l *lineage) {
			l.squash("main", "old", "source", map[string]string{lock: "1"})
			l.squash("main", "source", "later", map[string]string{lock: "2"})
			l.opts.Lock = lock
		}, "source", "pull request #3"},
		"a nearer config since added": {func(l *lineage) {
			l.squash("main", "old", "later", map[string]string{"sub/skillgate.yml": ""})
			l.opts.Absent = []string{"sub/skillgate.yml"}
		}, "old", newer},

		"a reviewed revert":        {func(l *lineage) { l.replace(); l.squash("main", "strict", "source", holding("weak")) }, "source", approved},
		"before a reviewed one":    {func(l *lineage) { l.replace(); l.squash("main", "strict", "back", holding("weak")) }, "old", approved},
		"an unreviewed revert":     {func(l *lineage) { l.replace(); l.push("main", "strict", "source", holding("weak")) }, "source", "no merged pull request"},
		"before an unreviewed one": {func(l *lineage) { l.replace(); l.push("main", "strict", "back", holding("weak")) }, "old", "no merged pull request"},

		"a side merge keeps the old side": {func(l *lineage) { l.replace(); l.merge("topic", "old", "strict", "source", nil) }, "source", newer},
		"a pushed merge keeps it":         {func(l *lineage) { l.replace(); l.merge("main", "old", "strict", "source", nil) }, "source", newer},
		"a pushed merge takes it":         {func(l *lineage) { l.replace(); l.merge("main", "strict", "old", "source", holding("weak")) }, "source", newer},
		"before such a merge":             {func(l *lineage) { l.replace(); l.merge("main", "old", "strict", "later", nil) }, "old", newer},
		"a merge hides an unreviewed revert": {func(l *lineage) {
			l.replace()
			l.push("main", "strict", "back", holding("weak"))
			l.merge("main", "old", "back", "source", nil)
		}, "source", "dropped"},
		"a reviewed merge keeps it": {func(l *lineage) {
			l.replace()
			l.merge("topic", "old", "strict", "keep", nil)
			l.Merge(commitID("source"), githubtest.Merge{First: commitID("strict"), Second: commitID("keep"), Files: holding("weak"), ByGitHub: true})
			l.SetBranch("main", commitID("source"))
			l.approve("main", "keep", "source")
		}, "source", approved},
		"a few harmless merges": {func(l *lineage) { l.merges(3, false) }, "source", approved},
		"many by GitHub":        {func(l *lineage) { l.merges(101, true) }, "source", approved},
		"too many to look into": {func(l *lineage) { l.merges(101, false) }, "source", "more than 100 merges"},

		"a maintenance branch": {maintained, "source", approved},
		"a maintenance branch with no lock": {func(l *lineage) {
			maintained(l)
			l.squash("main", "strict", "locked", map[string]string{lock: "1"})
			l.opts.Lock = lock
		}, "source", approved},
		"an old commit of one": {func(l *lineage) { maintained(l); l.squash("1.x", "source", "later", holding("x")) }, "source", "pull request #4"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLineage(t)
			c.make(l)
			got, err := l.verdict(t, c.source)
			if err != nil || !strings.Contains(got, c.want) || (got == approved) != (c.want == approved) {
				t.Errorf("want %q; got %q, %v", c.want, got, err)
			}
		})
	}
}

func TestRollbackWithAnyRequestUnanswered(t *testing.T) {
	hidden := func() *lineage {
		l := newLineage(t)
		l.replace()
		l.merge("main", "old", "strict", "merge", nil)
		l.push("main", "merge", "source", nil)
		return l
	}
	whole := hidden()
	if _, err := whole.verdict(t, "source"); err != nil {
		t.Fatal(err)
	}
	for n := range len(whole.Requests()) {
		for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
			l := hidden()
			l.Inject(githubtest.Fault{Nth: n + 1, Status: status})
			if got, err := l.verdict(t, "source"); got == "approved" && err == nil {
				t.Errorf("approved, with %d for request %d", status, n+1)
			}
		}
	}
}
