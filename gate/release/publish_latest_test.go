package release

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

// newCappedJob has the older releases beyond what GitHub lists.
func newCappedJob(t *testing.T, filler githubtest.Release, older ...githubtest.Release) *publishJob {
	t.Helper()
	j := newPublishJob(t, githubtest.Options{PageSize: 2, ReleaseCap: 4})
	for _, r := range older {
		j.AddRelease(r)
	}
	for i := range 5 {
		r := filler
		r.Tag += fmt.Sprint(i)
		j.AddRelease(r)
	}
	return j
}

func TestPublishPastTheCap(t *testing.T) {
	type release = githubtest.Release
	nightly, plugin := release{Tag: "nightly-", Prerelease: true}, release{Tag: "plugin-v5."}
	for name, c := range map[string]struct {
		filler, older release
		latest        bool
	}{
		"the newest":                    {nightly, release{Tag: "v1.0"}, true},
		"the first final release":       {nightly, release{Tag: "v2.0", Prerelease: true}, true},
		"older than the latest":         {nightly, release{Tag: "v2.0"}, false},
		"older than an unlisted one":    {plugin, release{Tag: "v2.0"}, false},
		"an unlisted newer pre-release": {plugin, release{Tag: "v2.0", Prerelease: true}, true},
	} {
		t.Run(name, func(t *testing.T) {
			j := newCappedJob(t, c.filler, c.older)
			j.SetTag("v3.0", wrongCommit) // a tag alone is no release
			j.publishes()
			if r := j.isPublic(); r.Latest != c.latest {
				t.Errorf("latest = %v", r.Latest)
			}
			if !slices.ContainsFunc(j.Requests(), func(r githubtest.Request) bool { return r.Status == http.StatusUnprocessableEntity }) {
				t.Error("the cap was not reached")
			}
		})
	}
	t.Run("a draft is found", func(t *testing.T) {
		j := newCappedJob(t, nightly)
		id := j.AddRelease(release{Tag: jobTag, Draft: true})
		j.AddRelease(release{Tag: "v1.0"})
		j.AddRelease(release{Tag: "v1.1"})
		j.publishes()
		if r := j.isPublic(); r.ID != id {
			t.Errorf("release %d was published, not the draft %d", r.ID, id)
		}
	})
	t.Run("a refused first page is no cap", func(t *testing.T) {
		j := newCappedJob(t, nightly)
		j.Inject(githubtest.Fault{Path: "/releases?", Status: http.StatusUnprocessableEntity})
		if _, err := Publish(t.Context(), j.opts); !strings.Contains(fmt.Sprint(err), "422") || j.writes() > 0 {
			t.Errorf("got %v after %d changes", err, j.writes())
		}
	})
	t.Run("an audit of absence", func(t *testing.T) {
		j := newCappedJob(t, nightly)
		j.audits(AuditOptions{Absent: true, GitHub: j.opts.GitHub}, AuditPassed, "does not list the older ones")
	})
}
