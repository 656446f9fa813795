package httpx

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	// stallTimeout is how long a request may go without transferring a byte. Nothing
	// bounds a whole request, since an asset can take an hour.
	stallTimeout = 2 * time.Minute
	maxErrorSize = 1 << 20
)

var errRedirect = errors.New("a redirect was not followed")

// A Transport ends stalled requests, and limits the size of error responses.
type Transport struct {
	// Authorize, if set, adds credentials. It sees each hop of a redirect
	// separately, so they cannot follow one to another host.
	Authorize func(*http.Request)
	// Stall replaces stallTimeout.
	Stall time.Duration
}

// Client returns a client that uses t, and follows only safe redirects.
func (t *Transport) Client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: checkRedirect}
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	stall := cmp.Or(t.Stall, stallTimeout)
	timer := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing moved for %v", stall)) })
	progressed := func() { timer.Reset(stall) }
	end := func() {
		timer.Stop()
		cancel(nil)
	}

	req = req.Clone(ctx)
	if t.Authorize != nil {
		t.Authorize(req)
	}
	req.Header.Del("Referer") // it could hand one host's signed address to the next
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &watchedBody{Reader: req.Body, progressed: progressed, close: req.Body.Close}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		end()
		return nil, err
	}
	body := resp.Body
	watched := &watchedBody{Reader: body, progressed: progressed, close: func() error {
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
	progressed func()
	close      func() error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.progressed()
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

// NoResponse describes the error of a request that got no response. The result
// is transient unless the failure is sure to recur.
func NoResponse(req *http.Request, err error) error {
	// The address of a redirect may be signed, so only its host is shown.
	host := req.URL.Host
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if at, err := url.Parse(failed.URL); err == nil {
			host = at.Host
		}
		err = failed.Err
	}
	err = fmt.Errorf("no answer from %s: %w", host, err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	if certificate || errors.Is(err, errRedirect) || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return Transient(err)
}

// Body returns a response's body with its errors marked as transient, so that
// a dropped connection is retried and a full disk is not.
func Body(resp *http.Response) io.Reader { return fsx.WrapErrors(resp.Body, Transient) }
