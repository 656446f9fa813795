// Package httpx retries HTTP requests, ends stalled ones and limits redirects.
package httpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxTries is how often a Retrier makes a request.
const MaxTries = 5

const (
	firstWait = 500 * time.Millisecond
	maxWait   = 5 * time.Minute
)

// A transientError is a request with no complete response. It may have taken effect.
type transientError struct{ error }

func (e *transientError) Unwrap() error { return e.error }

// Transient marks err as worth another try.
func Transient(err error) error { return &transientError{err} }

// A StatusError is a response that is not a success.
type StatusError struct {
	Code        int
	Message     string
	RateLimited bool
	// Wait is how long the server asked us to wait, or zero.
	Wait time.Duration
}

func (e *StatusError) Error() string { return e.Message }

// HasStatus reports whether err is a response with one of the codes, other than a rate limit.
func HasStatus(err error, codes ...int) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(codes, status.Code) && !status.RateLimited
}

// NewStatusError describes a response that is not a success. message is the
// server's own explanation, if any.
func NewStatusError(resp *http.Response, message string) *StatusError {
	code, wait := resp.StatusCode, requestedWait(resp.Header)
	return &StatusError{
		Code: code, Wait: wait,
		Message: fmt.Sprintf("%s answered %d: %.300s", resp.Request.URL.Host, code, cmp.Or(message, http.StatusText(code))),
		RateLimited: code == http.StatusTooManyRequests ||
			code == http.StatusForbidden && (wait > 0 || strings.Contains(strings.ToLower(message), "rate limit")),
	}
}

// requestedWait prefers the server's own clock, which ours may not match.
func requestedWait(header http.Header) time.Duration {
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
	if _, transient := errors.AsType[*transientError](err); transient {
		return backoff
	}
	switch status, ok := errors.AsType[*StatusError](err); {
	case ok && status.RateLimited:
		return cmp.Or(status.Wait, time.Minute<<(try-1))
	case ok && (status.Code >= http.StatusInternalServerError || status.Code == http.StatusRequestTimeout):
		return max(status.Wait, backoff)
	}
	return 0
}

// A Retrier repeats requests. Its fields may be nil.
type Retrier struct {
	// Sleep replaces the wait between tries.
	Sleep func(context.Context, time.Duration) error
	// Notify is told why a request is tried again.
	Notify func(string)
}

// Do runs do until it succeeds or fails permanently. Errors start with what.
// When it gives up it does not wrap the cause, so that an enclosing retry does
// not start over.
func (r Retrier) Do(ctx context.Context, what string, do func() error) error {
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
		case try == MaxTries:
			return fmt.Errorf("%s: %s (tried %d times)", what, err.Error(), try)
		}
		if r.Notify != nil {
			r.Notify(fmt.Sprintf("%s: %v; trying again in %v", what, err, wait))
		}
		if err := r.Wait(ctx, wait); err != nil {
			return err
		}
	}
}

// Wait waits as between two tries.
func (r Retrier) Wait(ctx context.Context, d time.Duration) error {
	if r.Sleep != nil {
		return r.Sleep(ctx, d)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
