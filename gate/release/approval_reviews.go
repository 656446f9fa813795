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
	verdicts := lastVerdicts(pull, reviews)
	for _, login := range slices.Sorted(maps.Keys(verdicts)) {
		if flaw := reviewFlaw(pull, verdicts[login]); flaw != "" {
			notes = append(notes, login+" "+flaw)
			continue
		}
		switch writer, err := s.canWrite(ctx, login); {
		case err != nil:
			return nil, "", err
		case !writer:
			notes = append(notes, login+" has no write access")
		case verdicts[login].GetState() != "APPROVED":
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

// lastVerdicts returns each reviewer's last word, from reviews that are oldest
// first. An approval after the merge neither undoes an objection nor replaces a timely approval.
func lastVerdicts(pull *github.PullRequest, reviews []*github.PullRequestReview) map[string]*github.PullRequestReview {
	verdicts := map[string]*github.PullRequestReview{}
	for _, review := range reviews {
		login, state := review.GetUser().GetLogin(), review.GetState()
		if login == "" || state == "COMMENTED" || state == "PENDING" {
			continue
		}
		if state != "APPROVED" || timely(pull, review) || verdicts[login] == nil {
			verdicts[login] = review
		}
	}
	return verdicts
}

func timely(pull *github.PullRequest, review *github.PullRequestReview) bool {
	at := review.GetSubmittedAt()
	return !at.IsZero() && !at.After(pull.GetMergedAt().Time)
}

// reviewFlaw says why a review has no weight, whatever its writer's access.
func reviewFlaw(pull *github.PullRequest, review *github.PullRequestReview) string {
	switch {
	case strings.EqualFold(review.GetUser().GetLogin(), pull.GetUser().GetLogin()):
		return "is its author"
	case review.GetState() == "CHANGES_REQUESTED":
		return ""
	case review.GetState() != "APPROVED":
		return "had a review dismissed"
	case review.GetCommitID() != pull.GetHead().GetSHA():
		return "approved another commit"
	case !timely(pull, review):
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
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return false, err
	}
	// GitHub gives the role "maintain" as write, and "triage" as read.
	s.writers[login] = level.GetPermission() == "admin" || level.GetPermission() == "write"
	return s.writers[login], nil
}
