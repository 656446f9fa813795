package skillsource

import (
	"regexp"
	"strings"
)

var (
	// gitURL leaves out NAME::ADDRESS and unknown schemes, for which git starts a program.
	gitURL = regexp.MustCompile(`^(?:(?:https?|ssh|git|file)://.|(?:\w[\w.-]*@)?\w[\w.-]+:(?:[^:/]|/[^/]))`)
	// userInfo also covers a password with a slash, which leaves no port after the colon.
	userInfo = regexp.MustCompile(`^(?:(.*?://)([^/]*|[^/:\[]*:\d*[^\d/].*)|([^/]*))@`)
)

// withoutCredentials drops a URL's user, password, query and fragment. A user
// of ssh stays, since it is part of the address; any other may be a token.
func withoutCredentials(url string) string {
	if m := userInfo.FindStringSubmatch(url); m != nil {
		scheme, user := m[1], ""
		if name, _, _ := strings.Cut(m[2]+m[3], ":"); scheme == "ssh://" || scheme == "" {
			user = name + "@"
		}
		url = scheme + user + url[len(m[0]):]
	}
	if strings.HasPrefix(url, "file://") {
		return url // ? and # are part of the path
	}
	url, _, _ = strings.Cut(url, "?")
	url, _, _ = strings.Cut(url, "#")
	return url
}

// redact removes from git's messages what withoutCredentials removes from url.
func redact(message, url string) string {
	if url == withoutCredentials(url) {
		return message
	}
	_, query, _ := strings.Cut(url, "?")
	secrets := []string{query}
	if m := userInfo.FindStringSubmatch(url); m != nil {
		user, password, _ := strings.Cut(m[2]+m[3], ":")
		secrets = append(secrets, m[2]+m[3]+"@", user+"@", password)
	}
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}
