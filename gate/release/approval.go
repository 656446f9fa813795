package release

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/httpx"
)

// ApprovalOptions say whose history to look up.
type ApprovalOptions struct {
	GitHub GitHub
	// Commit is the full ID of the source commit.
	Commit string
	// Config and Lock are the paths in the repository of the config in use and
	// of its lock, or empty. Absent are the paths where the gate found none.
	Config, Lock string
	Absent       []string
	// Branches are those, beside the default one, into which a pull request
	// may have been merged.
	Branches []string
}

type approvalSearch struct {
	*client
	opts    ApprovalOptions
	repo    github.Repository
	writers map[string]bool   // by login
	tips    map[string]string // the last commit of each branch
	// commitName is what a message calls opts.Commit.
	commitName string
}

// FindApproval asks GitHub who approved the last change to each file, and
// whether its branch has replaced it since, for gate.Check to judge. Its only
// error is a *gate.UsageError: a failure to reach GitHub is part of the answer.
func FindApproval(ctx context.Context, opts ApprovalOptions) (*gate.Approval, error) {
	c, err := opts.GitHub.connect()
	if err != nil {
		return nil, err
	}
	if opts.Commit = strings.ToLower(opts.Commit); !ascii.IsObjectID(opts.Commit) {
		return nil, fault.Usagef("the source commit %.80q is not a full commit ID; `git rev-parse HEAD` prints one", opts.Commit)
	}
	s := &approvalSearch{client: c, opts: opts, writers: map[string]bool{}, tips: map[string]string{}, commitName: "the source commit"}
	answer := &gate.Approval{Repository: c.Repository, Config: opts.Config, Lock: opts.Lock, Token: c.Token}
	if answer.Files, err = s.histories(ctx); err != nil {
		const hint = "the commit must be pushed, and the token needs `contents: read` and `pull-requests: read`"
		answer.Err = errors.New(c.maskToken(hintOn(err, hint, http.StatusForbidden, http.StatusNotFound).Error()))
	}
	return answer, nil
}

func (s *approvalSearch) histories(ctx context.Context) (files []gate.FileHistory, err error) {
	if err := s.get(ctx, "reading the repository "+s.Repository, "", &s.repo); err != nil {
		return nil, err
	}
	if s.repo.GetDefaultBranch() == "" || s.repo.GetFullName() == "" {
		return nil, errors.New("the API did not give the repository's name and default branch")
	}
	configBranch := s.repo.GetDefaultBranch()
	for _, path := range append([]string{s.opts.Config, s.opts.Lock}, s.opts.Absent...) {
		if path == "" {
			continue
		}
		file := gate.FileHistory{}
		file.Path = path
		if err := s.fillHistory(ctx, &file); err != nil {
			return files, err
		}
		if path == s.opts.Config && file.Base != "" {
			configBranch = file.Base
		}
		// A file that is absent must be so on the branch that approved the config.
		branch := cmp.Or(file.Base, configBranch)
		if file.Blob == "" && s.opts.Config != "" {
			branch = configBranch
		}
		if err := s.refuseRollback(ctx, &file, branch); err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// fillHistory fills in the history of a file.
func (s *approvalSearch) fillHistory(ctx context.Context, file *gate.FileHistory) (err error) {
	// This comes first since it fails for a commit that the token cannot see.
	// After it, a 404 for the file can only mean that the file is absent.
	if file.Commit, err = s.lastChange(ctx, file.Path, s.opts.Commit); err != nil {
		return err
	}
	if file.Blob, err = s.blob(ctx, file.Path, s.opts.Commit); err != nil || file.Commit == "" {
		return err
	}
	why, err := s.fillApproval(ctx, file)
	if why != "" {
		change := "last changed"
		if file.Blob == "" {
			change = "was deleted"
		}
		file.Objection = fmt.Sprintf("it %s in %.12s, %s", change, file.Commit, why)
	}
	return err
}

// lastChange returns the first commit that git log lists for a path, or "".
func (s *approvalSearch) lastChange(ctx context.Context, path, commit string) (string, error) {
	var changes []*github.RepositoryCommit
	query := url.Values{"sha": {commit}, "path": {path}, "per_page": {"1"}}
	if err := s.get(ctx, "reading the history of "+path, "/commits?"+query.Encode(), &changes); err != nil || len(changes) == 0 {
		return "", err
	}
	if !ascii.IsObjectID(changes[0].GetSHA()) {
		return "", fmt.Errorf("the history of %s names no commit", path)
	}
	return changes[0].GetSHA(), nil
}

// fillApproval fills in the pull request that approved file.Commit. If none
// did, it returns why, as a clause to follow that commit's ID.
func (s *approvalSearch) fillApproval(ctx context.Context, file *gate.FileHistory) (why string, err error) {
	pulls, err := listAll[*github.PullRequest](ctx, s.client, "listing the pull requests of "+file.Commit, "/commits/"+file.Commit+"/pulls", nil)
	if err != nil {
		return "", err
	}
	var reasons []string
	for _, pull := range pulls {
		approvers, reason, err := s.checkPull(ctx, pull, file)
		if err != nil {
			return "", err
		}
		if reason == "" {
			file.PullRequest, file.Base, file.Head, file.Approvers = pull.GetNumber(), pull.GetBase().GetRef(), pull.GetHead().GetSHA(), approvers
			return "", nil
		}
		reasons = append(reasons, fmt.Sprintf("pull request #%d %s", pull.GetNumber(), reason))
	}
	if len(reasons) == 0 {
		return "which no merged pull request brought in", nil
	}
	return "but " + strings.Join(reasons, "; "), nil
}

// blob returns git's ID of a file's content, or "" if there is no such file.
func (s *approvalSearch) blob(ctx context.Context, path, ref string) (string, error) {
	var answer json.RawMessage
	address := url.URL{Path: "/contents/" + path, RawQuery: url.Values{"ref": {ref}}.Encode()}
	err := s.get(ctx, "reading "+path+" at "+ref, address.String(), &answer)
	switch {
	case httpx.HasStatus(err, http.StatusNotFound), err == nil && bytes.HasPrefix(answer, []byte("[")): // absent, or a folder
		return "", nil
	case err != nil:
		return "", err
	}
	var content github.RepositoryContent
	if json.Unmarshal(answer, &content) != nil || !ascii.IsObjectID(content.GetSHA()) {
		return "", fmt.Errorf("the API gave no ID for %s at %s", path, ref)
	}
	return content.GetSHA(), nil
}

// checkPull returns who approved the file in a pull request, or why nobody did.
func (s *approvalSearch) checkPull(ctx context.Context, pull *github.PullRequest, file *gate.FileHistory) (approvers []string, reason string, err error) {
	base, head, merge := pull.GetBase(), pull.GetHead().GetSHA(), pull.GetMergeCommitSHA()
	switch {
	case pull.GetMergedAt().IsZero():
		return nil, "was not merged", nil
	case base.GetRepo().GetFullName() != s.repo.GetFullName():
		return nil, "belongs to another repository", nil
	case base.GetRef() != s.repo.GetDefaultBranch() && !slices.Contains(s.opts.Branches, base.GetRef()):
		return nil, fmt.Sprintf("was merged into %q, which is neither the default branch nor named by --approval-branch", base.GetRef()), nil
	case !ascii.IsObjectID(head) || !ascii.IsObjectID(merge):
		return nil, "has no known final commit or merge commit", nil
	}
	if isAncestor, err := s.isAncestor(ctx, merge); err != nil || !isAncestor {
		return nil, fmt.Sprintf("was merged as %.12s, which is not in %s's history", merge, s.commitName), err
	}
	if approvers, reason, err = s.approvers(ctx, pull); err != nil || reason != "" {
		return nil, reason, err
	}
	if file.Blob == "" {
		// A head that cannot be read would look like one without the file.
		if err := s.get(ctx, "reading the commit "+head, "/commits?per_page=1&sha="+head, nil); err != nil {
			return nil, "", err
		}
	}
	if blob, err := s.blob(ctx, file.Path, head); err != nil || blob != file.Blob {
		return nil, fmt.Sprintf("was approved at %.12s, where the file is not as it is at %s", head, s.commitName), err
	}
	return approvers, "", nil
}

// isAncestor reports whether the source commit is commit, or descends from it.
func (s *approvalSearch) isAncestor(ctx context.Context, commit string) (bool, error) {
	if commit == s.opts.Commit {
		return true, nil
	}
	// Only the first page has the diff, and every page has the status. In this
	// direction an ancestor has no commits or changes to list either.
	var comparison github.CommitsComparison
	what, path := "comparing "+commit+" with "+s.commitName, "/compare/"+s.opts.Commit+"..."+commit+"?per_page=1"
	err := s.get(ctx, what, path+"&page=2", &comparison)
	if httpx.HasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
		err = s.get(ctx, what, path, &comparison) // the API does not promise a page past the end
	}
	if err == nil && comparison.GetStatus() == "" {
		err = fmt.Errorf("%s: the API gave no status", what)
	}
	return comparison.GetStatus() == "behind" || comparison.GetStatus() == "identical", err
}

// approvers returns those whose approval of a merged pull request counts, or
// why it is not approved.
func (s *approvalSearch) approvers(ctx context.Context, pull *github.PullRequest) (approvers []string, reason string, err error) {
	if pull.GetUser().GetLogin() == "" {
		return nil, "has no known author, so no reviewer is known to be someone else", nil
	}
	reviews, err := listAll[*github.PullRequestReview](ctx, s.client,
		fmt.Sprintf("listing the reviews of #%d", pull.GetNumber()), fmt.Sprintf("/pulls/%d/reviews", pull.GetNumber()), nil)
	if err != nil {
		return nil, "", err
	}
	var notes []string
	latest := latestReviews(pull, reviews)
	for _, login := range slices.Sorted(maps.Keys(latest)) {
		if why := whyIgnored(pull, latest[login]); why != "" {
			notes = append(notes, login+" "+why)
			continue
		}
		switch writer, err := s.canWrite(ctx, login); {
		case err != nil:
			return nil, "", err
		case !writer:
			notes = append(notes, login+" has no write access")
		case latest[login].GetState() != "APPROVED":
			return nil, "has changes requested by " + login, nil
		default:
			approvers = append(approvers, login)
		}
	}
	if len(approvers) > 0 {
		return approvers, "", nil
	}
	reason = fmt.Sprintf("has no approval of its final commit %.12s", pull.GetHead().GetSHA())
	if len(notes) > 0 {
		reason += fmt.Sprintf(" (%.500s)", strings.Join(notes, ", "))
	}
	return nil, reason, nil
}

// latestReviews returns each reviewer's deciding review, from reviews that are oldest
// first. An approval after the merge neither undoes a request for changes nor replaces an earlier approval.
func latestReviews(pull *github.PullRequest, reviews []*github.PullRequestReview) map[string]*github.PullRequestReview {
	latest := map[string]*github.PullRequestReview{}
	for _, review := range reviews {
		login, state := review.GetUser().GetLogin(), review.GetState()
		if login == "" || state == "COMMENTED" || state == "PENDING" {
			continue
		}
		if state != "APPROVED" || beforeMerge(pull, review) || latest[login] == nil {
			latest[login] = review
		}
	}
	return latest
}

func beforeMerge(pull *github.PullRequest, review *github.PullRequestReview) bool {
	at := review.GetSubmittedAt()
	return !at.IsZero() && !at.After(pull.GetMergedAt().Time)
}

// whyIgnored says why a review does not count, whatever its author's access.
func whyIgnored(pull *github.PullRequest, review *github.PullRequestReview) string {
	switch {
	case strings.EqualFold(review.GetUser().GetLogin(), pull.GetUser().GetLogin()):
		return "is its author"
	case review.GetState() == "CHANGES_REQUESTED":
		return ""
	case review.GetState() != "APPROVED":
		return "had a review dismissed"
	case review.GetCommitID() != pull.GetHead().GetSHA():
		return "approved another commit"
	case !beforeMerge(pull, review):
		return "did not approve before the merge"
	}
	return ""
}

// canWrite asks for the access itself. Anyone may review a public repository,
// and a review's author_association is MEMBER or COLLABORATOR for readers too.
func (s *approvalSearch) canWrite(ctx context.Context, login string) (bool, error) {
	if writer, known := s.writers[login]; known {
		return writer, nil
	}
	var level github.RepositoryPermissionLevel
	err := s.get(ctx, "reading the access of "+login, "/collaborators/"+url.PathEscape(login)+"/permission", &level)
	if err != nil && !httpx.HasStatus(err, http.StatusNotFound) {
		return false, err
	}
	// GitHub gives the role "maintain" as write, and "triage" as read.
	s.writers[login] = level.GetPermission() == "admin" || level.GetPermission() == "write"
	return s.writers[login], nil
}
