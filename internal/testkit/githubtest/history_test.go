package githubtest

import "testing"

func TestTags(t *testing.T) {
	s := Start(t, Options{})
	inner := s.SetAnnotatedTag("pkg/v1#x", shaA)
	outer := s.SetAnnotatedTag("pkg/v1.1", inner)
	equal(t, s.Tag("pkg/v1.1"), shaA)
	s.do(t, "GET", "/git/ref/tags/pkg/v1%23x", "").want(t, 200, inner)
	s.do(t, "GET", "/git/ref/tags/pkg/v1", "").want(t, 404)
	s.do(t, "GET", "/git/tags/"+outer, "").want(t, 200, `"sha":"`+inner+`","type":"tag"`)
	s.do(t, "GET", "/git/tags/"+inner, "").want(t, 200, `"sha":"`+shaA+`","type":"commit"`)
	equal(t, s.do(t, "GET", "/git/matching-refs/tags/pkg/v1", "").each(t, "ref"), "refs/tags/pkg/v1#x refs/tags/pkg/v1.1")

	s.do(t, "POST", "/git/refs", `{"ref":"refs/tags/pkg/v1.1","sha":"`+shaA+`"}`).want(t, 422, "already exists")
	s.do(t, "POST", "/git/refs", `{"ref":"refs/tags/v2","sha":"`+shaB+`"}`).want(t, 422, "does not exist")
	s.do(t, "POST", "/git/refs", `{"ref":"refs/tags/v 2","sha":"`+shaA+`"}`).want(t, 422, "not a valid")
	s.RemoveTag("pkg/v1.1")
	equal(t, s.Tag("pkg/v1.1"), "")
}

func TestHistory(t *testing.T) {
	s := Start(t, Options{})
	s.Commit(shaA, map[string]string{"skill/run.py": "one", "README": "text"})
	s.Commit(shaB, map[string]string{"README": Deleted, "skills": ""})
	s.Commit(shaC, map[string]string{"skill/run.py": "two"})
	s.CommitOn(shaA, shaD, map[string]string{"side": "x"})

	equal(t, s.do(t, "GET", "/commits?path=skill", "").each(t, "sha"), shaC+" "+shaA)
	equal(t, s.do(t, "GET", "/commits?path=skill/run.py&sha="+shaB, "").each(t, "sha"), shaA)
	s.do(t, "GET", "/contents/skill/run.py?ref="+shaB, "").want(t, 200, `"b25l\n"`)
	// The value that git hash-object gives.
	s.do(t, "GET", "/contents/skills", "").want(t, 200, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")
	s.do(t, "GET", "/contents/README", "").want(t, 404)
	s.do(t, "GET", "/commits/"+shaB, "").want(t, 200, `"status":"removed"`, `"status":"added"`)
	s.do(t, "GET", "/commits/nothing", "").want(t, 422)

	s.do(t, "GET", "/compare/"+shaA+"...main", "").want(t, 200, `"status":"ahead"`, `"ahead_by":2`, `"status":"modified"`)
	s.do(t, "GET", "/compare/main..."+shaB, "").want(t, 200, `"status":"behind"`, `"behind_by":1`)
	s.do(t, "GET", "/compare/main..."+shaC, "").want(t, 200, `"status":"identical"`)
	s.do(t, "GET", "/compare/main..."+shaD, "").want(t, 200, `"status":"diverged"`)
}

func TestPullRequests(t *testing.T) {
	s := Start(t, Options{PageSize: 2})
	s.Commit(shaA, nil)
	s.AddPullRequest(PullRequest{Head: shaB, MergeCommit: shaA, Reviews: []Review{
		{User: "a", State: "CHANGES_REQUESTED"}, {State: "COMMENTED"}, {User: "a", State: "APPROVED", Commit: shaB},
	}})
	s.AddPullRequest(PullRequest{Head: shaC, Commits: []string{shaA}})
	equal(t, s.do(t, "GET", "/commits/"+shaA+"/pulls", "").each(t, "number"), "1")
	equal(t, s.do(t, "GET", "/commits/"+shaA+"/pulls", "").each(t, "merged"), "<nil>")
	equal(t, s.do(t, "GET", "/commits/"+shaC+"/pulls", "").each(t, "state"), "open")
	s.do(t, "GET", "/pulls/1", "").want(t, 200, `"merged":true`)
	s.do(t, "GET", "/pulls/2", "").want(t, 200, `"merged":false`)
	s.do(t, "GET", "/pulls/3/reviews", "").want(t, 404)
	equal(t, s.do(t, "GET", "/pulls/1/reviews", "").each(t, "state"), "CHANGES_REQUESTED COMMENTED")
	equal(t, s.do(t, "GET", "/pulls/1/reviews?page=2", "").each(t, "commit_id"), shaB)
}
