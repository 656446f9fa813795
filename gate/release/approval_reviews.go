package release

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/internal/httpx"
)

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
