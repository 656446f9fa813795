package release

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"
)

const (
	// maxWaiting is how long all the audits of a session may wait between tries.
	maxWaiting = 15 * time.Minute
	// A release with this many assets is asked for them, in case the list of releases cut them short.
	maxListedAssets = 30
)

// A session is a client for the audits of one repository's tags. It answers from
// two lists where it can, and otherwise asks about the one tag.
type session struct {
	*client
	published map[string]*listedRelease
	tags      map[string]*github.GitObject
	// newest is the first page of releases, once that has been read.
	newest []remoteRelease
}

type listedRelease struct {
	remoteRelease
	Assets []asset `json:"assets"`
}

func newSession(g GitHub) (*session, error) {
	retrier := g.retrier()
	var waited atomic.Int64
	g.Sleep = func(ctx context.Context, d time.Duration) error {
		if time.Duration(waited.Add(int64(d))) > maxWaiting {
			return fmt.Errorf("waiting for GitHub, as for its rate limit, would take over %v in all; run again later", maxWaiting)
		}
		return retrier.Wait(ctx, d)
	}
	c, err := g.connect()
	if err != nil {
		return nil, err
	}
	c.refused = &atomic.Pointer[error]{}
	return &session{client: c, published: map[string]*listedRelease{}, tags: map[string]*github.GitObject{}}, nil
}

// list reads the releases and the tags in bulk. It reports no error, since each
// audit asks for what is missing, and then reports its own.
func (s *session) list(ctx context.Context, tags []string) {
	// Past this many pages it is cheaper to ask for each release.
	for page, read := 1, 0; page != 0 && read < len(tags)-len(s.published); read++ {
		var releases []*listedRelease
		next := 0
		if s.retry(ctx, "listing the releases of "+s.Repository, func() (err error) {
			releases = nil
			next, err = s.request(ctx, http.MethodGet, fmt.Sprintf("/releases?per_page=100&page=%d", page), nil, &releases)
			return err
		}) != nil {
			return
		}
		if page == 1 {
			s.newest = []remoteRelease{}
		}
		for _, r := range releases {
			if page == 1 {
				s.newest = append(s.newest, r.remoteRelease)
			}
			if !r.Draft && slices.Contains(tags, r.Tag) {
				s.published[r.Tag] = r
			}
		}
		page = next
	}

	prefix, last := slices.Min(tags), slices.Max(tags)
	for !strings.HasPrefix(last, prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	path := strings.TrimRight("/git/matching-refs/tags/"+strings.ReplaceAll(url.PathEscape(strings.ToValidUTF8(prefix, "")), "%2F", "/"), "/.")
	var refs []github.Reference
	if s.get(ctx, "listing the tags", path, &refs) != nil {
		return
	}
	for _, ref := range refs {
		if tag, ok := strings.CutPrefix(ref.GetRef(), "refs/tags/"); ok {
			s.tags[tag] = ref.GetObject()
		}
	}
}

// latest is latestReleases, asked once.
func (s *session) latest(ctx context.Context) ([]remoteRelease, error) {
	if s.newest == nil {
		page, err := s.latestReleases(ctx)
		if err != nil {
			return nil, err
		}
		s.newest = page
	}
	return s.newest, nil
}

func (s *session) release(ctx context.Context, tag string) (*remoteRelease, error) {
	if r := s.published[tag]; r != nil {
		return &r.remoteRelease, nil
	}
	return s.publishedRelease(ctx, tag)
}

func (s *session) commit(ctx context.Context, tag string) (string, error) {
	if object := s.tags[tag]; object != nil {
		return s.peel(ctx, tag, object)
	}
	return s.tagCommit(ctx, tag)
}

func (s *session) assetsOf(ctx context.Context, release *remoteRelease) ([]asset, error) {
	if r := s.published[release.Tag]; r != nil && r.ID == release.ID && len(r.Assets) > 0 && len(r.Assets) < maxListedAssets {
		return r.Assets, nil
	}
	return s.assets(ctx, release.ID)
}
