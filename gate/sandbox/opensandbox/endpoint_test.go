package opensandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	osb "github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func TestEachServerVersion(t *testing.T) {
	t.Parallel()
	for name, version := range osb.Versions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, backend := serve(t, osb.Options{Version: version})
			result, err := backend.Run(t.Context(), shell(t, "echo ran; exit 3"))
			if err != nil || result.ExitCode != 3 || string(result.Stdout) != "ran\n" || !result.Cleanup.Confirmed || server.Live() != 0 {
				t.Fatalf("error %v, %+v, %d live", err, result, server.Live())
			}
			var probes, elsewhere int
			for _, r := range server.Requests() {
				if r.Status == http.StatusUnauthorized && r.Header.Values(tokenHeader) == nil {
					probes++
				}
				if "http://"+r.Host != server.URL() {
					elsewhere++
					if strings.Contains(fmt.Sprint(r.Header), server.Key()) {
						t.Errorf("%s %s took the key to the gateway", r.Method, r.Path)
					}
				}
			}
			if probes != 1 || (elsewhere > 0) != (version == osb.SigningKeyB9fcace) {
				t.Errorf("%d requests with no token were refused, and %d went to another host", probes, elsewhere)
			}
		})
		for fault, opts := range map[string]osb.Options{
			"lack its access token": {Version: version, IgnoreToken: true},
			"could connect":         {Version: version, Egress: osb.EgressUnenforced},
		} {
			t.Run(name+" "+fault, func(t *testing.T) {
				t.Parallel()
				server, backend := serve(t, opts)
				_, err := backend.Run(t.Context(), shell(t, "true"))
				if !strings.Contains(fmt.Sprint(err), fault) || server.Live() != 0 || opts.IgnoreToken && server.Count(osb.Upload) > 0 {
					t.Errorf("error %v, %d live, %d uploads", err, server.Live(), server.Count(osb.Upload))
				}
			})
		}
	}
}

func TestLostSecondCreateIsCleanedUp(t *testing.T) {
	server, backend := serve(t, osb.Options{Version: osb.SigningKeyB9fcace, Faults: []osb.Fault{{Kind: osb.Create, Nth: 2, How: osb.Lose}}})
	result, err := backend.Run(t.Context(), shell(t, "true"))
	if err == nil || !result.Cleanup.Confirmed || server.Count(osb.Delete) != 1 || server.Live() != 0 {
		t.Errorf("error %v, cleanup %+v, %d live", err, result.Cleanup, server.Live())
	}
}

func TestFaultsOfAServerThatMakesTheToken(t *testing.T) {
	other, _ := bystander(t)
	echoing, _ := mock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad token "+r.Header.Get(tokenHeader), http.StatusForbidden)
	})
	const headers = `{"x-execd-access-token": "made-by-the-server"}`
	for _, c := range []struct{ address, headers, want string }{
		{other.URL, "{}", "gave no access token"},
		{"ftp://" + other.Listener.Addr().String(), headers, "not an http address"},
		{echoing.URL, headers, "bad token ***"},
		{echoing.URL, headers, "must reach its ingress gateway"},
	} {
		_, backend := mock(t, func(w http.ResponseWriter, r *http.Request) {
			switch body, _ := io.ReadAll(r.Body); {
			case strings.Contains(string(body), tokenVariable):
				http.Error(w, "leave out "+tokenVariable, http.StatusBadRequest)
			case strings.Contains(r.URL.Path, "/endpoints/"):
				fmt.Fprintf(w, `{"endpoint": %q, "headers": %s}`, c.address, c.headers)
			default:
				fmt.Fprint(w, running)
			}
		})
		if _, err := backend.Run(t.Context(), shell(t, "true")); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("error %v, want %q", err, c.want)
		}
	}
}

func TestGatewayCannotDropTLS(t *testing.T) {
	other, _ := bystander(t)
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"endpoint": %q}`, other.URL)
	}))
	defer api.Close()
	address, err := url.Parse(api.URL)
	must(t, err)
	s := connect(address, testKey)
	defer s.close()
	s.transport.TLSClientConfig = api.Client().Transport.(*http.Transport).TLSClientConfig
	if _, err := s.endpoint(t.Context(), "a", sdk.DefaultExecdPort, false); !strings.Contains(fmt.Sprint(err), "not an https address") {
		t.Errorf("error %v", err)
	}
}
