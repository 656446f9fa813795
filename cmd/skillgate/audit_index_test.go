package main

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

// A fakeIndex serves one project, after a redirect and with relative addresses.
type fakeIndex struct {
	project string
	files   map[string]string
	// claims are bytes whose hash is listed in the place of a file's own.
	claims map[string]string
	yanked string
	html   bool
	status int
}

func (x fakeIndex) start(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the index was sent credentials for %s", r.URL)
		}
		switch data, held := x.files[path.Base(r.URL.Path)]; {
		case x.status != 0:
			w.WriteHeader(x.status)
		case r.URL.Path == "/simple/"+x.project+"/":
			http.Redirect(w, r, "/mirror/pages/project/", http.StatusMovedPermanently)
		case r.URL.Path == "/mirror/pages/project/":
			x.page(w, r)
		case path.Dir(r.URL.Path) == "/mirror/files" && held:
			fmt.Fprint(w, data)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/simple"
}

func (x fakeIndex) page(w http.ResponseWriter, r *http.Request) {
	const jsonType = "application/vnd.pypi.simple.v1+json"
	files, links := []any{}, ""
	for name, data := range x.files {
		if claim, ok := x.claims[name]; ok {
			data = claim
		}
		address, sum := "../../files/"+url.PathEscape(name), fsx.Sum([]byte(data))
		files = append(files, map[string]any{"filename": name, "url": address, "hashes": map[string]string{"sha256": sum}, "yanked": name == x.yanked})
		links += fmt.Sprintf("<a href=\"%s#sha256=%s\">%s</a>\n", html.EscapeString(address), sum, html.EscapeString(name))
	}
	if x.html || !strings.HasPrefix(r.Header.Get("Accept"), jsonType) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, links)
		return
	}
	w.Header().Set("Content-Type", jsonType)
	page, _ := json.Marshal(map[string]any{"meta": map[string]string{"api-version": "1.1"}, "files": files}) // maps of strings always marshal
	fmt.Fprint(w, string(page))
}

func auditIndex(t *testing.T, assets map[string]string) {
	evidenceOnly := maps.Clone(assets)
	delete(evidenceOnly, demoWheel)
	delete(evidenceOnly, auditedSdist)
	swapped := string(disttest.Corrupt([]byte(assets[demoWheel])))
	for _, test := range []struct {
		name       string
		change     func(*fakeIndex)
		code       int
		want, says string
	}{
		{"JSON", func(*fakeIndex) {}, 0, "files=skipped index=passed", "2 distributions"},
		{"HTML", func(x *fakeIndex) { x.html = true }, 0, "index=passed", "2 distributions"},
		{"yanked", func(x *fakeIndex) { x.yanked = demoWheel }, 0, "index=passed", "has yanked it"},
		{"swapped under the right hash", func(x *fakeIndex) { x.files[demoWheel], x.claims = swapped, assets }, 1, "index=failed", "its SHA-256 is"},
		{"a wrong hash", func(x *fakeIndex) { x.claims = map[string]string{demoWheel: ""} }, 1, "index=failed", "the index says"},
		{"removed", func(x *fakeIndex) { delete(x.files, auditedSdist) }, 1, "index=failed", "does not hold it"},
		{"an added wheel", func(x *fakeIndex) { x.files["Demo-1.2.3.0-1-py3-none-any.whl"] = "" }, 1, "index=failed", "does not list it"},
		{"an added zip", func(x *fakeIndex) { x.files["demo-1.2.3.zip"] = "" }, 1, "index=failed", "demo-1.2.3.zip"},
		{"an added egg", func(x *fakeIndex) { x.files["demo-1.2.3-py3.9.egg"] = "" }, 1, "index=failed", "py3.9.egg"},
		{"an unknown project", func(x *fakeIndex) { x.project = "other" }, 1, "index=failed", "does not hold it"},
		{"closed", func(x *fakeIndex) { x.status = http.StatusForbidden }, 3, "index=unverified", "403"},
	} {
		t.Run(test.name, func(t *testing.T) {
			index := fakeIndex{project: "demo", files: map[string]string{
				demoWheel: assets[demoWheel], auditedSdist: assets[auditedSdist], "demo-1.2.30.tar.gz": "", "demo-1.2.3rc1-py3-none-any.whl": "",
			}}
			test.change(&index)
			a := auditorOf(t, githubtest.Options{}, evidenceOnly)
			mustContain(t, a.audit(test.code, test.want, "--index-url", index.start(t), "--no-install", "--authenticated"), test.says)
		})
	}
	t.Run("the release's own copies count too", func(t *testing.T) {
		a := auditorOf(t, githubtest.Options{}, assets)
		a.put(demoWheel, swapped)
		index := fakeIndex{project: "demo", files: map[string]string{demoWheel: assets[demoWheel], auditedSdist: assets[auditedSdist]}}
		a.audit(1, "files=failed index=passed", "--index-url", index.start(t))
	})
}

func TestAuditEvidenceOnly(t *testing.T) {
	t.Parallel()
	a, wheel := newAuditor(t, githubtest.Options{Enterprise: true}), disttest.Wheel{Name: "My.Demo"}
	a.write("dist/"+wheel.FileName(), string(wheel.Bytes()))
	a.checkAndPublish(nil, "--evidence-only")
	mustContain(t, a.audit(1, "files=failed"), "give --index-url")
	index := fakeIndex{project: "my-demo", files: map[string]string{wheel.FileName(): string(wheel.Bytes())}}
	a.audit(0, "index=passed checksums=passed replay=passed", "--index-url", index.start(t)+"/", "--replay", "--no-install")
}
