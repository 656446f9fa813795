package secrets

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

var testWords = strings.Fields(`test testing testdata testsuite testkey testcert testserver unittest conftest fixture testfile testcase
	testutil testhelper selftest dummyserver doc example vector dummy sample fake mock snakeoil readme`)

// TestPlace reports whether a file's folder or name says that it is for tests
// or documentation.
func TestPlace(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	if folders := "/" + name; strings.Contains(folders, "/e2e/") || strings.Contains(folders, "/demos/") || strings.HasPrefix(name, "t/") {
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(testWords, strings.TrimSuffix(word, "s")) })
}

// storedPassword returns the first line on which a credential file holds a
// credential, or 0 if it holds none or the name is not that of such a file.
func storedPassword(name string, data []byte) int {
	holds := lineTest(strings.ToLower(name))
	if holds == nil {
		return 0
	}
	for i, line := range strings.Split(strings.TrimLeft(string(data), "\ufeff\ufffd"), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' && holds(line) {
			return i + 1
		}
	}
	return 0
}

func lineTest(name string) func(line string) bool {
	base := path.Base(name)
	switch {
	case base == ".pypirc", base == "pypirc":
		return setting("=:", "password")
	case base == ".netrc", base == "_netrc":
		return netrcLine
	case base == ".git-credentials", strings.HasSuffix(name, ".git/config"):
		return gitLine
	case base == ".pgpass", base == "pgpass.conf":
		return pgpassLine
	case base == "kubeconfig", strings.HasSuffix(name, ".kube/config"):
		return setting(":", "token", "password", "client-key-data")
	case base == ".npmrc":
		return setting("=", "_authtoken", "_auth", "_password")
	case base == "credentials", strings.HasSuffix(name, ".aws/config"):
		return setting("=", "aws_secret_access_key", "aws_session_token")
	case base == ".dockercfg", strings.HasSuffix(name, ".docker/config.json"):
		return dockerLine
	case base == "secrets.toml", base == ".secrets.toml", base == ".secrets":
		return envLine
	case base == ".envrc", strings.HasPrefix(base, ".env."), strings.HasPrefix(base, ".env-"), strings.HasSuffix(base, ".env"):
		if !containsAny(base, "example", "sample", "template", ".tpl", ".tmpl", ".dist", "default") {
			return envLine
		}
	}
	return nil
}

// assignment splits a line such as `NAME = "value" # comment`.
func assignment(line, signs string) (key, value string) {
	i := strings.IndexAny(line, signs)
	if i < 0 {
		return "", ""
	}
	value, _, _ = strings.Cut(line[i+1:], " #")
	return strings.ToLower(strings.TrimSpace(line[:i])), strings.Trim(value, " \t\"'")
}

func setting(signs string, keys ...string) func(string) bool {
	return func(line string) bool {
		key, value := assignment(line, signs)
		return slices.ContainsFunc(keys, func(k string) bool { return strings.HasSuffix(key, k) }) && livePassword(value)
	}
}

func netrcLine(line string) bool {
	words := strings.Fields(line)
	i := slices.Index(words, "password")
	return i >= 0 && i+1 < len(words) && livePassword(strings.Trim(words[i+1], `"`))
}

func urlLine(line string) bool {
	_, rest, _ := strings.Cut(line, "://")
	at := strings.LastIndexByte(rest, '@')
	_, password, _ := strings.Cut(rest[:max(at, 0)], ":")
	return livePassword(password)
}

// gitLine knows the header that actions/checkout leaves, beside a password in a URL.
func gitLine(line string) bool {
	if key, value := assignment(line, "="); key == "extraheader" && strings.HasPrefix(strings.ToLower(value), "authorization:") {
		return livePassword(value[strings.LastIndexAny(value, " :")+1:])
	}
	return urlLine(line)
}

func pgpassLine(line string) bool {
	fields := strings.SplitN(line, ":", 5)
	return len(fields) == 5 && livePassword(fields[4])
}

func dockerLine(line string) bool {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\" \t:,{}", r) })
	for i := 1; i < len(words); i++ {
		switch words[i-1] {
		case "auth":
			pair, _ := base64.StdEncoding.DecodeString(words[i])
			if _, password, _ := strings.Cut(string(pair), ":"); livePassword(password) {
				return true
			}
		case "password", "identitytoken":
			if livePassword(words[i]) {
				return true
			}
		}
	}
	return false
}

func envLine(line string) bool {
	key, value := assignment(line, "=")
	if strings.Contains(value, "://") {
		return urlLine(value) && !exampleHost(value[strings.LastIndexByte(value, '@')+1:])
	}
	for _, stage := range []string{"_prod", "_production", "_live", "_staging", "_stage", "_dev", "_ci"} {
		key = strings.TrimSuffix(key, stage)
	}
	if key == "aws_secret_access_key" && len(value) == 40 { // which may look like a path
		return livePassword(value)
	}
	// A "key" is often a name, such as CACHE_KEY.
	if strings.HasSuffix(key, "_key") && !containsAny(key, "secret", "api", "access", "private") && (len(value) < 24 || !random(value)) {
		return false
	}
	return containsAny(key+"$", "secret$", "token$", "password$", "passwd$", "_pass$", "_pwd$", "_key$", "apikey$", "secret_key") &&
		!containsAny(key, "public", "publishable") && !containsAny("^"+value, "^/", "^./", "^~/", " ", "sk_test_") && livePassword(value)
}
