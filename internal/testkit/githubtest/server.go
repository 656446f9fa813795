// Package githubtest is a stateful fake of GitHub's REST API on loopback.
//
// It holds one repository. Each request and response is checked against
// GitHub's OpenAPI description, and a violation fails the test, as does a
// request that the fake does not serve or a token sent to the download host.
package githubtest

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	// Token may read and write the repository.
	Token = "token-for-the-fake-github"
	// ReadOnlyToken may only read it, and so sees no drafts.
	ReadOnlyToken = "reader-of-the-fake-github"
	// Repo is the only repository.
	Repo = "octo/demo"
	// DefaultBranch is its only branch.
	DefaultBranch = "main"
	// RootCommit is the empty commit that its history starts with.
	RootCommit = "0123456789abcdef0123456789abcdef01234567"
)

// Options say what kind of GitHub to be. The zero value is a public repository on github.com.
type Options struct {
	Enterprise bool // one host, with the API under /api/v3 and uploads under /api/uploads
	Immutable  bool // publishing locks a release's assets and tag
	NoDigests  bool // the digest of each asset is null
	Private    bool // without a token, everything is 404
	PageSize   int  // the most items on a page, whatever the client asks for; 0 means 100
	ReleaseCap int  // how many releases can be listed, after which a page is 422; 0 means 1000
}

// Host names the part of GitHub that a request went to.
type Host string

// The hosts. Downloads serves browser_download_url and the targets of redirects.
const (
	API       Host = "api"
	Uploads   Host = "uploads"
	Downloads Host = "downloads"
)

// Request is the record of one request.
type Request struct {
	Host      Host
	Method    string
	Path      string // decoded, and without Enterprise's prefix
	Query     string // as sent
	Operation string // such as "repos/create-release"; empty for Downloads
	Header    http.Header
	Body      []byte
	Token     string // empty for an anonymous request
	Status    int    // 0 when the connection was dropped
	Answer    []byte // the response's body
	Faulted   bool   // a Fault affected it
}

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	URL       string // the value for GITHUB_API_URL
	UploadURL string // what each upload_url starts with
	WebURL    string // the value for GITHUB_SERVER_URL

	t          testing.TB
	options    Options
	storageURL string
	spec       *description // nil when it is not installed

	turn sync.Mutex // held for a request and its hooks, so that hooks see every state

	mu       sync.Mutex // guards the rest
	lastID   int64
	commits  map[string]*commit
	head     string
	branches map[string]string // all but the default one
	tags     map[string]gitObject
	tagged   map[string]annotation // by the tag object's SHA
	locked   map[string]bool       // tags that an immutable release has used
	releases []*Release            // oldest first
	latest   int64
	pulls    []PullRequest
	access   map[string]string // by login
	faults   []*pendingFault
	used     map[string]int // requests by token
	requests []Request
	hooks    []func()
}

// Start starts a fake that stops when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{
		t: t, options: options, spec: findDescription(t),
		commits:  map[string]*commit{RootCommit: {sha: RootCommit}},
		head:     RootCommit,
		branches: map[string]string{},
		tags:     map[string]gitObject{},
		tagged:   map[string]annotation{},
		access:   map[string]string{},
		locked:   map[string]bool{},
		used:     map[string]int{},
	}
	s.storageURL = s.listen(Downloads)
	if options.Enterprise {
		s.WebURL = s.listen(API)
		s.URL, s.UploadURL = s.WebURL+"/api/v3", s.WebURL+"/api/uploads"
	} else {
		s.URL, s.UploadURL, s.WebURL = s.listen(API), s.listen(Uploads), s.storageURL
	}
	return s
}

// Requests returns every request so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// OnRequest runs hook after each request has had its effect and before the
// client has the answer. It may call the Server's methods, but not send it requests.
func (s *Server) OnRequest(hook func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, hook)
}

func (s *Server) listen(host Host) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		answer := s.exchange(s.newCall(host, r, body))
		if answer.status == 0 {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), answer.header)
		w.Header().Set("Content-Length", strconv.Itoa(len(answer.body)))
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // a client may hang up
	}))
	s.t.Cleanup(server.Close)
	return server.URL
}

// exchange answers a call, records it and runs the hooks.
func (s *Server) exchange(c *call) reply {
	s.turn.Lock()
	defer s.turn.Unlock()
	answer, hooks := s.answer(c)
	for _, hook := range hooks {
		hook()
	}
	return answer
}

func (s *Server) answer(c *call) (reply, []func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkRequest(c)
	answer := s.withFaults(c)
	c.Status, c.Answer = answer.status, answer.body
	s.requests = append(s.requests, c.Request)
	return answer, slices.Clone(s.hooks)
}

func (s *Server) checkRequest(c *call) {
	switch {
	case c.Host == Downloads:
		sent := c.Header.Get("Authorization") != "" || strings.Contains(c.raw.RequestURI, Token)
		// Enterprise's web pages are on the API's own host.
		if sent && "http://"+c.raw.Host == s.storageURL {
			s.t.Errorf("githubtest: %s %s: a token was sent to the download host", c.Method, c.Path)
		}
	case c.route == nil:
		s.t.Errorf("githubtest: %s %s: the %s host has no such operation", c.Method, c.raw.URL.Path, c.Host)
	case s.spec != nil:
		if err := s.spec.checkRequest(c); err != nil {
			s.t.Errorf("githubtest: %s %s: the request breaks GitHub's description: %v", c.Method, c.Path, err)
		}
	}
}

// serve is what GitHub does when nothing goes wrong.
func (s *Server) serve(c *call) reply {
	if c.Host == Downloads {
		return s.download(c)
	}
	if c.route == nil {
		return notFound()
	}
	answer := s.authorize(c)
	s.countRequest(c, answer.header)
	if s.spec != nil {
		if err := s.spec.checkResponse(c, answer); err != nil {
			s.t.Errorf("githubtest: %s %s: the response breaks GitHub's description: %v", c.Method, c.Path, err)
		}
	}
	return answer
}

// authorize runs the call's operation if its token allows that.
func (s *Server) authorize(c *call) reply {
	anonymous, writes := c.Header.Get("Authorization") == "", c.Method != http.MethodGet
	switch {
	case !anonymous && c.Token != Token && c.Token != ReadOnlyToken:
		return failure(http.StatusUnauthorized, "Bad credentials")
	case !strings.EqualFold(c.params["owner"]+"/"+c.params["repo"], Repo), anonymous && s.options.Private:
		return notFound()
	case writes && anonymous:
		return failure(http.StatusUnauthorized, "Requires authentication")
	case writes && c.Token != Token:
		return failure(http.StatusForbidden, "Resource not accessible by integration")
	}
	return c.route.handle(s, c)
}

func (s *Server) nextID() int64 {
	s.lastID++
	// Above 32 bits, so that a client cannot get by with a narrow integer.
	return 1<<32 + s.lastID
}
