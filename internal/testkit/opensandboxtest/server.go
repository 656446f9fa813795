// Package opensandboxtest is an OpenSandbox server for tests. It speaks the
// part of the lifecycle, execd and egress APIs that skillgate uses, runs the
// commands for real in bubblewrap, keeps the real server's quirks, and
// misbehaves on request.
//
// It does not import the SDK, so that it cannot share a mistake with it. It
// is no security boundary: give it only commands that the test wrote.
package opensandboxtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

const (
	keyHeader     = "OPEN-SANDBOX-API-KEY"
	egressHeader  = "OPENSANDBOX-EGRESS-AUTH"
	execdHeader   = "X-EXECD-ACCESS-TOKEN"
	routeHeader   = "OpenSandbox-Ingress-To"
	tokenVariable = "EXECD_ACCESS_TOKEN"
	execdPort     = "44772"
	egressPort    = "18080"
)

// A Server listens on loopback until its test ends.
type Server struct {
	t     testing.TB
	opts  Options
	key   string
	bwrap string
	dir   string // holds the sandboxes' sockets

	api    *httptest.Server
	direct *httptest.Server // stands for the ports that sandboxes publish, or the ingress gateway

	mu        sync.Mutex
	closed    bool
	sandboxes map[string]*sandbox
	requests  []Request
}

// Start starts a server. When the test ends, the server stops and destroys
// whatever sandboxes are left.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the OpenSandbox test server needs Linux")
	}
	if opts.OtherUsers && os.Geteuid() != 0 {
		need.Missing(t, "only root can make a sandbox with several users")
	}
	s := &Server{t: t, opts: opts, key: rand.Text(), bwrap: need.Program(t, "bwrap"), sandboxes: map[string]*sandbox{}}
	if err := containersWork(); err != nil {
		need.Missing(t, "bubblewrap cannot run %s here: %v", python, err)
	}
	dir, err := os.MkdirTemp("", "osb") //nolint:usetesting // t.TempDir can be too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	s.dir = dir

	api, direct := http.NewServeMux(), http.NewServeMux()
	s.routeLifecycle(api)
	s.routeSandbox(api, s.proxyPrefix()+"/{id}/proxy/")
	s.routeSandbox(direct, "/{id}/proxy/")
	api.HandleFunc("/", s.unknown)
	direct.HandleFunc("/", s.unknown)
	s.api, s.direct = httptest.NewUnstartedServer(api), httptest.NewUnstartedServer(direct)
	s.direct.Start()
	s.api.Start()
	t.Cleanup(s.close)
	return s
}

// URL is the server's address, with its scheme.
func (s *Server) URL() string { return s.api.URL }

// Key is the API key, which is new for each server.
func (s *Server) Key() string { return s.key }

// Environ returns the SDK's variables that lead a client to this server.
func (s *Server) Environ() []string {
	return []string{
		"OPEN_SANDBOX_DOMAIN=" + s.api.Listener.Addr().String(),
		"OPEN_SANDBOX_PROTOCOL=http",
		"OPEN_SANDBOX_API_KEY=" + s.key,
	}
}

// Live counts the sandboxes that exist.
func (s *Server) Live() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sandboxes)
}

func (s *Server) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	// Sandboxes go first: Close waits for requests, which wait for commands.
	for _, box := range s.all() {
		s.destroy(box)
	}
	for _, server := range []*httptest.Server{s.api, s.direct} {
		server.CloseClientConnections()
		server.Close()
	}
	if err := os.RemoveAll(s.dir); err != nil {
		s.t.Error(err)
	}
}

// unknown fails the test, so that a gap in this server is not mistaken for a real refusal.
func (s *Server) unknown(w http.ResponseWriter, r *http.Request) {
	s.t.Errorf("opensandboxtest does not serve %s %s", r.Method, r.URL.Path)
	http.NotFound(w, r)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may be gone
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]string{"code": code, "message": message})
}
