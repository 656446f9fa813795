package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

const (
	maxTries  = 5
	firstWait = 500 * time.Millisecond
	maxWait   = 5 * time.Minute
)

// A brokenError is a request with no whole answer. It may have taken effect.
type brokenError struct{ error }

func (e *brokenError) Unwrap() error { return e.error }

// A statusError is an answer that is not a success.
type statusError struct {
	code    int
	message string
	// limited says that a rate limit was hit; wait is how long the server
	// asked for, or zero.
	limited bool
	wait    time.Duration
}

func (e *statusError) Error() string { return e.message }

// hasStatus reports whether err is an answer with this code, other than a rate limit.
func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == code && !status.limited
}

func (c *client) newStatusError(resp *http.Response, err error) *statusError {
	e := &statusError{code: resp.StatusCode, wait: askedWait(resp.Header)}
	said := serverWords(err)
	if c.Token != "" {
		said = strings.ReplaceAll(said, c.Token, "[masked token]") // a proxy may quote the request
	}
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	e.limited = e.code == http.StatusTooManyRequests ||
		e.code == http.StatusForbidden && (secondary || e.wait > 0 || strings.Contains(strings.ToLower(said), "rate limit"))
	e.message = fmt.Sprintf("%s answered %d: %.300s", resp.Request.URL.Host, e.code, cmp.Or(said, http.StatusText(e.code)))
	if c.Token != "" && !c.transport.trusts(resp.Request) && e.code < http.StatusInternalServerError {
		e.message += " (it is not one of the API's own hosts, so it was not sent the token)"
	}
	return e
}

func serverWords(err error) string {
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
	words := e.Message
	for _, detail := range e.Errors {
		words += "; " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
	}
	return words
}

// askedWait reads times against the server's own clock, which ours may not match.
func askedWait(header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	after := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if at, err := http.ParseTime(after); err == nil {
		return max(at.Sub(now), time.Second)
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(reset+1, 0).Sub(now), time.Second)
	}
	return 0
}

// waitAfter returns how long to wait after a failed try, the first being 1, or
// zero if another would not help.
func waitAfter(err error, try int) time.Duration {
	backoff := firstWait << (try - 1)
	if _, broken := errors.AsType[*brokenError](err); broken {
		return backoff
	}
	switch status, ok := errors.AsType[*statusError](err); {
	case ok && status.limited:
		return cmp.Or(status.wait, time.Minute<<(try-1))
	case ok && (status.code >= http.StatusInternalServerError || status.code == http.StatusRequestTimeout):
		return max(status.wait, backoff)
	}
	return 0
}

// retry runs do until it succeeds or fails for good. Errors start with what.
// When it gives up it does not wrap the cause, so that an enclosing retry does
// not start over.
func (c *client) retry(ctx context.Context, what string, do func() error) error {
	for try := 1; ; try++ {
		err := do()
		if err == nil {
			return nil
		}
		wait := waitAfter(err, try)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case wait == 0:
			return fmt.Errorf("%s: %w", what, err)
		case wait > maxWait:
			return fmt.Errorf("%s: %s; the rate limit asks for a wait of %v, which is longer than the limit of %v; run again later", what, err.Error(), wait.Round(time.Second), maxWait)
		case try == maxTries:
			return fmt.Errorf("%s: %s (tried %d times)", what, err.Error(), try)
		}
		c.notify("%s: %v; trying again in %v", what, err, wait)
		if err := c.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (c *client) sleep(ctx context.Context, d time.Duration) error {
	if c.Sleep != nil {
		return c.Sleep(ctx, d)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
