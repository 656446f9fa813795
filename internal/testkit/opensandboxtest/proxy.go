package opensandboxtest

import "net/http"

// routeSandbox serves what listens inside a sandbox. None of it asks for the
// API key, not even through the server's proxy.
func (s *Server) routeSandbox(mux *http.ServeMux, prefix string) {
	execd := func(method, path string, kind Kind, handler sandboxHandler) {
		mux.HandleFunc(method+" "+prefix+execdPort+path, s.handle(kind, s.withSandbox(s.withExecd(handler))))
	}
	execd("GET", "/ping", Ping, func(w http.ResponseWriter, _ *http.Request, _ *sandbox) { w.WriteHeader(http.StatusOK) })
	execd("POST", "/files/upload", Upload, s.upload)
	execd("GET", "/files/download", Download, s.download)
	execd("GET", "/files/info", Stat, stat)
	execd("POST", "/directories", MakeDir, makeDirs)
	execd("POST", "/command", Command, command)
	policy := s.policy
	if s.opts.Version == Docker3bb6fad { // execd is the way to every other port, and guards them too
		policy = s.withExecd(policy)
	}
	mux.HandleFunc("GET "+prefix+egressPort+"/policy", s.handle(Policy, s.withSandbox(policy)))
}

// withExecd lets a request through if execd is up and the token is right. A
// sandbox is Running before its execd listens, so the first request is lost.
func (s *Server) withExecd(next sandboxHandler) sandboxHandler {
	return func(w http.ResponseWriter, r *http.Request, box *sandbox) {
		token, direct := box.execdToken, r.Host == s.direct.Listener.Addr().String()
		switch {
		case !direct && s.opts.Version == SigningKeyB9fcace:
			refuseProxy(w)
		case direct && s.opts.Version != Docker3bb6fad && r.Header.Get(routeHeader) != box.id+"-"+execdPort:
			http.Error(w, "the gateway has no route", http.StatusBadRequest)
		case !box.listening.Swap(true) || box.ended():
			unreachable(w)
		case token != "" && !s.opts.IgnoreToken && r.Header.Get(execdHeader) != token:
			reply(w, http.StatusUnauthorized, map[string]string{"error": "the access token is wrong or missing"})
		default:
			next(w, r, box)
		}
	}
}

func (s *Server) proxyPrefix() string {
	if s.opts.Version == Docker3bb6fad {
		return "/sandboxes"
	}
	return "/v1/sandboxes"
}

func refuseProxy(w http.ResponseWriter) {
	refuse(w, http.StatusBadRequest, invalidParameter, "with a signing key, use_server_proxy cannot reach execd")
}

func unreachable(w http.ResponseWriter) {
	refuse(w, http.StatusBadGateway, "GENERAL::UNKNOWN_ERROR", "nothing listens on that port of the sandbox")
}
