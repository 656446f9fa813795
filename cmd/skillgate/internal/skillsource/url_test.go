package skillsource

import (
	"strings"
	"testing"
)

func TestWithoutCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:hunter2@example.com/a.git":    "https://example.com/a.git",
		"https://hunter2@example.com/a.git":       "https://example.com/a.git",
		"https://me:p/@hunter2@example.com/a.git": "https://example.com/a.git",
		"https://example.com/a.git?token=hunter2": "https://example.com/a.git",
		"ssh://git:hunter2@example.com/a.git":     "ssh://git@example.com/a.git",
		"git@example.com:team/a.git":              "git@example.com:team/a.git",
		"https://example.com:8443/@team/a.git":    "https://example.com:8443/@team/a.git",
		"file:///srv/a@b":                         "file:///srv/a@b",
	} {
		if got := withoutCredentials(url); got != want || !gitURL.MatchString(url) {
			t.Errorf("%s: got %s, want %s, and a git URL", url, got, want)
		}
		if got := redact("cannot read "+url, url); strings.Contains(got, "hunter2") {
			t.Errorf("the secret is in %q", got)
		}
	}
}
