package opensandboxtest

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
)

// A Request is one that the server received.
type Request struct {
	Kind   Kind
	Method string
	Host   string
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
	// Status is that of the answer, or zero before there is one.
	Status int
}

// Requests returns what the server has received, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Count returns how many requests of a kind the server has received.
func (s *Server) Count(kind Kind) int { return count(s.Requests(), kind) }

func count(requests []Request, kind Kind) int {
	n := 0
	for _, r := range requests {
		if kind == "" || r.Kind == kind {
			n++
		}
	}
	return n
}

// handle records each request and applies the fault that is due.
func (s *Server) handle(kind Kind, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		index, fault := s.record(Request{Kind: kind, Method: r.Method, Host: r.Host, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header.Clone(), Body: body})
		w = &statusWriter{ResponseWriter: w, note: func(status int) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.requests[index].Status = status
		}}
		if fault == nil {
			handler(w, r)
			return
		}
		answer := httptest.NewRecorder()
		if fault.How != Refuse {
			handler(answer, r)
		}
		if fault.How == Cut {
			cut(w, answer)
			return
		}
		refuse(w, cmp.Or(fault.Status, http.StatusInternalServerError), "GENERAL::UNKNOWN_ERROR", "the test asked for this failure")
	}
}

func (s *Server) record(r Request) (int, *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	index := len(s.requests) - 1
	for _, f := range s.opts.Faults {
		if (f.Kind == "" || f.Kind == r.Kind) && (f.Nth == 0 || f.Nth == count(s.requests, f.Kind)) {
			return index, &f
		}
	}
	switch {
	case r.Kind == Command && s.opts.CutStream:
		return index, &Fault{How: Cut}
	case r.Kind == Delete && s.opts.FailDelete:
		return index, &Fault{How: Refuse}
	}
	return index, nil
}

// cut sends the start of an answer.
func cut(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	body := answer.Body.Bytes()
	if len(body) == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	if answer.Header().Get("Content-Type") == streamType {
		first, _, _ := bytes.Cut(body, []byte(eventEnd))
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, string(first)+eventEnd)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(answer.Code)
	_, _ = w.Write(body[:len(body)/2])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// A statusWriter notes the status before the client can see it. Every handler
// here calls WriteHeader itself.
type statusWriter struct {
	http.ResponseWriter
	note func(int)
}

func (w *statusWriter) WriteHeader(status int) {
	w.note(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
