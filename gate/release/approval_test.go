package release_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

const approvedPath = "a b#/skillgate.yml"

var earlySHA, headSHA, mergeSHA, sourceSHA = strings.Repeat("1", 40), strings.Repeat("2", 40), strings.Repeat("3", 40), strings.Repeat("4", 40)

// A history is a squashed, approved pull request and a later commit, which a case then alters.
type history struct {
	*githubtest.Server
	pull githubtest.PullRequest
	opts release.ApprovalOptions
}

func holding(content string) map[string]string { return map[string]string{approvedPath: content} }

func newHistory(t *testing.T) *history {
	h := &history{Server: githubtest.Start(t, githubtest.Options{PageSize: 2, Private: true})}
	h.CommitOn(githubtest.RootCommit, earlySHA, holding("early"))
	h.CommitOn(earlySHA, headSHA, holding("final"))
	h.Commit(mergeSHA, holding("final"))
	h.Commit(sourceSHA, map[string]string{"other": ""})
	h.pull = githubtest.PullRequest{Number: 7, Head: headSHA, MergeCommit: mergeSHA, Reviews: []githubtest.Review{reviewed("ann", "APPROVED")}}
	h.opts = release.ApprovalOptions{
		GitHub: release.GitHub{APIURL: h.URL, Token: githubtest.ReadOnlyToken, Repository: githubtest.Repo},
		Commit: sourceSHA, Config: approvedPath,
	}
	return h
}

func reviewed(user, state string) githubtest.Review {
	return githubtest.Review{User: user, State: state, Commit: headSHA}
}

func (h *history) find(t *testing.T) *gate.Approval {
	t.Helper()
	h.AddPullRequest(h.pull)
	answer, err := release.FindApproval(t.Context(), h.opts)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestFindApproval(t *testing.T) {
	then := func(reviews ...githubtest.Review) func(*history) {
		return func(h *history) { h.pull.Reviews = append(h.pull.Reviews, reviews...) }
	}
	late := githubtest.Review{User: "ann", State: "APPROVED", Commit: headSHA, Late: true}
	comments := slices.Repeat([]githubtest.Review{reviewed("ann", "COMMENTED")}, 4)
	const approved = "#7 by [ann]"
	for name, c := range map[string]struct {
		alter func(*history)
		want  string
	}{
		"squash":           {func(*history) {}, approved},
		"the merge itself": {func(h *history) { h.opts.Commit = mergeSHA }, approved},
		"rebase":           {func(h *history) { h.pull.Commits, h.pull.MergeCommit = []string{mergeSHA}, sourceSHA }, approved},
		"merge commit": {func(h *history) {
			h.CommitOn(headSHA, mergeSHA, nil)
			h.CommitOn(mergeSHA, sourceSHA, nil)
		}, approved},
		"after other pull requests": {func(h *history) {
			for range 3 {
				h.AddPullRequest(githubtest.PullRequest{Head: headSHA, MergeCommit: mergeSHA, Base: "scratch"})
			}
		}, approved},
		"approved deletion": {func(h *history) {
			h.CommitOn(mergeSHA, headSHA, holding(githubtest.Deleted))
			h.CommitOn(mergeSHA, sourceSHA, holding(githubtest.Deleted))
			h.pull.MergeCommit = sourceSHA
		}, approved},

		"direct push":     {func(h *history) { h.CommitOn(mergeSHA, sourceSHA, holding("other")) }, "last changed in 444444444444, which no merged"},
		"direct deletion": {func(h *history) { h.CommitOn(mergeSHA, sourceSHA, holding(githubtest.Deleted)) }, "was deleted in 4444"},
		"history without the config": {func(h *history) {
			h.opts.Commit, h.opts.Config, h.opts.Absent = githubtest.RootCommit, "", []string{approvedPath}
		}, "the branch main has since changed it in 3333"},
		"open":                 {func(h *history) { h.opts.Commit, h.pull.MergeCommit = headSHA, "" }, "#7 was not merged"},
		"closed":               {func(h *history) { h.opts.Commit, h.pull.MergeCommit, h.pull.Closed = headSHA, "", true }, "no merged pull request"},
		"merge not released":   {func(h *history) { h.opts.Commit = headSHA }, "not in the source commit's history"},
		"other branch":         {func(h *history) { h.pull.Base = "1.x" }, `merged into "1.x"`},
		"named branch":         {func(h *history) { h.SetBranch("1.x", sourceSHA); h.pull.Base, h.opts.Branches = "1.x", []string{"1.x"} }, approved},
		"other repository":     {func(h *history) { h.pull.BaseRepo = "fork/demo" }, "another repository"},
		"changed in the merge": {func(h *history) { h.CommitOn(earlySHA, headSHA, holding("harmless")) }, "where the file is not as it is"},

		"no review":       {func(h *history) { h.pull.Reviews = nil }, "no approval of its final commit 2222"},
		"own":             {func(h *history) { h.pull.Author = "Ann" }, "ann is its author"},
		"null author":     {func(h *history) { h.pull.Author = githubtest.Deleted }, "no known author"},
		"null reviewer":   {func(h *history) { h.pull.Reviews[0].User = "" }, "no approval"},
		"null commit":     {func(h *history) { h.pull.Reviews[0].Commit = "" }, "ann approved another commit"},
		"stale":           {func(h *history) { h.pull.Reviews[0].Commit = earlySHA }, "ann approved another commit"},
		"after the merge": {func(h *history) { h.pull.Reviews[0] = late }, "ann did not approve before the merge"},
		"reader":          {func(h *history) { h.SetAccess("ann", "read") }, "ann has no write access"},
		"unknown account": {func(h *history) { h.SetAccess("ann", githubtest.Deleted) }, "ann has no write access"},
		"admin":           {func(h *history) { h.SetAccess("ann", "admin") }, approved},

		"then dismissed":          {then(reviewed("ann", "DISMISSED")), "ann had a review dismissed"},
		"then comments":           {then(append(comments, reviewed("ann", "PENDING"), late)...), approved},
		"objection on page three": {then(append(comments, reviewed("ann", "CHANGES_REQUESTED"))...), "changes requested by ann"},
		"another's objection":     {then(reviewed("bob", "CHANGES_REQUESTED")), "changes requested by bob"},
		"objection lifted":        {then(reviewed("bob", "CHANGES_REQUESTED"), reviewed("bob", "APPROVED")), "#7 by [ann bob]"},
		"objection lifted late":   {then(reviewed("ann", "CHANGES_REQUESTED"), late), "changes requested by ann"},
		"stranger's objection": {func(h *history) {
			h.SetAccess("bob", "none")
			then(reviewed("bob", "CHANGES_REQUESTED"))(h)
		}, approved},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t)
			c.alter(h)
			answer := h.find(t)
			if answer.Err != nil || len(answer.Files) != 1 {
				t.Fatalf("got %+v", answer)
			}
			file := answer.Files[0]
			got := file.Objection
			if file.PullRequest != 0 {
				got = fmt.Sprintf("#%d by %v", file.PullRequest, file.Approvers)
			}
			if !strings.Contains(got, c.want) || (file.PullRequest != 0) != (file.Objection == "") {
				t.Errorf("want %q; got %+v", c.want, file)
			}
		})
	}
}

func TestFindApprovalWithAnyRequestRefused(t *testing.T) {
	whole := newHistory(t)
	whole.find(t)
	for n := range len(whole.Requests()) {
		h := newHistory(t)
		h.Inject(githubtest.Fault{Nth: n + 1, Status: http.StatusForbidden})
		if answer := h.find(t); answer.Err == nil || len(answer.Files) > 0 {
			t.Errorf("request %d refused: got %+v", n+1, answer)
		}
	}
}

func TestFindApprovalOfAnUnknownCommit(t *testing.T) {
	h := newHistory(t)
	h.opts.Commit = strings.Repeat("9", 40)
	if answer := h.find(t); answer.Err == nil || !strings.Contains(answer.Err.Error(), "must be pushed") {
		t.Errorf("got %+v", answer)
	}
}

// A head that cannot be read must not be mistaken for one at which the file was deleted.
func TestFindApprovalOfADeletionWithTheHeadGone(t *testing.T) {
	h := newHistory(t)
	h.CommitOn(mergeSHA, sourceSHA, holding(githubtest.Deleted))
	h.pull.MergeCommit = sourceSHA
	h.Inject(githubtest.Fault{Status: http.StatusNotFound, Path: "sha=" + headSHA})
	if answer := h.find(t); answer.Err == nil {
		t.Errorf("got %+v", answer)
	}
}

func TestFindApprovalMasksAnEchoedToken(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"message": %q}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
	}))
	defer echo.Close()
	h := newHistory(t)
	h.opts.GitHub.APIURL = echo.URL
	if got := fmt.Sprint(h.find(t).Err); !strings.Contains(got, "[masked token]") || strings.Contains(got, h.opts.GitHub.Token) {
		t.Errorf("got %s", got)
	}
}

func TestFindApprovalFetchesNoDiff(t *testing.T) {
	for name, c := range map[string]struct {
		commit   string
		fault    int
		approved bool
	}{
		"an ancestor":         {sourceSHA, 0, true},
		"no ancestor":         {headSHA, 0, false},
		"with no second page": {sourceSHA, http.StatusNotFound, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t)
			if h.opts.Commit = c.commit; c.fault != 0 {
				h.Inject(githubtest.Fault{Path: "per_page=1&page=2", Status: c.fault})
			}
			if answer := h.find(t); answer.Err != nil || (answer.Files[0].PullRequest == 7) != c.approved {
				t.Fatalf("got %+v", answer)
			}
			var answers string
			for _, r := range h.Requests() {
				if r.Operation == "repos/compare-commits" && !strings.Contains(r.Query, "per_page=100") {
					answers += string(r.Answer)
				}
			}
			if !strings.Contains(answers, `"commits":[]`) || strings.Contains(answers, `"filename"`) {
				t.Errorf("want a comparison with no commits or files; got %s", answers)
			}
		})
	}
}
