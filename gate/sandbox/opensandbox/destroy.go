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
func (s *session) destroy(ctx context.Context, deleteTimeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, deleteTimeout+2*requestTimeout)
	defer cancel()
	switch {
	case s.id != "":
		return s.remove(ctx, s.id, deleteTimeout)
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
			outcomes = append(outcomes, s.remove(ctx, info.ID, deleteTimeout))
		}
	}
	// A 500 is the server's final answer. After a gateway's error or none, it may still be at work.
	if len(outcomes) == 0 && (statusOf(s.createErr) != http.StatusInternalServerError || found.Pagination.HasNextPage) {
		return fmt.Errorf("a sandbox labelled %s=%s may yet appear; it would expire after %v", labelKey, s.label, s.opts.lifetime)
	}
	return errors.Join(outcomes...)
}

func (s *session) remove(ctx context.Context, id string, deleteTimeout time.Duration) error {
	tries := 0
	if err := poll(ctx, deleteTimeout, func() (bool, error) {
		err := s.server.api().DeleteSandbox(ctx, id)
		if tries++; err == nil || notFound(err) {
			return true, nil
		}
		return tries == 3, err
	}); err != nil {
		return fmt.Errorf("deleting sandbox %s: %w", id, err)
	}
	// A new client shares no connection with the one that was told "deleted".
	fresh := connect(s.server.url, s.server.key)
	defer fresh.close()
	return poll(ctx, deleteTimeout, func() (bool, error) {
		info, err := fresh.api().GetSandbox(ctx, id)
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
	apiErr, ok := errors.AsType[*sdk.APIError](err)
	return ok && apiErr.StatusCode == http.StatusNotFound && strings.HasSuffix(apiErr.Response.Code, "NOT_FOUND")
}
