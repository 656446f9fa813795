package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/httpx"
)

// GitHub's limits on a release.
const (
	maxAssetSize = 2<<30 - 1
	maxAssets    = 1000
)

// A remoteRelease is a release as the API describes it. The library's own
// types lack Immutable and an asset's Digest.
type remoteRelease struct {
	ID         int64  `json:"id"`
	Tag        string `json:"tag_name"`
	Target     string `json:"target_commitish"`
	Title      string `json:"name"`
	Notes      string `json:"body"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
	Immutable  bool   `json:"immutable"`
	URL        string `json:"html_url"`
	UploadURL  string `json:"upload_url"`
}

type asset struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	Size  int64  `json:"size"`
	// Digest is "sha256:" and hex, or empty if the server has none.
	Digest      string `json:"digest"`
	DownloadURL string `json:"browser_download_url"`
}

// complete is false for what a failed upload leaves behind.
func (a asset) complete() bool { return a.State == "uploaded" }

// assetName returns the name that GitHub gives to an uploaded file. An epoch's
// "!", for one, becomes a dot.
func assetName(file string) string {
	parts := strings.FieldsFunc(file, func(r rune) bool { return !strings.ContainsRune(ascii.Alphanumeric+"-_+@", r) })
	return strings.Join(parts, ".")
}

// latestReleases returns the first page of releases. It fails if they cannot be
// seen, in which case a 404 for one of them means nothing.
func (c *client) latestReleases(ctx context.Context) (page []remoteRelease, err error) {
	err = c.get(ctx, "listing the releases of "+c.Repository, "/releases?per_page=30", &page)
	return page, explainNotFound(err)
}

func explainNotFound(err error) error {
	return hintOn(err, "the repository does not exist, or is private and needs a token that may read it", http.StatusNotFound)
}

// tagCommit returns the commit that a tag leads to, or "" if there is no such tag.
func (c *client) tagCommit(ctx context.Context, tag string) (string, error) {
	what := fmt.Sprintf("reading the tag %q", tag)
	var ref github.Reference
	err := c.get(ctx, what, "/git/ref/tags/"+strings.ReplaceAll(url.PathEscape(tag), "%2F", "/"), &ref)
	if httpx.HasStatus(err, http.StatusNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return c.peel(ctx, tag, ref.GetObject())
}

// peel follows a tag's object to its commit.
func (c *client) peel(ctx context.Context, tag string, object *github.GitObject) (_ string, err error) {
	what := fmt.Sprintf("reading the tag %q", tag)
	for depth := 0; err == nil && object.GetType() == "tag" && depth < 10; depth++ {
		var annotated github.Tag
		err = c.get(ctx, what, "/git/tags/"+url.PathEscape(object.GetSHA()), &annotated)
		object = annotated.GetObject()
	}
	switch {
	case err != nil:
		return "", err
	case object.GetType() != "commit" || object.GetSHA() == "":
		return "", fmt.Errorf("%s: it leads to a %.40q, not a commit", what, object.GetType())
	}
	return strings.ToLower(object.GetSHA()), nil
}

// publishedRelease returns the tag's public release, or nil if there is none.
func (c *client) publishedRelease(ctx context.Context, tag string) (*remoteRelease, error) {
	var r remoteRelease
	err := c.get(ctx, fmt.Sprintf("reading the release of %q", tag), "/releases/tags/"+url.PathEscape(tag), &r)
	if httpx.HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// releases lists the releases that keep wants. GitHub lists only so many, the
// newest; capped says that there are more.
func (c *client) releases(ctx context.Context, keep func(remoteRelease) bool) (found []remoteRelease, capped bool, err error) {
	found, err = listAll(ctx, c, "listing the releases of "+c.Repository, "/releases", keep)
	if errors.Is(err, errListCapped) {
		return found, true, nil
	}
	return found, false, err
}

// releaseByID reads a release again. After a 404, the list decides whether it is gone.
func (c *client) releaseByID(ctx context.Context, id int64) (*remoteRelease, error) {
	var r remoteRelease
	err := c.get(ctx, "reading the release", fmt.Sprintf("/releases/%d", id), &r)
	if !httpx.HasStatus(err, http.StatusNotFound) {
		return &r, err
	}
	found, _, err := c.releases(ctx, func(r remoteRelease) bool { return r.ID == id })
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, errors.New("the release has been deleted meanwhile; run again to create it again"))
	}
	return &found[0], nil
}

// assets lists a release's assets, incomplete ones too.
func (c *client) assets(ctx context.Context, releaseID int64) ([]asset, error) {
	return listAll[asset](ctx, c, "listing the release's assets", fmt.Sprintf("/releases/%d/assets", releaseID), nil)
}

// download saves an asset at path, or nowhere if that is empty, and returns its
// SHA-256. If the API lists it with over limit bytes, the error is fsx.ErrTooLarge. With
// no token it tries the public address first, which does not count against the rate limit.
func (c *client) download(ctx context.Context, a asset, limit int64, path string) (string, error) {
	if a.Size > limit {
		return "", fmt.Errorf("it is %w of %d bytes", fsx.ErrTooLarge, limit)
	}
	if c.Token == "" && a.DownloadURL != "" {
		if sum, err := c.downloadFrom(ctx, c.retrier().Do, a.DownloadURL, a, path); err == nil {
			return sum, nil
		}
	}
	return c.downloadFrom(ctx, c.retry, fmt.Sprintf("repos/%s/releases/assets/%d", c.Repository, a.ID), a, path)
}

// downloadFrom is download from one address.
func (c *client) downloadFrom(ctx context.Context, retry func(context.Context, string, func() error) error, address string, a asset, path string) (sum string, err error) {
	err = retry(ctx, fmt.Sprintf("downloading %.200s", a.Name), func() error {
		req, err := c.api().NewRequest(http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept", "application/octet-stream")
		req.Header.Set("Accept-Encoding", "identity") // or a .tar.gz that is labelled gzip arrives inflated
		resp, err := c.send(ctx, req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		sum, err = httpx.Save(ctx, resp.Response, a.Size, path)
		return err
	})
	return sum, err
}
