package release

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/httpx"
)

// maxMerges keeps the search within a workflow token's hourly requests.
const maxMerges = 100

// refuseRollback withdraws a file's approval unless the branch still has the
// file that way, by approval. An old commit keeps its old approval for ever, so
// only the branch can tell that there is a newer one.
func (s *approvalSearch) refuseRollback(ctx context.Context, file *gate.FileHistory, branch string) error {
	if file.Objection != "" {
		return nil
	}
	tip, err := s.tip(ctx, branch)
	if err != nil {
		return err
	}
	onBranch := s.asOf(tip, "the branch "+branch)
	current := *file
	if tip != s.opts.Commit {
		if current, err = onBranch.latest(ctx, *file); err != nil {
			return err
		}
	}
	var objection string
	switch {
	case current.Objection != "":
		objection = fmt.Sprintf("the branch %s has since changed it in %.12s, so this may be a rollback: there %s. Have it approved as it is on %[1]s, and release from there",
			branch, current.Commit, current.Objection)
	case current.Blob != file.Blob:
		objection = fmt.Sprintf("it is a rollback: the branch %s has since changed it in %s. Release a commit that has that change, "+
			"or have this version approved again: on %[1]s, or on a maintenance branch that --approval-branch names", branch, describeChange(current))
	case current.Commit != "":
		objection, err = onBranch.droppedChange(ctx, current)
	}
	if objection != "" {
		*file = gate.FileHistory{ApprovedFile: evidence.ApprovedFile{Path: file.Path, Blob: file.Blob, Commit: file.Commit}, Objection: objection}
	}
	return err
}

// asOf returns the same search, from another commit.
func (s *approvalSearch) asOf(commit, name string) *approvalSearch {
	other := *s
	other.opts.Commit, other.commitName = commit, name
	return &other
}

// tip reads a branch once, so that every file is compared with the same commit.
func (s *approvalSearch) tip(ctx context.Context, branch string) (string, error) {
	if tip, known := s.tips[branch]; known {
		return tip, nil
	}
	var ref github.Reference
	address := url.URL{Path: "/git/ref/heads/" + branch}
	err := s.get(ctx, "reading the branch "+branch, address.String(), &ref)
	if httpx.HasStatus(err, http.StatusNotFound) || err == nil && !ascii.IsObjectID(ref.GetObject().GetSHA()) {
		return "", fmt.Errorf("the branch %s was not found, so a rollback cannot be ruled out; restore it, or have the config and the lock approved on another", branch)
	}
	if err != nil {
		return "", err
	}
	s.tips[branch] = ref.GetObject().GetSHA()
	return s.tips[branch], nil
}

// latest returns the history, from this search's commit, of a file whose history from another is known.
func (s *approvalSearch) latest(ctx context.Context, known gate.FileHistory) (gate.FileHistory, error) {
	change, err := s.lastChange(ctx, known.Path, s.opts.Commit)
	if err != nil || change == known.Commit {
		return known, err
	}
	file := gate.FileHistory{ApprovedFile: evidence.ApprovedFile{Path: known.Path}}
	err = s.fillHistory(ctx, &file)
	return file, err
}

func describeChange(file gate.FileHistory) string {
	switch {
	case file.PullRequest != 0:
		return fmt.Sprintf("%.12s (pull request #%d, approved by %s)", file.Commit, file.PullRequest, strings.Join(file.Approvers, ", "))
	case file.Commit == "":
		return "a merge that left it out"
	}
	return fmt.Sprintf("%.12s", file.Commit)
}

// droppedChange objects to a merge that discarded a later change to a file,
// unless that merge was approved. A file's history lists neither of the two: at
// a merge, git follows only the parent whose file was kept.
func (s *approvalSearch) droppedChange(ctx context.Context, file gate.FileHistory) (objection string, err error) {
	later, err := s.descendants(ctx, file.Commit)
	if err != nil {
		return "", err
	}
	isLater := map[string]bool{}
	for _, commit := range later {
		isLater[commit.GetSHA()] = true
	}
	merges := slices.DeleteFunc(later, func(c *github.RepositoryCommit) bool { return len(c.Parents) < 2 || madeByGitHub(c) })
	if len(merges) > maxMerges {
		return fmt.Sprintf("%s has had more than %d merges made outside GitHub since it last changed, too many to rule out a rollback. Have it approved again",
			s.commitName, maxMerges), nil
	}
	for _, merge := range merges {
		for _, parent := range merge.Parents {
			if !isLater[parent.GetSHA()] {
				continue
			}
			dropped, err := s.asOf(parent.GetSHA(), "the merge's parent").latest(ctx, file)
			if err != nil {
				return "", err
			}
			if dropped.Commit == file.Commit {
				continue
			}
			revert := gate.FileHistory{ApprovedFile: evidence.ApprovedFile{Path: file.Path, Blob: file.Blob, Commit: merge.GetSHA()}}
			if why, err := s.fillApproval(ctx, &revert); err != nil {
				return "", err
			} else if why != "" {
				return fmt.Sprintf("it is a rollback: on %s, its change in %s was dropped by the merge %.12s, %s. Restore that change, or have this version approved again",
					s.commitName, describeChange(dropped), merge.GetSHA(), why), nil
			}
		}
	}
	return "", nil
}

// madeByGitHub reports whether a commit has GitHub's signature. The merge
// button keeps the changes of both sides, so its merges need no look.
func madeByGitHub(c *github.RepositoryCommit) bool {
	return c.GetCommitter().GetLogin() == "web-flow" && c.GetCommit().GetVerification().GetVerified()
}

// descendants returns the commits in this search's history that descend from an ancestor.
func (s *approvalSearch) descendants(ctx context.Context, ancestor string) ([]*github.RepositoryCommit, error) {
	if ancestor == s.opts.Commit {
		return nil, nil
	}
	what := fmt.Sprintf("listing the commits of %s since %.12s", s.commitName, ancestor)
	children := map[string][]*github.RepositoryCommit{}
	for page, listed, total := 1, 0, 1; listed < total; page++ {
		var comparison github.CommitsComparison
		if err := s.get(ctx, what, fmt.Sprintf("/compare/%s...%s?per_page=100&page=%d", ancestor, s.opts.Commit, page), &comparison); err != nil {
			return nil, err
		}
		if len(comparison.Commits) == 0 || comparison.GetTotalCommits() == 0 || page > maxPages {
			return nil, fmt.Errorf("%s: the list is incomplete, so a rollback cannot be ruled out", what)
		}
		listed, total = listed+len(comparison.Commits), comparison.GetTotalCommits()
		for _, commit := range comparison.Commits {
			if commit == nil {
				return nil, fmt.Errorf("%s: an item of the list is null", what)
			}
			for _, parent := range commit.Parents {
				children[parent.GetSHA()] = append(children[parent.GetSHA()], commit)
			}
		}
	}
	var found []*github.RepositoryCommit
	seen := map[string]bool{}
	for queue := children[ancestor]; len(queue) > 0; queue = queue[1:] {
		if id := queue[0].GetSHA(); !seen[id] {
			seen[id], found, queue = true, append(found, queue[0]), append(queue, children[id]...)
		}
	}
	return found, nil
}
