package githubtest

import (
	"cmp"
	"fmt"
	"slices"
)

// PullRequest is a pull request with its reviews.
type PullRequest struct {
	Number      int      // 0 takes the next one
	Author      string   // a login; "author" by default, Deleted for a deleted account
	Base        string   // a branch; DefaultBranch by default
	BaseRepo    string   // the repository merged into; Repo by default
	Head        string   // the SHA of its last commit
	MergeCommit string   // the SHA that merging put on the base; empty if it was not merged
	Closed      bool     // closed without merging
	Commits     []string // other commits that belong to it
	Reviews     []Review // oldest first
}

// Review is one review of a pull request.
type Review struct {
	User        string // a login; empty for a deleted account
	State       string // APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING
	Commit      string // the SHA that was reviewed; empty for one that is gone
	Association string // the author_association; MEMBER by default
	Late        bool   // submitted after the merge
}

// AddPullRequest adds a pull request and returns its number.
func (s *Server) AddPullRequest(p PullRequest) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Number == 0 {
		p.Number = 1
		for _, other := range s.pulls {
			p.Number = max(p.Number, other.Number+1)
		}
	}
	p.Author, p.Base = cmp.Or(p.Author, "author"), cmp.Or(p.Base, DefaultBranch)
	if p.Author == Deleted {
		p.Author = ""
	}
	p.Commits, p.Reviews = slices.Clone(p.Commits), slices.Clone(p.Reviews)
	for _, sha := range p.shas() {
		s.addCommit(sha)
	}
	s.pulls = append(s.pulls, p)
	return p.Number
}

func (p PullRequest) shas() []string {
	return slices.DeleteFunc(append([]string{p.Head, p.MergeCommit}, p.Commits...), func(sha string) bool { return sha == "" })
}

// pullJSON is the short form, which has no field "merged".
func (s *Server) pullJSON(p PullRequest) object {
	self := s.apiURL("/pulls/%d", p.Number)
	side := func(ref, sha string) object {
		return object{"label": "octo:" + ref, "ref": ref, "sha": sha, "repo": s.repositoryJSON(), "user": s.userJSON("octo")}
	}
	out := object{
		"id": p.Number, "node_id": fmt.Sprint("PR_", p.Number), "number": p.Number, "title": "Change", "state": "open",
		"url": self, "html_url": s.webURL("/pull/%d", p.Number), "user": s.userJSON(p.Author), "author_association": "MEMBER",
		"base": side(p.Base, RootCommit), "head": side("topic", p.Head), "labels": []object{}, "locked": false,
		// Before merging, this names a trial merge.
		"merge_commit_sha": cmp.Or(p.MergeCommit, gitHash("commit", p.Head)),
		"_links":           fill(object{}, object{"href": self}, "comments commits html issue review_comment review_comments self statuses"),
	}
	if p.BaseRepo != "" {
		base, repo := side(p.Base, RootCommit), s.repositoryJSON()
		repo["full_name"], base["repo"], out["base"] = p.BaseRepo, repo, base
	}
	if p.MergeCommit != "" {
		out["merged_at"] = timestamp
	}
	if p.MergeCommit != "" || p.Closed {
		out["state"], out["closed_at"] = "closed", timestamp
	}
	fill(out, timestamp, "created_at updated_at")
	fill(out, nil, "assignee auto_merge body closed_at merged_at milestone")
	return fillURLs(out, self, "comments commits diff issue patch review_comment review_comments statuses")
}

func (s *Server) listPullsOfCommit(c *call) reply {
	at := s.resolve(c.params["commit_sha"])
	if at == nil {
		return noCommit(c.params["commit_sha"])
	}
	onBranch := slices.Contains(s.commits[s.head].history(), at)
	var items []object
	for _, p := range s.pulls {
		if slices.Contains(p.shas(), at.sha) && (p.MergeCommit != "" || !p.Closed && !onBranch) {
			items = append(items, s.pullJSON(p))
		}
	}
	return s.list(c, items)
}

func (s *Server) pull(c *call) (PullRequest, bool) {
	for _, p := range s.pulls {
		if int64(p.Number) == c.number("pull_number") {
			return p, true
		}
	}
	return PullRequest{}, false
}

func (s *Server) getPull(c *call) reply {
	p, ok := s.pull(c)
	if !ok {
		return notFound()
	}
	out := s.pullJSON(p)
	out["merged"], out["mergeable_state"], out["maintainer_can_modify"] = p.MergeCommit != "", "unknown", false
	fill(out, nil, "mergeable merged_by")
	return found(fill(out, 0, "additions changed_files comments commits deletions review_comments"))
}

func (s *Server) listReviews(c *call) reply {
	p, ok := s.pull(c)
	if !ok {
		return notFound()
	}
	self := s.apiURL("/pulls/%d", p.Number)
	var items []object
	for i, r := range p.Reviews {
		id := p.Number<<16 + i
		review := object{
			"id": id, "node_id": fmt.Sprint("PRR_", id), "user": s.userJSON(r.User), "state": r.State, "body": "",
			"commit_id": nullable(r.Commit), "author_association": cmp.Or(r.Association, "MEMBER"),
			"html_url": s.webURL("/pull/%d", p.Number), "pull_request_url": self,
			"_links": fill(object{}, object{"href": self}, "html pull_request"),
		}
		if r.State != "PENDING" {
			review["submitted_at"] = timestamp
		}
		if r.Late {
			review["submitted_at"] = "2999-01-01T00:00:00Z"
		}
		items = append(items, review)
	}
	return s.list(c, items)
}

// SetAccess gives an account admin, write, read or none, or makes it Deleted.
// Every other account may write.
func (s *Server) SetAccess(login, permission string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access[login] = permission
}

func (s *Server) getPermission(c *call) reply {
	permission := cmp.Or(s.access[c.params["username"]], "write")
	if permission == Deleted {
		return notFound()
	}
	return found(object{"permission": permission, "role_name": permission, "user": nil})
}
