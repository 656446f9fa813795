package opensandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	opts   createOptions
	label  string // finds the sandbox if the answer to create is lost
	token  string // keeps the command, and anyone else, from using execd

	id        string
	createErr error // set if create failed in a way that may have left a sandbox
	execd     *sdk.ExecdClient
}

func newSession(server *server, opts createOptions) *session {
	s := &session{server: server, opts: opts, label: strings.ToLower(rand.Text()), token: rand.Text()}
	server.secrets = append(server.secrets, s.token)
	return s
}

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
	if !s.opts.network {
		if err := s.checkPolicy(ctx); err != nil {
			return notEnforced(err)
		}
	}
	return nil
}

func (s *session) create(ctx context.Context) (*sdk.SandboxInfo, error) {
	seconds := int((s.opts.lifetime + time.Second - 1) / time.Second)
	request := sdk.CreateSandboxRequest{
		Image:      &sdk.ImageSpec{URI: s.opts.image},
		Entrypoint: sdk.DefaultEntrypoint,
		Timeout:    &seconds,
		Metadata:   map[string]string{labelKey: s.label},
		// By default execd keeps each stream open for a second after its last event.
		Env: map[string]string{"EXECD_ACCESS_TOKEN": s.token, "EXECD_API_GRACE_SHUTDOWN": "50ms"},
		ResourceLimits: sdk.ResourceLimits{
			"cpu":    fmt.Sprintf("%dm", s.opts.millicores),
			"memory": fmt.Sprintf("%dMi", s.opts.memory/mib),
		},
	}
	if !s.opts.network {
		request.NetworkPolicy = &sdk.NetworkPolicy{DefaultAction: "deny"}
	}
	createCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(createGrace, cancel) })()

	info, err := s.server.apiWithin(createTimeout).CreateSandbox(createCtx, request)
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
	return poll(ctx, s.opts.lifetime, func() (bool, error) {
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
	address, options, err := s.server.endpoint(ctx, s.id, sdk.DefaultExecdPort)
	if err != nil {
		return err
	}
	s.execd = sdk.NewExecdClient(address, s.token, options...)
	if err := poll(ctx, requestTimeout, func() (bool, error) {
		err := s.execd.Ping(ctx)
		return err == nil || statusOf(err)/100 == 4 && statusOf(err) != http.StatusNotFound, err
	}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := sdk.NewExecdClient(address, "", options...).DownloadFile(ctx, resultPath, "")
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
	address, options, err := s.server.endpoint(ctx, s.id, sdk.DefaultEgressPort)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Under Docker the way to the sidecar leads through execd.
	options = append(options, sdk.WithHeaders(map[string]string{"X-EXECD-ACCESS-TOKEN": s.token}))
	status, err := sdk.NewEgressClient(address, "", options...).GetPolicy(ctx)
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
