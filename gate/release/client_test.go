package release

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/fsx"
)

func serveHandler(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func clientOf(t *testing.T, handler http.HandlerFunc) *client {
	t.Helper()
	c, err := GitHub{APIURL: serveHandler(t, handler), Token: "secret", Repository: "o/r", Sleep: noSleep}.connect()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// No request is sent here.
func TestWhoIsTrustedWithTheToken(t *testing.T) {
	for _, c := range []struct {
		api, to string
		want    bool
	}{
		{"", "https://api.github.com:443/x", true},
		{"", "https://UPLOADS.github.com/x", true},
		{"", "http://uploads.github.com/x", false},
		{"", "http://api.github.com/x", false},
		{"", "https://github.com/x", false},
		{"", "https://uploads.github.com:8443/x", false},
		{"", "https://uploads.github.com.example/x", false},
		{"", "https://api.github.com@other.example/x", false},
		{"https://api.corp.example", "https://uploads.corp.example/x", true},
		{"https://git.example/api/v3", "https://git.example/api/uploads/x", true},
		{"https://git.example/api/v3/", "https://uploads.git.example/x", true},
		{"https://git.example/api/v3", "https://uploads.github.com/x", false},
		{"https://api.example/api/v3", "https://uploads.example/x", false},
		{"http://127.0.0.1:1", "http://127.0.0.1:2/x", true},
		{"http://127.0.0.1:1", "http://localhost:2/x", false},
	} {
		client, err := GitHub{APIURL: c.api, Token: "secret", Repository: "o/r"}.connect()
		to, _ := url.Parse(c.to)
		if err != nil || client.trusts(&http.Request{Method: "POST", URL: to}) != c.want {
			t.Errorf("%s from %q: want %v (%v)", c.to, c.api, c.want, err)
		}
	}
	for _, api := range []string{"http://git.example/api/v3", "git.example", "https://me:pass@git.example", "ftp://git.example"} {
		if _, err := (GitHub{APIURL: api, Token: "secret", Repository: "o/r"}).connect(); err == nil {
			t.Errorf("%s was taken", api)
		}
	}
}

func TestTokenGoesOnlyToTheAPI(t *testing.T) {
	other := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s %s came with the token", r.Method, r.URL)
		}
		if r.Method == "POST" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "data")
	})
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			t.Error("the API got no token")
		}
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	})
	if sum, err := c.download(t.Context(), asset{Size: 4}, 4, ""); err != nil || sum != fsx.Sum([]byte("data")) {
		t.Errorf("download = %s, %v", sum, err)
	}
	if _, err := c.download(t.Context(), asset{Size: 4}, 3, ""); !errors.Is(err, fsx.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	path := t.TempDir() + "/a"
	putFile(t, path, []byte("a"))
	p := &publisher{client: c, release: &remoteRelease{UploadURL: strings.Replace(other, "127.0.0.1", "localhost", 1) + "{?name}"}}
	for _, err := range []error{
		c.once(t.Context(), "POST", "/releases", 1, nil),
		p.upload(t.Context(), &localAsset{name: "a", path: path, size: 1, sha256: fsx.Sum([]byte("a"))}),
	} {
		if !strings.Contains(fmt.Sprint(err), "was not sent the token") {
			t.Errorf("err = %v", err)
		}
	}
}

func TestWaits(t *testing.T) {
	const s = time.Second
	then := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC) // the server's clock is not ours
	spent := func(d time.Duration) []string {
		return []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", fmt.Sprint(then.Add(d).Unix())}
	}
	for _, c := range []struct {
		status  int
		headers []string
		waits   []time.Duration
		says    string
	}{
		{502, nil, []time.Duration{s / 2, s, 2 * s, 4 * s}, "tried 5 times"},
		{403, []string{"Retry-After", "7"}, []time.Duration{7 * s, 7 * s, 7 * s, 7 * s}, "403"},
		{403, spent(9 * s), []time.Duration{10 * s, 10 * s, 10 * s, 10 * s}, "403"},
		{429, nil, []time.Duration{60 * s, 120 * s, 240 * s}, "a wait of 8m0s"},
		{429, spent(time.Hour), nil, "a wait of 1h0m1s, which is longer than"},
		{403, nil, nil, "Forbidden"},
		{301, []string{"Location", "/elsewhere"}, nil, "turn a POST into a GET"},
	} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", then.Format(http.TimeFormat))
			for pair := range slices.Chunk(c.headers, 2) {
				w.Header().Set(pair[0], pair[1])
			}
			w.WriteHeader(c.status)
		})
		var waits []time.Duration
		client.Sleep = func(_ context.Context, d time.Duration) error {
			waits = append(waits, d)
			return nil
		}
		err := client.retry(t.Context(), "asking", func() error { return client.once(t.Context(), "POST", "", nil, nil) })
		if !slices.Equal(waits, c.waits) || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%d %q: waited %v, then %v", c.status, c.headers, waits, err)
		}
	}
}

func TestAnEchoedTokenIsMasked(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"message": %q}`, r.Header.Get("Authorization"))
	})
	if err := c.get(t.Context(), "asking", "", nil); !strings.HasSuffix(fmt.Sprint(err), "Bearer [masked token]") {
		t.Errorf("err = %v", err)
	}
}

func TestAStallEnds(t *testing.T) {
	for _, started := range []bool{false, true} {
		c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if started {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		c.transport.Stall = 20 * time.Millisecond
		if _, err := c.download(t.Context(), asset{Size: 1}, 1, ""); !strings.Contains(fmt.Sprint(err), "nothing moved") {
			t.Errorf("begun %v: %v", started, err)
		}
	}
}

func TestARenamedUploadIsRemoved(t *testing.T) {
	deleted := make(chan string, 10)
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "DELETE" {
			deleted <- r.URL.Path
		}
		fmt.Fprint(w, `{"id": 7, "name": "a.b", "state": "uploaded"}`)
	})
	path := t.TempDir() + "/a"
	putFile(t, path, []byte("a"))
	p := &publisher{client: c, release: &remoteRelease{UploadURL: c.APIURL}, compared: map[asset]string{}}
	err := p.upload(t.Context(), &localAsset{name: "a+b", path: path, size: 1, sha256: fsx.Sum([]byte("a"))})
	if _, refused := errors.AsType[refusalError](err); !refused || len(deleted) != 1 || <-deleted != "/repos/o/r/releases/assets/7" {
		t.Errorf("err = %v", err)
	}
}
