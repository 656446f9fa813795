package githubtest

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A route is one operation of GitHub's description, which has it under the same path.
type route struct {
	host      Host
	method    string
	path      string
	operation string
	handle    func(*Server, *call) reply
	pattern   *regexp.Regexp
}

// routes lists what is served. The first match wins.
var routes = sync.OnceValue(func() []route {
	var all []route
	add := func(host Host, method, path, operation string, handle func(*Server, *call) reply) {
		path = "/repos/{owner}/{repo}" + path
		all = append(all, route{host, method, path, operation, handle, compilePath(path)})
	}
	add(API, "GET", "", "repos/get", (*Server).getRepository)
	add(API, "GET", "/collaborators/{username}/permission", "repos/get-collaborator-permission-level", (*Server).getPermission)
	add(API, "GET", "/commits", "repos/list-commits", (*Server).listCommits)
	add(API, "GET", "/commits/{commit_sha}/pulls", "repos/list-pull-requests-associated-with-commit", (*Server).listPullsOfCommit)
	add(API, "GET", "/commits/{ref}", "repos/get-commit", (*Server).getCommit)
	add(API, "GET", "/compare/{base}...{head}", "repos/compare-commits", (*Server).compare)
	add(API, "GET", "/contents/{path}", "repos/get-content", (*Server).getContent)
	add(API, "GET", "/git/ref/{ref}", "git/get-ref", (*Server).getRef)
	add(API, "GET", "/git/matching-refs/{ref}", "git/list-matching-refs", (*Server).listMatchingRefs)
	add(API, "POST", "/git/refs", "git/create-ref", (*Server).createRef)
	add(API, "GET", "/git/tags/{tag_sha}", "git/get-tag", (*Server).getTagObject)
	add(API, "GET", "/pulls/{pull_number}", "pulls/get", (*Server).getPull)
	add(API, "GET", "/pulls/{pull_number}/reviews", "pulls/list-reviews", (*Server).listReviews)
	add(API, "GET", "/releases", "repos/list-releases", (*Server).listReleases)
	add(API, "POST", "/releases", "repos/create-release", (*Server).createRelease)
	add(API, "GET", "/releases/latest", "repos/get-latest-release", (*Server).getLatestRelease)
	add(API, "GET", "/releases/tags/{tag}", "repos/get-release-by-tag", (*Server).getReleaseByTag)
	add(API, "GET", "/releases/assets/{asset_id}", "repos/get-release-asset", (*Server).getAsset)
	add(API, "DELETE", "/releases/assets/{asset_id}", "repos/delete-release-asset", (*Server).deleteAsset)
	add(API, "GET", "/releases/{release_id}", "repos/get-release", (*Server).getRelease)
	add(API, "PATCH", "/releases/{release_id}", "repos/update-release", (*Server).editRelease)
	add(API, "DELETE", "/releases/{release_id}", "repos/delete-release", (*Server).deleteRelease)
	add(API, "GET", "/releases/{release_id}/assets", "repos/list-release-assets", (*Server).listAssets)
	add(Uploads, "POST", "/releases/{release_id}/assets", "repos/upload-release-asset", (*Server).uploadAsset)
	return all
})

func compilePath(path string) *regexp.Regexp {
	parameter := regexp.MustCompile(`\{\w+\}`)
	pattern := parameter.ReplaceAllStringFunc(strings.ReplaceAll(path, ".", `\.`), func(p string) string {
		switch name := strings.Trim(p, "{}"); name {
		case "ref", "tag", "path", "base", "head":
			return "(?P<" + name + ">.+)"
		default:
			return "(?P<" + name + ">[^/]+)"
		}
	})
	return regexp.MustCompile("^" + pattern + "$")
}

// A call is a request on its way through the server.
type call struct {
	Request
	raw    *http.Request
	route  *route
	params map[string]string
	damage *Fault // a Starter or Corrupt fault, for the upload or download to act on
}

func (s *Server) newCall(host Host, r *http.Request, body []byte) *call {
	path := r.URL.EscapedPath()
	if s.options.Enterprise && host == API {
		if rest, ok := strings.CutPrefix(path, "/api/uploads"); ok {
			host, path = Uploads, rest
		} else if rest, ok := strings.CutPrefix(path, "/api/v3"); ok {
			path = rest
		} else if strings.HasPrefix(path, "/"+Repo+"/") {
			host = Downloads
		} else {
			host = "web"
		}
	}
	c := &call{raw: r, params: map[string]string{}, Request: Request{
		Host: host, Method: r.Method, Path: unescape(path), Query: r.URL.RawQuery, Header: r.Header.Clone(), Body: body,
	}}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "token") {
		c.Token = token
	}
	for _, route := range routes() {
		match := route.pattern.FindStringSubmatch(path)
		if match == nil || route.host != host || route.method != r.Method {
			continue
		}
		for i, name := range route.pattern.SubexpNames()[1:] {
			c.params[name] = unescape(match[i+1])
		}
		c.route, c.Operation = &route, route.operation
		break
	}
	return c
}

func unescape(path string) string {
	decoded, _ := url.PathUnescape(path) // net/http has refused bad escapes
	return decoded
}

func (c *call) query(name string) string { return c.raw.URL.Query().Get(name) }

// number returns a parameter of the path, or 0, which identifies nothing.
func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.params[name], 10, 64)
	return n
}
