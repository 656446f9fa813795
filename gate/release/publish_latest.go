package release

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/httpx"
	"github.com/skillgate/skillgate/internal/pep440"
)

// maxTagLookups keeps the search for a newer release well within the rate limit.
const maxTagLookups = 100

// series is what precedes a tag's version. Tags that begin differently belong
// to different packages.
func series(tag string) string {
	return strings.TrimSuffix(tag[:max(strings.IndexAny(tag, "0123456789"), 0)], "v")
}

// supersededBy reports whether r is a public, final release of a newer version.
func (p *publisher) supersededBy(r remoteRelease) bool {
	if r.Draft || r.Prerelease || series(r.Tag) != series(p.tag) {
		return false
	}
	ours, other := p.version(), checks.ExpectedVersion(r.Tag, "", p.want.record.Predicate.Packages)
	return ours != "" && !isPrerelease(other) && pep440.Compare(other, ours) > 0
}

// supersededByUnlisted looks for a newer version among the releases that GitHub
// does not list: first the latest, then those of the tags of newer versions.
func (p *publisher) supersededByUnlisted(ctx context.Context, listed map[string]bool) (bool, error) {
	var latest remoteRelease
	switch err := p.get(ctx, "reading the latest release", "/releases/latest", &latest); {
	case httpx.HasStatus(err, http.StatusNotFound): // no release is final
		return false, nil
	case err != nil || p.supersededBy(latest):
		return err == nil, err
	}
	var refs []github.Reference
	prefix := strings.ReplaceAll(url.PathEscape(series(p.tag)), "%2F", "/")
	if err := p.get(ctx, "listing the tags", "/git/matching-refs/tags/"+prefix, &refs); err != nil {
		return false, err
	}
	lookups := 0
	for _, ref := range slices.Backward(refs) {
		tag := strings.TrimPrefix(ref.GetRef(), "refs/tags/")
		if listed[tag] || !p.supersededBy(remoteRelease{Tag: tag}) {
			continue
		}
		if lookups++; lookups > maxTagLookups {
			p.notify("more than %d tags name a newer version, so %s is not marked as the latest release", maxTagLookups, p.tag)
			return true, nil
		}
		if r, err := p.publishedRelease(ctx, tag); err != nil || r != nil && p.supersededBy(*r) {
			return err == nil, err
		}
	}
	return false, nil
}
