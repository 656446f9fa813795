package opensandboxtest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"
)

// A sandbox is the server's record of one container.
type sandbox struct {
	*container
	id          string
	asked       createRequest
	created     time.Time
	expiry      *time.Timer // nil if it lives until deleted
	listening   atomic.Bool
	execdToken  string // empty if execd asks for none
	egressToken string // empty if it has no policy service
}

func (s *Server) routeLifecycle(mux *http.ServeMux) {
	route := func(pattern string, kind Kind, handler http.HandlerFunc) {
		mux.HandleFunc(pattern, s.handle(kind, s.withKey(handler)))
	}
	route("POST /v1/sandboxes", Create, s.create)
	route("GET /v1/sandboxes", List, s.list)
	route("GET /v1/sandboxes/{id}", Get, s.withSandbox(get))
	route("DELETE /v1/sandboxes/{id}", Delete, s.withSandbox(s.delete))
	route("GET /v1/sandboxes/{id}/endpoints/{port}", Endpoint, s.withSandbox(s.endpoint))
	// The SDK's telemetry is newer than the real server that this one follows.
	route("POST /v1/metrics/events", Metrics, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusNotFound, map[string]string{"detail": "Not Found"})
	})
}

func (s *Server) withKey(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get(keyHeader) {
		case s.key:
			next(w, r)
		case "":
			refuse(w, http.StatusUnauthorized, "MISSING_API_KEY", "the request has no API key")
		default:
			refuse(w, http.StatusUnauthorized, "INVALID_API_KEY", "the API key is wrong")
		}
	}
}

type sandboxHandler func(http.ResponseWriter, *http.Request, *sandbox)

func (s *Server) withSandbox(next sandboxHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		box := s.sandboxes[r.PathValue("id")]
		s.mu.Unlock()
		if box == nil {
			refuse(w, http.StatusNotFound, "DOCKER::SANDBOX_NOT_FOUND", "there is no sandbox "+r.PathValue("id"))
			return
		}
		next(w, r, box)
	}
}

func (s *Server) all() []*sandbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.sandboxes), func(a, b *sandbox) int { return b.created.Compare(a.created) })
}

func (b *sandbox) info() map[string]any {
	state := "Running"
	if b.ended() {
		state = "Failed"
	}
	info := map[string]any{
		"id":         b.id,
		"image":      map[string]string{"uri": "sha256:5ca1ab1e5ca1"}, // a short id, not the name asked for
		"status":     map[string]any{"state": state, "lastTransitionAt": b.created},
		"metadata":   b.asked.Metadata,
		"entrypoint": b.asked.Entrypoint,
		"createdAt":  b.created,
	}
	if b.asked.Timeout != nil {
		info["expiresAt"] = b.created.Add(b.asked.lifetime())
	}
	return info
}

func get(w http.ResponseWriter, _ *http.Request, box *sandbox) { reply(w, http.StatusOK, box.info()) }

// list filters by metadata, and puts everything on one page.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	filter, err := url.ParseQuery(r.URL.Query().Get("metadata"))
	if err != nil {
		refuse(w, http.StatusBadRequest, "INVALID_METADATA_FORMAT", err.Error())
		return
	}
	items := []any{}
	for _, box := range s.all() {
		matches := true
		for name := range filter {
			matches = matches && box.asked.Metadata[name] == filter.Get(name)
		}
		if matches {
			items = append(items, box.info())
		}
	}
	reply(w, http.StatusOK, map[string]any{"items": items, "pagination": map[string]any{
		"page": 1, "pageSize": max(20, len(items)), "totalItems": len(items), "totalPages": min(1, len(items)), "hasNextPage": false,
	}})
}

func (s *Server) delete(w http.ResponseWriter, _ *http.Request, box *sandbox) {
	if !s.opts.SurviveDelete {
		s.destroy(box)
	}
	w.WriteHeader(http.StatusNoContent)
}

// destroy forgets a sandbox only once its last process is gone.
func (s *Server) destroy(box *sandbox) {
	box.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if box.expiry != nil {
		box.expiry.Stop()
	}
	delete(s.sandboxes, box.id)
}

// endpoint names an address for any port, whether or not something listens there.
func (s *Server) endpoint(w http.ResponseWriter, r *http.Request, box *sandbox) {
	port, proxied := r.PathValue("port"), r.URL.Query().Get("use_server_proxy") == "true"
	base, headers := s.direct.Listener.Addr().String(), map[string]string{}
	switch {
	case proxied && port == execdPort && s.opts.Version == SigningKeyB9fcace:
		refuseProxy(w)
		return
	case proxied:
		base = r.Host + s.proxyPrefix()
	case s.opts.Version != Docker3bb6fad:
		headers[routeHeader] = box.id + "-" + port
	}
	if port == egressPort && box.egressToken != "" {
		headers[egressHeader] = box.egressToken
	}
	if port == execdPort && box.execdToken != "" && s.opts.Version != Docker3bb6fad {
		headers[execdHeader] = box.execdToken
	}
	answer := map[string]any{"endpoint": base + "/" + box.id + "/proxy/" + port}
	if len(headers) > 0 {
		answer["headers"] = headers
	}
	reply(w, http.StatusOK, answer)
}
