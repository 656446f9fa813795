package opensandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/skillgate/skillgate/gate/sandbox"
)

const (
	labelKey = "skillgate-run"
	// createTimeout allows for pulling the image.
	createTimeout = 5 * time.Minute
	// createGrace is how long a cancelled run still waits to learn its sandbox's id.
	createGrace = 3 * time.Second
)

// A session is one sandbox, from before it is made until it is gone.
type session struct {
	server *server
	spec   sandbox.Spec
	opts   Options // with the image that this run uses
	label  string  // finds the sandbox if the answer to create is lost
	token  string  // keeps the command, and anyone else, from using execd
	// serverToken says that the server makes execd's token, as it does with
	// execd.auth_signing_key_file. Such a server does not proxy execd.
	serverToken bool

	id        string
	createErr error // set if create failed in a way that may have left a sandbox
	execd     *sdk.ExecdClient
}

func newSession(server *server, opts Options, spec sandbox.Spec) *session {
	opts.Image = cmp.Or(spec.Image, opts.Image)
	s := &session{server: server, spec: spec, opts: opts, label: strings.ToLower(rand.Text()), token: rand.Text()}
	server.secrets = append(server.secrets, s.token)
	return s
}

// memory is the sandbox's limit: bytes, in whole MiB.
func (s *session) memory() int64 { return (s.spec.Limits.Memory+mib-1)/mib*mib + serviceMemory }

func (s *session) lifetime() time.Duration { return max(minLifetime, s.spec.Limits.Time+transferTime) }

// start makes the sandbox, and checks that it is ready to receive the inputs.
func (s *session) start(ctx context.Context) error {
	info, err := s.create(ctx)
	if err != nil {
		return fmt.Errorf("creating the sandbox: %w", err)
	}
	if err := s.awaitRunning(ctx, info.Status); err != nil {
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	if err := s.connectExecd(ctx); err != nil {
		return fmt.Errorf("reaching the sandbox: %w", err)
	}
	if !s.spec.Network {
		if err := s.checkPolicy(ctx); err != nil {
			return notEnforced(err)
		}
	}
	return nil
}

func (s *session) create(ctx context.Context) (*sdk.SandboxInfo, error) {
	seconds := int((s.lifetime() + time.Second - 1) / time.Second)
	request := sdk.CreateSandboxRequest{
		Image:      &sdk.ImageSpec{URI: s.opts.Image},
		Entrypoint: sdk.DefaultEntrypoint,
		Timeout:    &seconds,
		Metadata:   map[string]string{labelKey: s.label},
		// By default execd keeps each stream open for a second after its last event.
		Env: map[string]string{tokenVariable: s.token, "EXECD_API_GRACE_SHUTDOWN": "50ms"},
		// The server drops a limit that it cannot parse, such as 0.5Gi, and starts the sandbox without it.
		ResourceLimits: sdk.ResourceLimits{
			"cpu":    fmt.Sprintf("%dm", int(math.Round(s.opts.CPU*1000))),
			"memory": fmt.Sprintf("%dMi", s.memory()/mib),
		},
	}
	if !s.spec.Network {
		request.NetworkPolicy = &sdk.NetworkPolicy{DefaultAction: "deny"}
	}
	createCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(createGrace, cancel) })()

	info, err := s.server.apiWithin(createTimeout).CreateSandbox(createCtx, request)
	// Only this refusal shows that a server makes the token. It has made no sandbox.
	if statusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), tokenVariable) {
		s.serverToken, s.token = true, ""
		delete(request.Env, tokenVariable)
		info, err = s.server.apiWithin(createTimeout).CreateSandbox(createCtx, request)
	}
	if err == nil && info.ID == "" {
		err = errors.New("the answer has no id")
	}
	switch status := statusOf(err); {
	case err == nil:
		s.id = info.ID
	case s.server.peer.Load() == nil:
		err = fmt.Errorf("%w: %w", sandbox.ErrUnsupported, err)
	case status/100 != 4:
		s.createErr = err
	case strings.Contains(strings.ToLower(err.Error()), "networkpolicy"):
		err = notEnforced(err)
	}
	return info, err
}

func (s *session) awaitRunning(ctx context.Context, status sdk.SandboxStatus) error {
	if status.State == sdk.StateRunning {
		return nil
	}
	return poll(ctx, s.lifetime(), func() (bool, error) {
		info, err := s.server.api().GetSandbox(ctx, s.id)
		if err != nil || info.Status.State == sdk.StateRunning {
			return true, err
		}
		now := info.Status
		ended := slices.Contains([]sdk.SandboxState{sdk.StateFailed, sdk.StateStopping, sdk.StateTerminated, sdk.StatePaused}, now.State)
		return ended, fmt.Errorf("it is %s: %s %s", now.State, now.Reason, now.Message)
	})
}

// connectExecd waits for execd, and checks that it refuses a request with no token. It listens
// inside the sandbox and runs anything as root for whoever it lets in.
func (s *session) connectExecd(ctx context.Context) error {
	execd, err := s.server.endpoint(ctx, s.id, sdk.DefaultExecdPort, !s.serverToken)
	if err != nil {
		return err
	}
	if s.token = cmp.Or(execd.token, s.token); s.token == "" {
		return errors.New("the server refused this run's EXECD_ACCESS_TOKEN, and gave no access token of its own; check its execd.auth_signing_key_file")
	}
	s.execd = sdk.NewExecdClient(execd.address, s.token, execd.options...)
	if err := poll(ctx, requestTimeout, func() (bool, error) {
		err := s.execd.Ping(ctx)
		return err == nil || statusOf(err)/100 == 4 && statusOf(err) != http.StatusNotFound, err
	}); err != nil {
		if s.serverToken {
			err = fmt.Errorf("%w; a server with execd.auth_signing_key_file does not proxy execd, so this machine must reach its ingress gateway or its pods", err)
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := sdk.NewExecdClient(execd.address, "", execd.options...).DownloadFile(ctx, resultPath, "")
	if err == nil {
		body.Close()
	}
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil
	case err == nil || status == http.StatusNotFound:
		return errors.New("execd serves requests that lack its access token, so a command could forge its own result; the server needs an execd that honours EXECD_ACCESS_TOKEN")
	}
	return err
}

// checkPolicy asks the egress sidecar what it enforces. In dns+nft mode it
// answers only once its packet filter is loaded; in dns mode it has none.
func (s *session) checkPolicy(ctx context.Context) error {
	sidecar, err := s.server.endpoint(ctx, s.id, sdk.DefaultEgressPort, true)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Under Docker the way to the sidecar leads through execd.
	sidecar.options = append(sidecar.options, sdk.WithHeaders(map[string]string{tokenHeader: s.token}))
	status, err := sdk.NewEgressClient(sidecar.address, "", sidecar.options...).GetPolicy(ctx)
	if err != nil {
		return fmt.Errorf("asking its egress sidecar: %w", err)
	}
	return deniesAll(status)
}

func deniesAll(status *sdk.PolicyStatusResponse) error {
	allows := func(rule sdk.NetworkRule) bool { return rule.Action != "deny" }
	switch policy := status.Policy; {
	case !slices.Contains(strings.Split(status.EnforcementMode, "+"), "nft"):
		return fmt.Errorf("its egress mode is %q, which filters no packets", status.EnforcementMode)
	case policy == nil || policy.DefaultAction != "deny" || slices.ContainsFunc(policy.Egress, allows):
		return errors.New("the policy in force is not deny-all")
	}
	return nil
}

func notEnforced(cause error) error {
	return fmt.Errorf(`the server does not show that it enforces the network policy: %w; it needs egress.image, egress.mode = "dns+nft" and a bridge network, unless the step is locked with network: true`, cause)
}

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
		return fmt.Errorf("a sandbox labelled %s=%s may yet appear; it would expire after %v", labelKey, s.label, s.lifetime())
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
