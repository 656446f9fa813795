package opensandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"
)

// destroy returns nil only if no sandbox was made, or it was seen to be gone.
func (s *session) destroy(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience+2*requestTime)
	defer cancel()
	switch {
	case s.id != "":
		return s.remove(ctx, s.id, patience)
	case s.createErr == nil:
		return nil
	}
	found, err := s.server.api().ListSandboxes(ctx, sdk.ListOptions{Metadata: map[string]string{labelKey: s.label}})
	if err != nil {
		return fmt.Errorf("a sandbox labelled %s=%s may exist, and looking for it failed: %w", labelKey, s.label, err)
	}
	var outcomes []error
	for _, info := range found.Items {
		if info.Metadata[labelKey] == s.label { // a server that ignores the filter lists other people's
			outcomes = append(outcomes, s.remove(ctx, info.ID, patience))
		}
	}
	// A 500 is the server's last word. After a gateway's error or none, it may still be at work.
	if len(outcomes) == 0 && (statusOf(s.createErr) != http.StatusInternalServerError || found.Pagination.HasNextPage) {
		return fmt.Errorf("a sandbox labelled %s=%s may yet appear; it would expire after %v", labelKey, s.label, s.order.lifetime)
	}
	return errors.Join(outcomes...)
}

func (s *session) remove(ctx context.Context, id string, patience time.Duration) error {
	tries := 0
	if err := poll(ctx, patience, func() (bool, error) {
		err := s.server.api().DeleteSandbox(ctx, id)
		if tries++; err == nil || notFound(err) {
			return true, nil
		}
		return tries == 3, err
	}); err != nil {
		return fmt.Errorf("deleting sandbox %s: %w", id, err)
	}
	// A new client shares no connection with the one that was told "deleted".
	witness := connect(s.server.url, s.server.key)
	defer witness.close()
	return poll(ctx, patience, func() (bool, error) {
		info, err := witness.api().GetSandbox(ctx, id)
		switch {
		case notFound(err):
			return true, nil
		case err != nil:
			return false, fmt.Errorf("confirming that sandbox %s is gone: %w", id, err)
		}
		return false, fmt.Errorf("sandbox %s is still there after its delete, in state %s", id, info.Status.State)
	})
}

// notFound tells the API's own 404 from that of a gateway that lost its route.
func notFound(err error) bool {
	refusal, ok := errors.AsType[*sdk.APIError](err)
	return ok && refusal.StatusCode == http.StatusNotFound && strings.HasSuffix(refusal.Response.Code, "NOT_FOUND")
}
