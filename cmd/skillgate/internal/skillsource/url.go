package skillsource

import (
	"regexp"
	"strings"
)

var (
	// gitURL leaves out NAME::ADDRESS and unknown schemes, for which git starts a program.
	gitURL   = regexp.MustCompile(`^(?:(?:https?|ssh|git|file)://.|(?:\w[\w.-]*@)?\w[\w.-]+:(?:[^:/]|/[^/]))`)
	userInfo = regexp.MustCompile(`^(.*?://)?(.*)@`)
)

// withoutCredentials drops a URL's user, password, query and fragment. A user
// of ssh stays, since it is part of the address; any other may be a token.
func withoutCredentials(url string) string {
	if strings.HasPrefix(url, "file:///") {
		return url
	}
	if m := userInfo.FindStringSubmatch(url); m != nil {
		scheme, user := m[1], ""
		if name, _, _ := strings.Cut(m[2], ":"); scheme == "ssh://" || scheme == "" {
			user = name + "@"
		}
		url = scheme + user + url[len(m[0]):]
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
		secrets = append(secrets, strings.Split(m[2], ":")...)
	}
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}
