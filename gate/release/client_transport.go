package release

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// stallTimeout is how long a request may go without moving a byte. Nothing
	// bounds a whole request, since an asset can take an hour.
	stallTimeout = 2 * time.Minute
	maxErrorSize = 1 << 20
)

var errRedirect = errors.New("a redirect was not followed")

// A transport adds the token, and ends stalled requests. It sees each hop of a
// redirect by itself, so the token cannot follow one.
type transport struct {
	next  http.RoundTripper
	token string
	api   *url.URL
	stall time.Duration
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
func (t *transport) trusts(req *http.Request) bool {
	if origin(req.URL) == origin(t.api) {
		return true
	}
	if isLoopback(t.api.Hostname()) {
		return req.Method == http.MethodPost && req.Response == nil && req.URL.Scheme == t.api.Scheme && req.URL.Hostname() == t.api.Hostname()
	}
	host := strings.ToLower(t.api.Host)
	if t.api.Path == "/" {
		host = strings.TrimPrefix(host, "api.")
	}
	return origin(req.URL) == origin(&url.URL{Scheme: "https", Host: "uploads." + host})
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(t.stall, func() { cancel(fmt.Errorf("nothing moved for %v", t.stall)) })
	alive := func() { timer.Reset(t.stall) }
	end := func() {
		timer.Stop()
		cancel(nil)
	}

	req = req.Clone(ctx)
	if t.token != "" && t.trusts(req) {
		req.Header.Set("Authorization", "Bearer "+t.token)
	}
	req.Header.Del("Referer") // it could hand one host's signed address to the next
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &watchedBody{Reader: req.Body, alive: alive, close: req.Body.Close}
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		end()
		return nil, err
	}
	body := resp.Body
	watched := &watchedBody{Reader: body, alive: alive, close: func() error {
		defer end()
		return body.Close()
	}}
	if resp.StatusCode >= http.StatusMultipleChoices {
		watched.Reader = io.LimitReader(body, maxErrorSize)
	}
	resp.Body = watched
	return resp, nil
}

type watchedBody struct {
	io.Reader
	alive func()
	close func() error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.alive()
	return b.Reader.Read(p)
}

func (b *watchedBody) Close() error { return b.close() }

func checkRedirect(req *http.Request, via []*http.Request) error {
	switch first := via[0]; {
	case len(via) >= 10:
		return fmt.Errorf("%w: there were too many", errRedirect)
	case req.Method != first.Method:
		return fmt.Errorf("%w: it would turn a %s into a %s", errRedirect, first.Method, req.Method)
	case first.URL.Scheme == "https" && req.URL.Scheme != "https":
		return fmt.Errorf("%w: it leads from https to %s", errRedirect, req.URL.Scheme)
	}
	return nil
}

// isLasting reports whether a failure to get an answer is sure to recur.
func isLasting(err error) bool {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	return certificate || errors.Is(err, errRedirect) || errors.Is(err, http.ErrSchemeMismatch)
}
