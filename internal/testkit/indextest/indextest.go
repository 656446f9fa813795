// Package indextest serves a folder of distributions as a simple package
// index, on the loopback address.
package indextest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A Fault is a way in which an index misbehaves.
type Fault string

// The faults.
const (
	Down        Fault = "down"         // every answer is 503
	Slow        Fault = "slow"         // no answer comes until the client leaves
	WrongHash   Fault = "wrong-hash"   // each download has one byte changed
	WrongLength Fault = "wrong-length" // each download lacks its last byte
	ProxyPage   Fault = "proxy-page"   // every answer is a page that asks to sign in
)

// Options say what an index serves, and how.
type Options struct {
	// Dir has the files, flat. It is read at each request.
	Dir string
	// HTML serves PEP 503 pages, which have no sizes and no upload times, in place of JSON.
	HTML     bool
	NoHashes bool
	// Auth is the USER:PASSWORD that every request must have, if any.
	Auth   string
	Yanked []string
	// Age is how long ago every file was uploaded.
	Age time.Duration
	// Sizes are listed in place of the true sizes of the named files.
	Sizes map[string]int64
	// FilesAt, if set, is another server, to which the pages link for downloads.
	FilesAt *Server
	Fault   Fault
}

// A Request is what the server was asked.
type Request struct {
	Path           string
	HasCredentials bool
}

// A Server is a listening index.
type Server struct {
	// URL is the address of the simple index, with Options.Auth in it.
	URL string

	opts     Options
	server   *httptest.Server
	mu       sync.Mutex
	requests []Request
}

// Start returns once the index is listening. The caller must close it.
func Start(opts Options) *Server {
	s := &Server{opts: opts}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	address := url.URL{Scheme: "http", Host: s.server.Listener.Addr().String(), Path: "/simple/"}
	if user, password, ok := strings.Cut(opts.Auth, ":"); ok {
		address.User = url.UserPassword(user, password)
	}
	s.URL = address.String()
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Requests returns every request so far. A download's path is /files/NAME.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	user, password, hasCredentials := r.BasicAuth()
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.URL.Path, hasCredentials})
	s.mu.Unlock()
	project, isPage := strings.CutPrefix(r.URL.Path, "/simple/")
	switch {
	case s.opts.Fault == Down:
		http.Error(w, "down", http.StatusServiceUnavailable)
	case s.opts.Fault == Slow:
		<-r.Context().Done()
	case s.opts.Fault == ProxyPage:
		_, _ = fmt.Fprint(w, `<html><a href="/login">Sign in</a></html>`)
	case s.opts.Auth != "" && user+":"+password != s.opts.Auth:
		w.Header().Set("WWW-Authenticate", `Basic realm="index"`)
		http.Error(w, "sign in", http.StatusUnauthorized)
	case isPage:
		s.page(w, r, strings.TrimSuffix(project, "/"))
	default:
		s.download(w, r)
	}
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	data, err := os.ReadFile(filepath.Join(s.opts.Dir, filepath.Base(r.URL.Path)))
	switch {
	case err != nil || len(data) == 0:
		http.NotFound(w, r)
		return
	case s.opts.Fault == WrongHash:
		data[len(data)/2]++
	case s.opts.Fault == WrongLength:
		data = data[:len(data)-1]
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(data) // the client may have left
}

func (s *Server) page(w http.ResponseWriter, r *http.Request, project string) {
	entries, _ := os.ReadDir(s.opts.Dir) // a missing folder is an empty index
	var files []map[string]any
	links := ""
	for _, entry := range entries {
		name := entry.Name()
		if _, owner, _ := dist.ParseName(strings.Replace(name, ".zip", ".tar.gz", 1)); pep440.NormalName(owner) != project {
			continue
		}
		data, err := os.ReadFile(filepath.Join(s.opts.Dir, name))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		address := cmp.Or(s.opts.FilesAt, s).server.URL + "/files/" + url.PathEscape(name)
		hashes, fragment, mark := map[string]string{}, "", ""
		if !s.opts.NoHashes {
			hashes["sha256"] = fmt.Sprintf("%x", sha256.Sum256(data))
			fragment = "#sha256=" + hashes["sha256"]
		}
		if slices.Contains(s.opts.Yanked, name) {
			mark = ` data-yanked=""`
		}
		links += fmt.Sprintf("<a href=\"%s\"%s>%s</a>\n", html.EscapeString(address+fragment), mark, html.EscapeString(name))
		files = append(files, map[string]any{
			"filename": name, "url": address, "hashes": hashes, "yanked": mark != "",
			"size":        cmp.Or(s.opts.Sizes[name], int64(len(data))),
			"upload-time": time.Now().Add(-s.opts.Age).UTC().Format("2006-01-02T15:04:05.000000Z"),
		})
	}
	switch {
	case files == nil:
		http.NotFound(w, r)
	case s.opts.HTML:
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, "<!DOCTYPE html>\n<html><body>\n%s</body></html>\n", links)
	default:
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
		_ = json.NewEncoder(w).Encode(map[string]any{"meta": map[string]string{"api-version": "1.1"}, "name": project, "files": files})
	}
}
