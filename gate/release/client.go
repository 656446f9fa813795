// Package release publishes an accepted candidate as a GitHub Release, and
// audits one that is published.
//
// A release contains the distributions, SHA256SUMS, gate.json, and the rest of the
// evidence as skillgate-evidence.tar.gz.
package release

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/httpx"
)

// GitHub says how to reach a repository. Repository is required.
type GitHub struct {
	// APIURL is the API's address; empty means https://api.github.com.
	APIURL string
	// Token, if set, is sent to the API and its upload host, and nowhere else.
	Token string
	// Repository is OWNER/NAME.
	Repository string

	// Sleep waits between the tries of a request. If nil, it really waits.
	Sleep func(context.Context, time.Duration) error
	// Notify, if set, is told why a request is tried again, and other things
	// that a person may want to know. The text can quote a server.
	Notify func(string)
}

const (
	maxResponseSize = 64 << 20
	maxPages        = 1000
)

type client struct {
	GitHub
	base      *url.URL
	transport httpx.Transport
	// refused, if not nil, keeps the error with which a request gave up on the rate
	// limit. The API is then not asked again.
	refused *atomic.Pointer[error]
}

// connect checks the options. It sends nothing.
func (g GitHub) connect() (*client, error) {
	owner, name, _ := strings.Cut(g.Repository, "/")
	if !isRepositoryPart(owner) || !isRepositoryPart(name) {
		return nil, fault.Usagef("the repository %.200q is not OWNER/NAME", g.Repository)
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(g.APIURL, "https://api.github.com"), "/") + "/")
	switch {
	case err != nil, base.Scheme != "https" && base.Scheme != "http", base.Hostname() == "", base.User != nil, base.RawQuery != "", base.Fragment != "":
		return nil, fault.Usagef("the API's address must look like https://api.github.com or https://HOST/api/v3, with no user or query")
	case g.Token != "" && base.Scheme == "http" && !isLoopback(base.Hostname()):
		return nil, fault.Usagef("the API's address %s is plain http, which would expose the token; use https", base)
	case strings.ContainsFunc(g.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, fault.Usagef("the token contains a space, a line end or another character that no token has")
	}
	c := &client{GitHub: g, base: base}
	c.transport.Authorize = func(req *http.Request) {
		if c.Token != "" && c.trusts(req) {
			req.Header.Set("Authorization", "Bearer "+c.Token)
		}
	}
	return c, nil
}

func isRepositoryPart(part string) bool {
	return strings.Trim(part, ".") != "" && ascii.MadeOf(part, ascii.Alphanumeric+"-_.")
}

func (g GitHub) retrier() httpx.Retrier { return httpx.Retrier{Sleep: g.Sleep, Notify: g.Notify} }

func (c *client) retry(ctx context.Context, what string, do func() error) error {
	if c.refused == nil {
		return c.retrier().Do(ctx, what, do)
	}
	if earlier := c.refused.Load(); earlier != nil {
		return fmt.Errorf("GitHub was not asked again after this: %w", *earlier)
	}
	var last error
	err := c.retrier().Do(ctx, what, func() error {
		last = do()
		return last
	})
	if status, ok := errors.AsType[*httpx.StatusError](last); ok && status.RateLimited {
		if c.Token == "" {
			err = fmt.Errorf("%w; the limit is higher with --authenticated", err)
		}
		c.refused.Store(&err)
	}
	return err
}

func (c *client) notify(format string, args ...any) {
	if c.Notify != nil {
		c.Notify(fmt.Sprintf(format, args...))
	}
}

// hintOn adds a hint to err if it is a response with one of the codes.
func hintOn(err error, hint string, codes ...int) error {
	if httpx.HasStatus(err, codes...) {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}

// api returns a new library client. A reused one remembers a rate limit and
// then refuses requests by its own clock, but waiting is retry's job.
func (c *client) api() *github.Client {
	api := github.NewClient(c.transport.Client())
	api.BaseURL, api.UploadURL, api.UserAgent = c.base, c.base, "skillgate"
	return api
}

// send sends a request once. If there is no error, the caller closes the body.
func (c *client) send(ctx context.Context, req *http.Request) (*github.Response, error) {
	resp, err := c.api().BareDo(ctx, req)
	switch {
	case err == nil:
		return resp, nil
	case resp == nil:
		return nil, httpx.NoResponse(req, err)
	}
	status := httpx.NewStatusError(resp.Response, c.maskToken(serverMessage(err)))
	if _, secondary := errors.AsType[*github.AbuseRateLimitError](err); secondary {
		status.RateLimited = true
	}
	if c.Token != "" && !c.trusts(resp.Request) && status.Code < http.StatusInternalServerError {
		status.Message += " (it is not one of the API's own hosts, so it was not sent the token)"
	}
	return nil, status
}

func serverMessage(err error) string {
	if e, ok := errors.AsType[*github.RateLimitError](err); ok {
		return e.Message
	}
	if e, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return e.Message
	}
	e, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return ""
	}
	message := e.Message
	for _, detail := range e.Errors {
		message += "; " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
	}
	return message
}

// exchange sends a request once, and decodes the response into out, unless nil.
func (c *client) exchange(ctx context.Context, req *http.Request, out any) (nextPage int, err error) {
	resp, err := c.send(ctx, req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if out != nil {
		if err := decode(io.LimitReader(resp.Body, maxResponseSize), out); err != nil {
			return 0, httpx.Transient(fmt.Errorf("the answer from %s cannot be read: %w", req.URL.Host, err))
		}
	}
	return resp.NextPage, nil
}

// decode refuses null, alone or in a list, which package json would take for
// an empty list or an empty item.
func decode(body io.Reader, out any) error {
	var answer json.RawMessage
	if err := json.NewDecoder(body).Decode(&answer); err != nil {
		return err
	}
	isNull := func(value json.RawMessage) bool { return string(value) == "null" }
	if isNull(answer) {
		return errors.New("it is null")
	}
	var items []json.RawMessage
	if answer[0] == '[' && json.Unmarshal(answer, &items) == nil && slices.ContainsFunc(items, isNull) {
		return errors.New("an item of its list is null")
	}
	return json.Unmarshal(answer, out)
}

// request sends one request for a path below the repository, such as "/releases".
func (c *client) request(ctx context.Context, method, path string, body, out any) (nextPage int, err error) {
	req, err := c.api().NewRequest(method, "repos/"+c.Repository+path, body)
	if err != nil {
		return 0, err
	}
	return c.exchange(ctx, req, out)
}

// once makes a request with no retries, for one that is not safe to repeat.
func (c *client) once(ctx context.Context, method, path string, body, out any) error {
	_, err := c.request(ctx, method, path, body, out)
	return err
}

// get reads a path below the repository into out. Errors start with what.
func (c *client) get(ctx context.Context, what, path string, out any) error {
	return c.retry(ctx, what, func() error { return c.once(ctx, http.MethodGet, path, nil, out) })
}

// errListCapped marks GitHub's refusal to list more than the first items.
var errListCapped = errors.New("the rest of the list is not available")

// listAll reads every page of a list, and returns the items that keep wants.
// A nil keep wants them all. With errListCapped it returns those that it got.
func listAll[T any](ctx context.Context, c *client, what, path string, keep func(T) bool) ([]T, error) {
	var all []T
	for page, read := 1, 0; page != 0; read++ {
		if read == maxPages {
			return nil, fmt.Errorf("%s: the list is longer than the limit of %d pages", what, maxPages)
		}
		var items []T
		var next int
		err := c.retry(ctx, what, func() (err error) {
			items = nil
			next, err = c.request(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=100&page=%d", path, page), nil, &items)
			return err
		})
		if page > 1 && httpx.HasStatus(err, http.StatusUnprocessableEntity) {
			return all, fmt.Errorf("%w; %w", err, errListCapped)
		}
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if keep == nil || keep(item) {
				all = append(all, item)
			}
		}
		page = next
	}
	return all, nil
}

// maskToken is for a server's text: a proxy may quote the request.
func (c *client) maskToken(text string) string {
	if c.Token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.Token, "[masked token]")
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// trusts reports whether a request goes to the API or to its upload host. That
// is uploads.D for api.D, and uploads.HOST for an Enterprise Server with
// subdomain isolation. Loopback has ports in place of subdomains, so there it is
// wherever an upload first goes on the API's address.
func (c *client) trusts(req *http.Request) bool {
	if origin(req.URL) == origin(c.base) {
		return true
	}
	if isLoopback(c.base.Hostname()) {
		return req.Method == http.MethodPost && req.Response == nil && req.URL.Scheme == c.base.Scheme && req.URL.Hostname() == c.base.Hostname()
	}
	host := strings.ToLower(c.base.Host)
	if c.base.Path == "/" {
		host = strings.TrimPrefix(host, "api.")
	}
	return origin(req.URL) == origin(&url.URL{Scheme: "https", Host: "uploads." + host})
}
