package release

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestAuditsWaitOnlySoLongInAll(t *testing.T) {
	server := githubtest.Start(t, githubtest.Options{})
	var tags []string
	for i := range 10 {
		tags = append(tags, fmt.Sprint("v", i))
		server.Inject(githubtest.Fault{Path: "/releases/tags/" + tags[i], How: githubtest.RateLimit, RetryAfter: 4 * time.Minute})
	}
	var waited time.Duration
	reports, err := AuditTags(t.Context(), AuditOptions{Absent: true, GitHub: GitHub{
		APIURL: server.URL, Repository: githubtest.Repo,
		Sleep: func(_ context.Context, d time.Duration) error { waited += d; return nil },
	}}, tags...)
	if err != nil || waited != 12*time.Minute {
		t.Fatalf("got %v after %v", err, waited)
	}
	for i, report := range reports {
		if (report.Status == AuditPassed) != (i < 3) || i >= 3 && !strings.Contains(fmt.Sprint(report.Checks), "15m0s in all") {
			t.Errorf("%s: got %+v", report.Tag, report.Checks)
		}
	}
}

func TestASessionFindsWhatItsListsLack(t *testing.T) {
	server := githubtest.Start(t, githubtest.Options{PageSize: 2})
	for i := range 9 {
		server.AddRelease(githubtest.Release{Tag: fmt.Sprint("v", i), Target: githubtest.RootCommit})
	}
	s, err := newSession(GitHub{APIURL: server.URL, Repository: githubtest.Repo})
	if err != nil {
		t.Fatal(err)
	}
	server.Inject(githubtest.Fault{Path: "/matching-refs/", Status: 404})
	tags := []string{"v0", "v8"}
	if s.list(t.Context(), tags); len(s.published) != 1 || len(server.Requests()) > 3 {
		t.Errorf("listed %v in %d requests", s.published, len(server.Requests()))
	}
	for _, tag := range tags {
		release, err := s.release(t.Context(), tag)
		commit, commitErr := s.commit(t.Context(), tag)
		if err != nil || commitErr != nil || release.Tag != tag || commit != githubtest.RootCommit {
			t.Errorf("%s: got %+v at %q: %v, %v", tag, release, commit, err, commitErr)
		}
	}
}
