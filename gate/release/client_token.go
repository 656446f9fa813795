package release

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// authorize adds the token to a request for one of the API's own hosts.
func (c *client) authorize(req *http.Request) {
	if c.Token != "" && c.trusts(req) {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
}

// maskToken is for a server's text: a proxy may quote the request.
func (c *client) maskToken(text string) string {
	if c.Token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.Token, "[masked token]")
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// trusts reports whether a request goes to the API or to its upload host. That
// is uploads.D for api.D, and uploads.HOST for an Enterprise Server with
// subdomain isolation. Loopback has ports in place of subdomains, so there it is
// wherever an upload first goes on the API's address.
func (c *client) trusts(req *http.Request) bool {
	if origin(req.URL) == origin(c.base) {
		return true
	}
	if isLoopback(c.base.Hostname()) {
		return req.Method == http.MethodPost && req.Response == nil && req.URL.Scheme == c.base.Scheme && req.URL.Hostname() == c.base.Hostname()
	}
	host := strings.ToLower(c.base.Host)
	if c.base.Path == "/" {
		host = strings.TrimPrefix(host, "api.")
	}
	return origin(req.URL) == origin(&url.URL{Scheme: "https", Host: "uploads." + host})
}
