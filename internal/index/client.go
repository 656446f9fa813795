// Package index reads a Python package index: the JSON of PEP 691, or the HTML
// of PEP 503. Credentials in its address go to that origin only.
package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/httpx"
	"github.com/skillgate/skillgate/internal/pep440"
)

const maxPageSize = 64 << 20

// ErrWrongHash says that every try gave the same bytes, and not those that the index lists.
var ErrWrongHash = errors.New("the index does not serve the file that it lists")

// A Client reads one index.
type Client struct {
	// URL is the index's address, such as https://pypi.org/simple/.
	URL   *url.URL
	Retry httpx.Retrier
	// Stall, if set, is how long a try may get no byte.
	Stall time.Duration
}

// Files lists a project's files. A project that the index does not know has none.
func (c *Client) Files(ctx context.Context, project string) (files []File, err error) {
	address := c.URL.JoinPath(url.PathEscape(pep440.NormalName(project)) + "/")
	address.User = nil // authorize adds it
	what := fmt.Sprintf("reading the index's page for %.200s", project)
	err = c.get(ctx, what, address, http.Header{"Accept": {acceptPage}}, func(resp *http.Response) error {
		page, err := io.ReadAll(io.LimitReader(httpx.Body(resp), maxPageSize+1))
		if len(page) > maxPageSize {
			return fmt.Errorf("it is larger than the limit of %d MiB", maxPageSize>>20)
		} else if err != nil {
			return err
		}
		files, err = Parse(resp.Request.URL, resp.Header.Get("Content-Type"), page)
		if err == nil && !isIndexPage(page, files) {
			err = fmt.Errorf("%s sent %d bytes that are not an index's page; a proxy may have replaced it", resp.Request.URL.Host, len(page))
		}
		if err != nil {
			return httpx.Transient(err)
		}
		return nil
	})
	if httpx.HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return files, err
}

var (
	archiveName = regexp.MustCompile(`(?i)\.(whl|egg|zip|tgz|tar(\.\w+)?)$`)
	indexMarker = regexp.MustCompile(`(?i)api-version|pypi:repository-version|>\s*links for `)
)

// isIndexPage tells a project's page, even one with no files, from other HTML,
// which would read as a project that has lost its files.
func isIndexPage(page []byte, files []File) bool {
	return slices.ContainsFunc(files, func(f File) bool { return archiveName.MatchString(f.Name) }) || indexMarker.Match(page)
}

// Download saves a file that has a URL, as fsx.Save does. If its size is known,
// a download of another length is tried again.
func (c *Client) Download(ctx context.Context, file File, limit int64, path string) (sum string, err error) {
	return c.download(ctx, file, "", limit, path)
}

// DownloadChecked is Download for a file that must have the SHA-256 that the
// index lists, if it lists one. A download with another is tried again.
func (c *Client) DownloadChecked(ctx context.Context, file File, limit int64, path string) (sum string, err error) {
	if file.URL == nil {
		return "", fmt.Errorf("the index gives no http or https address for %.200q", file.Name)
	}
	return c.download(ctx, file, file.SHA256, limit, path)
}

func (c *Client) download(ctx context.Context, file File, want string, limit int64, path string) (sum string, err error) {
	if file.Size > limit {
		return "", fmt.Errorf("it is %w of %d bytes", fsx.ErrTooLarge, limit)
	}
	// Without "identity", a .tar.gz that is labelled gzip arrives inflated.
	header := http.Header{"Accept": {"*/*"}, "Accept-Encoding": {"identity"}}
	var wrong []string // the SHA-256 of each try that gave other bytes
	err = c.get(ctx, "downloading "+file.Name, file.URL, header, func(resp *http.Response) (err error) {
		if file.Size > 0 {
			sum, err = httpx.Save(ctx, resp, file.Size, path)
		} else {
			sum, err = fsx.Save(ctx, httpx.Body(resp), limit, path)
		}
		if err == nil && want != "" && sum != want {
			wrong = append(wrong, sum)
			return httpx.Transient(fmt.Errorf("%s sent bytes with the SHA-256 %s, but the index lists %.64q", resp.Request.URL.Host, sum, want))
		}
		return err
	})
	if len(wrong) == httpx.MaxTries && len(slices.Compact(wrong)) == 1 {
		err = fmt.Errorf("%w: %w", ErrWrongHash, err)
	}
	return sum, err
}

func (c *Client) authorize(req *http.Request) {
	if user := c.URL.User; user != nil && origin(req.URL) == origin(c.URL) {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
}

func origin(u *url.URL) [3]string {
	usual := map[string]string{"http": "80", "https": "443"}
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual[u.Scheme])}
}

func (c *Client) get(ctx context.Context, what string, address *url.URL, header http.Header, read func(*http.Response) error) error {
	header.Set("User-Agent", "skillgate")
	return c.Retry.Do(ctx, what, func() error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return err
		}
		req.Header = header
		resp, err := (&httpx.Transport{Authorize: c.authorize, Stall: c.Stall}).Client().Do(req)
		if err != nil {
			return httpx.NoResponse(req, err)
		}
		defer resp.Body.Close()
		if resp.StatusCode/100 == 2 && resp.StatusCode != http.StatusAccepted {
			return read(resp)
		}
		var body struct{ Message string }
		_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&body) // few servers explain in JSON
		return httpx.NewStatusError(resp, body.Message)
	})
}
