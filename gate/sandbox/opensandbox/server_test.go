package opensandbox

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/skillgate/skillgate/gate/sandbox"
	osb "github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

const testKey = "not-a-real-key"

// mock returns a back end for a server that is no more than this handler.
func mock(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *Backend) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	backend := New(Options{Environ: []string{"OPEN_SANDBOX_DOMAIN=" + server.URL, "OPEN_SANDBOX_API_KEY=" + testKey}, Image: osb.Image})
	backend.deleteTimeout = time.Millisecond
	return server, backend
}

// bystander is a server that must get no request.
func bystander(t *testing.T) (*httptest.Server, *Backend) {
	return mock(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) })
}

const running = `{"id": "a", "status": {"state": "Running"}}`

func TestBadSettingsSendNothing(t *testing.T) {
	server, _ := bystander(t)
	t.Setenv("OPEN_SANDBOX_DOMAIN", server.URL) // which must not be read
	address := server.Listener.Addr().String()
	for _, c := range []struct {
		want  string
		spoil func(*Options, *sandbox.Spec)
	}{
		{"OPEN_SANDBOX_DOMAIN is not set", func(o *Options, _ *sandbox.Spec) { o.Environ = nil }},
		{"no user", func(o *Options, _ *sandbox.Spec) { o.Environ[0] = "OPEN_SANDBOX_DOMAIN=u:" + testKey + "@" + address }},
		{"http or https", func(o *Options, _ *sandbox.Spec) { o.Environ[1] = "OPEN_SANDBOX_PROTOCOL=ftp" }},
		{"control character", func(o *Options, _ *sandbox.Spec) { o.Environ[1] += "\nx" }},
		{"needs an image", func(o *Options, _ *sandbox.Spec) { o.Image = "" }},
		{"not pinned", func(_ *Options, s *sandbox.Spec) { s.Image = "python:3.13" }},
		{"not pinned", func(o *Options, _ *sandbox.Spec) { o.Image += "0" }},
		{"CPU", func(o *Options, _ *sandbox.Spec) { o.CPU = math.NaN() }},
		{"CPU", func(o *Options, _ *sandbox.Spec) { o.CPU = 0.0001 }},
		{"1 PiB", func(_ *Options, s *sandbox.Spec) { s.Limits.Memory = math.MaxInt64 }},
		{"this machine's paths", func(_ *Options, s *sandbox.Spec) { s.Read = []string{s.Host.Work} }},
		{"this machine's Python", func(_ *Options, s *sandbox.Spec) { s.Python = "python" }},
	} {
		opts, spec := Options{Environ: []string{"OPEN_SANDBOX_DOMAIN=" + address, "OPEN_SANDBOX_API_KEY=" + testKey}, Image: osb.Image}, shell(t, "true")
		c.spoil(&opts, &spec)
		result, err := New(opts).Run(t.Context(), spec)
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, testKey) || !result.Cleanup.Confirmed {
			t.Errorf("error %v, cleanup %+v; want %q", err, result.Cleanup, c.want)
		}
	}
}

func TestUnreachableServer(t *testing.T) {
	server, backend := bystander(t)
	server.Close()
	result, err := backend.Run(t.Context(), shell(t, "true"))
	if !errors.Is(err, sandbox.ErrUnsupported) || !errors.Is(backend.Probe(t.Context()), sandbox.ErrUnsupported) || !result.Cleanup.Confirmed {
		t.Errorf("error %v, cleanup %+v", err, result.Cleanup)
	}
}

func TestEchoedKeyIsHidden(t *testing.T) {
	_, backend := mock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad key\n::error::"+r.Header.Get("Open-Sandbox-Api-Key"), http.StatusBadGateway)
	})
	result, err := backend.Run(t.Context(), shell(t, "true"))
	for _, text := range []string{fmt.Sprint(err), fmt.Sprint(backend.Probe(t.Context())), result.Cleanup.Problem} {
		if strings.Contains(text, testKey) || !strings.Contains(text, "bad key ::error::***") {
			t.Errorf("the message is %q", text)
		}
	}
}

func TestNoOtherHostIsAsked(t *testing.T) {
	other, _ := bystander(t)
	_, redirecting := mock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	_, pointing := mock(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/endpoints/") {
			fmt.Fprintf(w, `{"endpoint": %q}`, other.Listener.Addr())
		} else {
			fmt.Fprint(w, running)
		}
	})
	for want, backend := range map[string]*Backend{"redirect": redirecting, "is trusted": pointing} {
		if _, err := backend.Run(t.Context(), shell(t, "true")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// This server lets anyone use execd, and after the delete only a gateway's 404 is left.
func TestOpenExecdAndAGateways404(t *testing.T) {
	_, backend := mock(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "/endpoints/"):
			fmt.Fprintf(w, `{"endpoint": %q}`, r.Host)
		case r.Method == http.MethodGet && r.URL.Path != "/ping":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, running)
		}
	})
	result, err := backend.Run(t.Context(), shell(t, "true"))
	if !strings.Contains(fmt.Sprint(err), "EXECD_ACCESS_TOKEN") || result.Cleanup.Confirmed {
		t.Errorf("error %v, cleanup %+v", err, result.Cleanup)
	}
}

func TestOthersSandboxesAreLeftAlone(t *testing.T) {
	var lists atomic.Int32
	_, backend := mock(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodPost:
			w.WriteHeader(http.StatusGatewayTimeout)
		case http.MethodGet:
			lists.Add(1)
			fmt.Fprintf(w, `{"items": [{"id": "theirs", "metadata": {%q: "another"}}]}`, labelKey)
		default:
			t.Errorf("%s %s was sent", r.Method, r.URL)
		}
	})
	if result, err := backend.Run(t.Context(), shell(t, "true")); err == nil || result.Cleanup.Confirmed || lists.Load() != 1 {
		t.Errorf("error %v, cleanup %+v, %d lists", err, result.Cleanup, lists.Load())
	}
}

func TestOnlyDenyAllCounts(t *testing.T) {
	for _, policy := range []*sdk.NetworkPolicy{nil, {}, {DefaultAction: "allow"}, {DefaultAction: "deny", Egress: []sdk.NetworkRule{{Action: "allow"}}}} {
		if deniesAll(&sdk.PolicyStatusResponse{EnforcementMode: "dns+nft", Policy: policy}) == nil {
			t.Errorf("%+v passed for deny-all", policy)
		}
	}
}
