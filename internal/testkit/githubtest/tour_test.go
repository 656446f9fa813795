package githubtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
)

const (
	shaA = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	shaB = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
	shaC = "cccccccccccccccccccccccccccccccccccccccc"
	shaD = "dddddddddddddddddddddddddddddddddddddddd"
)

// send makes one request and follows no redirect. A dropped connection has status 0.
func send(t *testing.T, token, method, url, body string, header ...string) reply {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, data}
}

// want checks the status and that the body has each part.
func (r reply) want(t *testing.T, status int, parts ...string) reply {
	t.Helper()
	if r.status != status {
		t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	for _, part := range parts {
		if !strings.Contains(string(r.body), part) {
			t.Errorf("no %s in %s", part, r.body)
		}
	}
	return r
}

// each returns one field of every item of a list, joined by spaces.
func (r reply) each(t *testing.T, field string) string {
	t.Helper()
	var items []object
	if err := json.Unmarshal(r.body, &items); err != nil {
		t.Fatalf("%v: %s", err, r.body)
	}
	var values []string
	for _, item := range items {
		values = append(values, fmt.Sprint(item[field]))
	}
	return strings.Join(values, " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (s *Server) do(t *testing.T, method, path, body string) reply {
	t.Helper()
	return send(t, Token, method, s.URL+"/repos/"+Repo+path, body)
}

func (s *Server) upload(t *testing.T, release int64, name, data string) reply {
	t.Helper()
	url := fmt.Sprintf("%s/repos/%s/releases/%d/assets?name=%s", s.UploadURL, Repo, release, name)
	return send(t, Token, "POST", url, data, "Content-Type", "application/zip")
}

// A failureLog collects what a server would fail its test with.
type failureLog struct {
	testing.TB
	mu     sync.Mutex
	errors string
}

func (w *failureLog) Errorf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.errors += fmt.Sprintf(format, args...) + "\n"
}

func (w *failureLog) saw(t *testing.T, part string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !strings.Contains(w.errors, part) {
		t.Errorf("the server did not complain of %q, but of %q", part, w.errors)
	}
	w.errors = ""
}

// Every operation succeeds once, so that the description has seen each kind of response.
func TestEveryOperation(t *testing.T) {
	for _, options := range []Options{{}, {Enterprise: true, NoDigests: true, Private: true, PageSize: 1}} {
		s := Start(t, options)
		s.Commit(shaA, map[string]string{"dir/a": "one", "dir/sub/b": "two"})
		annotated := s.SetAnnotatedTag("v0", shaA)
		s.AddPullRequest(PullRequest{Head: shaB, MergeCommit: shaA, Reviews: []Review{{User: "r", State: "APPROVED", Commit: shaB}, {State: "PENDING"}}})
		s.do(t, "POST", "/git/refs", `{"ref":"refs/tags/v1","sha":"`+shaA+`"}`).want(t, 201)
		s.do(t, "POST", "/releases", `{"tag_name":"v1","draft":true}`).want(t, 201)
		id := s.Releases()[0].ID
		s.upload(t, id, "a.whl", "wheel").want(t, 201)
		release, asset := fmt.Sprint("/releases/", id), fmt.Sprint("/releases/assets/", s.Releases()[0].Assets[0].ID)
		s.do(t, "PATCH", release, `{"tag_name":"v1","draft":false}`).want(t, 200)
		for _, path := range []string{
			"", "/commits", "/commits/v0", "/commits/" + shaA + "/pulls", "/compare/" + RootCommit + "...main",
			"/collaborators/r/permission", "/contents/dir", "/contents/dir/a", "/git/ref/tags/v0", "/git/matching-refs/tags/v", "/git/tags/" + annotated,
			"/pulls/1", "/pulls/1/reviews", "/releases", "/releases/latest", "/releases/tags/v1", release, release + "/assets", asset,
		} {
			s.do(t, "GET", path, "").want(t, 200)
		}
		send(t, Token, "GET", s.apiURL("/commits/v0"), "", "Accept", "application/vnd.github.v3.sha").want(t, 200, shaA)
		send(t, Token, "GET", s.apiURL("%s", asset), "", "Accept", binaryMediaType).want(t, 302)
		s.upload(t, id, "a.whl", "again").want(t, 422, "already_exists")
		s.do(t, "DELETE", asset, "").want(t, 204)
		s.do(t, "DELETE", release, "").want(t, 204)
		s.do(t, "GET", release, "").want(t, 404)

		seen := map[string]bool{}
		for _, r := range s.Requests() {
			seen[r.Operation] = true
		}
		equal(t, len(seen), len(routes()))
	}
}
