package githubtest

import (
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestWrongRequestsFailTheTest(t *testing.T) {
	need.Files(t, descriptionFile)
	w := &failureLog{TB: t}
	s := Start(w, Options{})
	for _, c := range []struct{ method, path, body, complaint string }{
		{"POST", "/releases", `{"name":"no tag"}`, `"tag_name" is missing`},
		{"POST", "/releases", `{"tag_name":"v1","draft":"yes"}`, "must be a boolean"},
		{"PATCH", "/releases/1", `{"make_latest":"never"}`, "allowed values"},
		{"GET", "/releases?per_page=many", "", "per_page"},
		{"GET", "/releases?limit=5", "", `no query parameter "limit"`},
		{"GET", "/releases/first", "", "release_id"},
		{"POST", "/releases/1/assets?name=a", "data", "api host has no such operation"},
		{"PUT", "/releases", "", "no such operation"},
	} {
		s.do(t, c.method, c.path, c.body)
		w.saw(t, c.complaint)
	}
	uploads := s.UploadURL + "/repos/" + Repo + "/releases/1/assets"
	send(t, Token, "POST", uploads, "data")
	w.saw(t, `"name"`)
	send(t, Token, "POST", uploads+"?name=a", "data", "Content-Type", "")
	w.saw(t, "needs a Content-Type")

	// A fault exempts only the response.
	s.Inject(Fault{})
	s.do(t, "POST", "/releases", `{}`).want(t, 500)
	w.saw(t, `"tag_name" is missing`)
}

func TestWrongResponsesFailTheTest(t *testing.T) {
	need.Files(t, descriptionFile)
	w := &failureLog{TB: t}
	s := Start(w, Options{})
	s.AddRelease(Release{Tag: "v1", Assets: []Asset{{Name: "a", State: "melted"}}})
	s.do(t, "GET", "/releases/latest", "")
	w.saw(t, "the response breaks GitHub's description")

	c := s.newCall(API, httptest.NewRequest("GET", s.apiURL("/releases/latest"), nil), nil)
	good := s.releaseJSON(&Release{Tag: "v1"})
	if err := s.spec.checkResponse(c, found(good)); err != nil {
		t.Fatal(err)
	}
	incomplete := s.releaseJSON(&Release{Tag: "v1"})
	delete(incomplete, "upload_url")
	for name, answer := range map[string]reply{
		"a missing field":       found(incomplete),
		"a list for an object":  found([]object{good}),
		"an unlisted status":    jsonReply(201, good),
		"a misshapen 404":       jsonReply(404, object{"message": 1}),
		"a misshapen other 4xx": jsonReply(422, object{}),
	} {
		if s.spec.checkResponse(c, answer) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestATokenAtTheDownloadHostFailsTheTest(t *testing.T) {
	for _, options := range []Options{{}, {Enterprise: true}} {
		w := &failureLog{TB: t}
		s := Start(w, options)
		s.AddRelease(Release{Tag: "v1", Assets: []Asset{{Name: "a", Data: []byte("x")}}})
		stored := send(t, "", "GET", s.webURL("/releases/download/v1/a"), "").want(t, 302).header.Get("Location")
		send(t, "", "GET", stored, "").want(t, 200)
		equal(t, w.errors, "")
		send(t, Token, "GET", stored, "")
		w.saw(t, "a token was sent to the download host")
	}
}

func (w *failureLog) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func TestWithoutTheDescription(t *testing.T) {
	t.Setenv("SKILLGATE_TEST_TOOLS", t.TempDir())
	t.Setenv("CI", "")
	Start(t, Options{}).do(t, "GET", "", "").want(t, 200, Repo)

	t.Setenv("CI", "true")
	w, done := &failureLog{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		Start(w, Options{})
	}()
	<-done
	w.saw(t, "required in CI")
}

func TestADescriptionWithoutOurOperationsIsRefused(t *testing.T) {
	_, err := prune([]byte(`{"openapi":"3.0.3","paths":{}}`))
	if err == nil || !strings.Contains(err.Error(), "has no get") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoadDescription(b *testing.B) {
	path := need.Files(b, descriptionFile)[0]
	for b.Loop() {
		if _, err := loadDescription(path); err != nil {
			b.Fatal(err)
		}
	}
}
