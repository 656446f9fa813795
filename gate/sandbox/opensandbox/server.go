package opensandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
)

const (
	requestTimeout = 30 * time.Second
	maxResponse    = 16 * mib // of anything but a file
	maxMessage     = 1500
)

// A server is one host that a run talks to. It is the transport of every SDK
// client, because the SDK would follow an endpoint or a redirect anywhere.
type server struct {
	url       *url.URL
	key       string
	secrets   []string
	transport *http.Transport
	peer      atomic.Pointer[net.TCPAddr] // nil until a connection was made
	gateway   *server                     // the way to execd if the proxy is not; it has no key
}

// newServer reads the SDK's variables. Its errors quote none of them, since a
// key may have been put in the wrong one.
func newServer(environ []string) (*server, error) {
	getenv := func(name string) string { return strings.TrimSpace(system.Getenv(environ, name)) }
	address := getenv("OPEN_SANDBOX_DOMAIN")
	if address == "" {
		return nil, fmt.Errorf("%w: OPEN_SANDBOX_DOMAIN is not set; set it to the OpenSandbox server's address", sandbox.ErrUnsupported)
	}
	if !strings.Contains(address, "://") {
		address = cmp.Or(getenv("OPEN_SANDBOX_PROTOCOL"), sdk.DefaultProtocol) + "://" + address
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("OPEN_SANDBOX_DOMAIN must be HOST[:PORT] or an http(s) URL with no user or query, and OPEN_SANDBOX_PROTOCOL http or https")
	}
	key := getenv("OPEN_SANDBOX_API_KEY")
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("OPEN_SANDBOX_API_KEY holds a control character")
	}
	return connect(u, key), nil
}

func connect(u *url.URL, key string) *server {
	s := &server{url: u, key: key, secrets: []string{key}, transport: sdk.DefaultTransport()}
	dial := s.transport.DialContext
	s.transport.Proxy = nil // a proxy would see the key, and is named by the process's environment
	s.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			peer, _ := conn.RemoteAddr().(*net.TCPAddr)
			s.peer.Store(peer)
		}
		return conn, err
	}
	return s
}

func (s *server) close() {
	s.transport.CloseIdleConnections()
	if s.gateway != nil {
		s.gateway.close()
	}
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// RoundTrip adds the key, and refuses other hosts and redirects.
func (s *server) RoundTrip(req *http.Request) (*http.Response, error) {
	if origin(req.URL) != origin(s.url) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("%s is not the configured server", origin(req.URL))
	}
	req = req.Clone(req.Context())
	req.Header.Del("Open-Sandbox-Client-Ip") // the SDK adds this machine's address
	if s.key != "" {
		req.Header.Set("Open-Sandbox-Api-Key", s.key)
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 3 {
		resp.Body.Close()
		return nil, fmt.Errorf("the server answered with a redirect (%d), which is not followed", resp.StatusCode)
	}
	if resp.StatusCode != http.StatusOK || !strings.HasSuffix(req.URL.Path, "/files/download") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponse)
	}
	return resp, nil
}

// options leave the SDK's retries off. Its low-level clients, the only ones
// used here, send no telemetry and read no environment.
func (s *server) options(timeout time.Duration, headers map[string]string) []sdk.Option {
	return []sdk.Option{sdk.WithHTTPClient(&http.Client{Transport: s, Timeout: timeout}), sdk.WithHeaders(headers)}
}

func (s *server) api() *sdk.LifecycleClient { return s.apiWithin(requestTimeout) }

func (s *server) apiWithin(timeout time.Duration) *sdk.LifecycleClient {
	return sdk.NewLifecycleClientWithCache(s.url.String()+"/"+sdk.APIVersion, "", nil, s.options(timeout, nil)...)
}

// scrub masks secrets and control characters in text that may come from the server.
func (s *server) scrub(text string) string {
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
		}
	}
	if len(text) > maxMessage {
		text = text[:maxMessage] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// A scrubbedError has scrubbed text, and wraps nothing that could hold the key.
type scrubbedError struct {
	text string
	kind error
}

func (f scrubbedError) Error() string { return f.text }
func (f scrubbedError) Unwrap() error { return f.kind }

// scrubError returns err as a caller may see it.
func (s *server) scrubError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f := scrubbedError{text: s.scrub(err.Error())}
	for _, kind := range []error{sandbox.ErrUnsupported, sandbox.ErrNoProgram} {
		if errors.Is(err, kind) {
			f.kind = kind
		}
	}
	return f
}

// statusOf is the HTTP status of an API error, or 0 for any other outcome.
func statusOf(err error) int {
	if apiErr, ok := errors.AsType[*sdk.APIError](err); ok {
		return apiErr.StatusCode
	}
	return 0
}

// poll calls try until it is done or time is up, and returns its last error.
func poll(ctx context.Context, timeout time.Duration, try func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		done, err := try()
		if done || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(pause):
		}
	}
}
