package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
)

func at(release int64) string { return fmt.Sprint("/releases/", release) }

func TestADraftIsHiddenUntilPublished(t *testing.T) {
	s := Start(t, Options{})
	s.AddCommit(shaA)
	s.do(t, "POST", "/releases", `{"tag_name":"v1","draft":true,"target_commitish":"`+shaB+`"}`).want(t, 422, "target_commitish")
	for range 2 {
		s.do(t, "POST", "/releases", `{"tag_name":"v1","draft":true,"body":"notes","target_commitish":"`+shaA+`"}`).want(t, 201)
	}
	first, second := s.Releases()[0].ID, s.Releases()[1].ID
	s.upload(t, first, "a", "data").want(t, 201, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("data"))), "/download/untagged-")
	equal(t, s.Tag("v1"), "")
	equal(t, s.do(t, "GET", "/releases", "").each(t, "tag_name"), "v1 v1")
	s.do(t, "GET", "/releases/tags/v1", "").want(t, 404)
	for _, token := range []string{"", ReadOnlyToken} {
		equal(t, send(t, token, "GET", s.apiURL("/releases"), "").each(t, "tag_name"), "")
		send(t, token, "GET", s.apiURL("/releases/%d", first), "").want(t, 404)
		send(t, token, "GET", s.apiURL("/releases/assets/%d", s.Releases()[0].Assets[0].ID), "").want(t, 404)
	}
	send(t, "", "GET", s.webURL("/releases/download/v1/a"), "").want(t, 404)

	s.do(t, "PATCH", at(first), `{"tag_name":"v1","draft":false}`).want(t, 200, `"body":"notes"`)
	equal(t, s.Tag("v1"), shaA)
	send(t, "", "GET", s.webURL("/releases/download/v1/a"), "").want(t, 302)
	s.do(t, "PATCH", at(second), `{"tag_name":"v1","draft":false}`).want(t, 422, "already_exists")
	s.do(t, "PATCH", at(second), `{"name":"no tag"}`).want(t, 200, `"tag_name":"untagged-`)
}

func TestTheTargetCountsOnlyForANewTag(t *testing.T) {
	s := Start(t, Options{})
	s.AddCommit(shaA)
	s.SetTag("v1", shaB)
	s.do(t, "POST", "/releases", `{"tag_name":"v1","target_commitish":"`+shaA+`"}`).want(t, 201)
	s.do(t, "POST", "/releases", `{"tag_name":"v2"}`).want(t, 201)
	equal(t, s.Tag("v1"), shaB)
	equal(t, s.Tag("v2"), RootCommit)
}

func TestMakeLatest(t *testing.T) {
	s := Start(t, Options{})
	s.do(t, "GET", "/releases/latest", "").want(t, 404)
	for _, step := range []struct{ body, latest string }{
		{`{"tag_name":"v2"}`, "v2"},
		{`{"tag_name":"v1.1","make_latest":"false"}`, "v2"},
		{`{"tag_name":"v3rc1","prerelease":true}`, "v2"},
		{`{"tag_name":"v3","draft":true}`, "v2"},
		{`{"tag_name":"v1.2"}`, "v1.2"},
	} {
		s.do(t, "POST", "/releases", step.body).want(t, 201)
		s.do(t, "GET", "/releases/latest", "").want(t, 200, `"tag_name":"`+step.latest+`"`)
	}
	equal(t, s.Releases()[4].Latest, true)
}

func TestAnImmutableReleaseIsLocked(t *testing.T) {
	s := Start(t, Options{Immutable: true})
	id := s.AddRelease(Release{Tag: "v1", Draft: true})
	s.upload(t, id, "a", "data").want(t, 201)
	s.do(t, "PATCH", at(id), `{"tag_name":"v1","draft":false}`).want(t, 200, `"immutable":true`)
	s.upload(t, id, "b", "data").want(t, 422)
	s.do(t, "DELETE", fmt.Sprint("/releases/assets/", s.Releases()[0].Assets[0].ID), "").want(t, 422)
	s.do(t, "PATCH", at(id), `{"draft":true}`).want(t, 422)
	s.do(t, "PATCH", at(id), `{"body":"new notes"}`).want(t, 200)
	s.do(t, "DELETE", at(id), "").want(t, 204)
	s.do(t, "POST", "/releases", `{"tag_name":"v1"}`).want(t, 422, "immutable")
}

func TestAccess(t *testing.T) {
	public, private := Start(t, Options{}), Start(t, Options{Private: true})
	const body = `{"tag_name":"v1"}`
	equal(t, send(t, "", "GET", public.apiURL(""), "").want(t, 200).header.Get("X-RateLimit-Remaining"), "59")
	send(t, "stale", "GET", public.apiURL(""), "").want(t, 401, "Bad credentials")
	send(t, "", "POST", public.apiURL("/releases"), body).want(t, 401)
	send(t, ReadOnlyToken, "POST", public.apiURL("/releases"), body).want(t, 403)
	send(t, Token, "GET", public.URL+"/repos/octo/other/releases", "").want(t, 404)
	equal(t, len(public.Releases()), 0)

	private.AddRelease(Release{Tag: "v1", Assets: []Asset{{Name: "a"}}})
	send(t, "", "GET", private.apiURL("/releases/tags/v1"), "").want(t, 404)
	send(t, "", "GET", private.webURL("/releases/download/v1/a"), "").want(t, 404)
	send(t, ReadOnlyToken, "GET", private.apiURL("/releases/tags/v1"), "").want(t, 200)
}

func TestUploadsAreRenamed(t *testing.T) {
	s := Start(t, Options{NoDigests: true})
	id := s.AddRelease(Release{Tag: "v1"})
	for sent, stored := range map[string]string{
		"a-1%2Bb.whl": "a-1+b.whl", "a-1+b.whl": "a-1.b.whl", "a-1!2.whl": "a-1.2.whl",
		"caf%C3%A9": "cafe", ".env": "default.env", "~a..b_@.": "a.b_@",
	} {
		s.upload(t, id, sent, "data").want(t, 201, `"name":"`+stored+`"`, `"digest":null`)
	}
	s.upload(t, id, "a-1~2.whl", "data").want(t, 422, "already_exists")
}

func TestStateIsCopied(t *testing.T) {
	s, data := Start(t, Options{}), []byte("one")
	s.AddRelease(Release{Tag: "v1", Assets: []Asset{{Name: "a", Data: data}, {Name: "b"}}})
	data[0], s.Releases()[0].Assets[0].Data[1] = 'x', 'x'
	equal(t, string(s.Releases()[0].Assets[0].Data), "one")
	s.PutAsset("v1", "a", []byte("two"))
	s.RemoveAsset("v1", "b")
	equal(t, len(s.Releases()[0].Assets), 1)
	equal(t, string(s.Releases()[0].Assets[0].Data), "two")
}

func TestARealClientUploadsPagesAndDownloads(t *testing.T) {
	s := Start(t, Options{Enterprise: true, PageSize: 2})
	client, err := github.NewClient(&http.Client{}).WithAuthToken(Token).WithEnterpriseURLs(s.WebURL, s.WebURL)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	repos, ctx := client.Repositories, t.Context()
	release, _, err := repos.CreateRelease(ctx, "octo", "demo", &github.RepositoryRelease{TagName: new("v1"), Draft: new(true)})
	must(err)
	for _, name := range []string{"a+1.whl", "b.tar.gz", "c.json"} {
		path := filepath.Join(t.TempDir(), name)
		must(os.WriteFile(path, []byte("<"+name+">"), 0o600))
		file, err := os.Open(path)
		must(err)
		_, _, err = repos.UploadReleaseAsset(ctx, "octo", "demo", release.GetID(), &github.UploadOptions{Name: name}, file)
		must(err)
	}
	var got []string
	for options := (&github.ListOptions{Page: 1, PerPage: 100}); options.Page != 0; {
		assets, response, err := repos.ListReleaseAssets(ctx, "octo", "demo", release.GetID(), options)
		must(err)
		for _, a := range assets {
			_, stored, err := repos.DownloadReleaseAsset(ctx, "octo", "demo", a.GetID(), nil)
			must(err)
			got = append(got, string(send(t, "", "GET", stored, "").body))
		}
		got, options.Page = append(got, "|"), response.NextPage
	}
	equal(t, strings.Join(got, ""), "<a+1.whl><b.tar.gz>|<c.json>|")
}
