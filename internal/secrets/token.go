package secrets

import (
	"bytes"
	"hash/crc32"
	"net/url"
	"strings"
	"unicode/utf8"
)

// A form is one way that a provider writes its tokens.
type form struct {
	kind, prefix string
	chars        func(byte) bool // of what follows the prefix
	min, max     int             // its length
	// word is set where the prefix is so common that it must begin a word.
	word bool
	// proof, if set, recognises a token even in the middle of a word, where
	// compilers put strings that they have joined.
	proof func(body []byte) bool
	// anchor is where to index the prefix, if its first bytes are common.
	anchor int
	// shape validates what follows the prefix. If nil, it must be random.
	shape func(body string) bool
	// custom, if set, takes the place of all but prefix and anchor.
	custom func(data []byte, at int) match
}

const maxAnchor = 4

func forms() []form {
	var all []form
	add := func(f form, prefixes ...string) {
		for _, f.prefix = range prefixes {
			all = append(all, f)
		}
	}
	openAI := func(body string) bool { return strings.Contains(body, "T3BlbkFJ") && random(body[:20]) }
	sendGrid := func(body string) bool { return body[22] == '.' && random(body) }
	slackToken := func(body string) bool {
		return isDigit(body[0]) && strings.HasPrefix(strings.TrimLeft(body, "0123456789"), "-") && slackShape(body)
	}
	add(form{kind: "PyPI token", chars: isURLSafe, min: 50, max: 4096, anchor: 4}, "pypi-AgEIcHlwaS5vcmc")
	add(form{kind: "TestPyPI token", chars: isURLSafe, min: 50, max: 4096, anchor: 4}, "pypi-AgENdGVzdC5weXBpLm9yZ")
	add(form{kind: "GitHub token", chars: isAlnum, min: 36, max: 255, word: true, proof: gitHubChecksum}, "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
	add(form{kind: "GitHub token", chars: isWord, min: 70, max: 255, anchor: 4}, "github_pat_")
	add(form{kind: "GitLab token", chars: isDotted, min: 20, max: 400, word: true}, "glpat-", "gldt-", "glrt-", "glptt-")
	add(form{kind: "Slack token", chars: isURLSafe, min: 30, max: 300, shape: slackToken}, "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxe-", "xapp-")
	add(form{kind: "Slack webhook", chars: isBase64, min: 42, max: 80, anchor: 4, shape: slackShape}, "hooks.slack.com/services/")
	add(form{kind: "Stripe live key", chars: isAlnum, min: 24, max: 255, word: true}, "sk_live_", "rk_live_")
	add(form{kind: "npm token", chars: isAlnum, min: 36, max: 36, word: true}, "npm_")
	add(form{kind: "Anthropic key", chars: isURLSafe, min: 80, max: 255}, "sk-ant-")
	add(form{kind: "OpenAI key", chars: isURLSafe, min: 40, max: 255, word: true}, "sk-proj-", "sk-svcacct-", "sk-admin-")
	add(form{kind: "OpenAI key", chars: isAlnum, min: 48, max: 48, word: true, shape: openAI}, "sk-")
	add(form{kind: "Hugging Face token", chars: isAlnum, min: 34, max: 40, word: true}, "hf_")
	add(form{kind: "Google OAuth secret", chars: isURLSafe, min: 28, max: 28}, "GOCSPX-")
	add(form{kind: "Docker Hub token", chars: isURLSafe, min: 27, max: 64}, "dckr_pat_", "dckr_oat_")
	add(form{kind: "DigitalOcean token", chars: isAlnum, min: 64, max: 64}, "dop_v1_", "doo_v1_")
	add(form{kind: "SendGrid key", chars: isDotted, min: 66, max: 66, word: true, shape: sendGrid}, "SG.")
	add(form{custom: matchAWS}, "AKIA", "ASIA")
	add(form{custom: matchIndexURL, anchor: 2}, "http://")
	add(form{custom: matchIndexURL, anchor: 3}, "https://")
	add(form{custom: matchPEM, anchor: 4}, "-----BEGIN ")
	add(form{custom: matchPuTTY}, "PuTTY-User-Key-File-")
	return all
}

func (f *form) match(data []byte, at int) match {
	if f.custom != nil {
		return f.custom(data, at)
	}
	start := at + len(f.prefix)
	var proven match
	if f.proof != nil && len(data) >= start+f.min && f.proof(data[start:start+f.min]) {
		proven = match{f.kind, Token, []span{{at, start + f.min}}}
	}
	if f.word && (!startsWord(data, at) || inSymbol(data, at)) {
		return proven
	}
	end := runEnd(data[:min(len(data), start+f.max+2)], start, f.chars)
	for end > start && data[end-1] == '.' {
		end--
	}
	if end-start < f.min || end-start > f.max {
		return match{}
	}
	if body := string(data[start:end]); f.shape == nil && !random(body) || f.shape != nil && !f.shape(body) {
		return match{}
	}
	if inEncodedData(data, span{at, end}, f.prefix, len(f.prefix) <= shortPrefix && f.shape == nil) {
		return proven
	}
	return match{f.kind, Token, []span{{at, end}}}
}

// gitHubChecksum reports whether a token ends in the CRC-32 of the rest, in base 62.
func gitHubChecksum(body []byte) bool {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	split := len(body) - 6
	var sum int64
	for _, c := range body[split:] {
		sum = sum*62 + int64(strings.IndexByte(digits, c))
	}
	return sum == int64(crc32.ChecksumIEEE(body[:split]))
}

// inSymbol reports whether data[at:] continues a mangled C++ or Rust name, in
// which any run of letters and digits looks random.
func inSymbol(data []byte, at int) bool {
	start := at
	for start > max(0, at-lookBehind) && isWord(data[start-1]) {
		start--
	}
	head := bytes.TrimLeft(data[start:at], "_")
	return len(head) > 2 && strings.IndexByte("ZNR", head[0]) >= 0 && bytes.ContainsAny(head[:min(len(head), 5)], "123456789")
}

// slackShape wants a random last part, since examples keep real-looking IDs.
func slackShape(body string) bool {
	i := strings.LastIndexAny(body, "-/")
	return i > 0 && len(body)-i > 20 && random(body[i+1:])
}

// startsWord reports whether no word runs on into data[at:]. The end of an
// escape, such as \n, %3D or a colour code, is no word.
func startsWord(data []byte, at int) bool {
	back := func(n int, s string) bool { return at >= n && hasPrefix(data[at-n:], s) }
	return at == 0 || !isAlnum(data[at-1]) || back(2, `\`) || back(3, "%") || back(4, `\x`) || back(6, `\u`) ||
		back(1, "m") && (back(2, "[") || back(3, "[") || back(4, "[") || back(4, ";"))
}

// matchAWS wants the secret key near the key's ID, which alone is public.
func matchAWS(data []byte, at int) match {
	end := runEnd(data[:min(len(data), at+21)], at, isAlnum)
	id := string(data[at+4 : end])
	if len(id) != 16 || id != strings.ToUpper(id) || !startsWord(data, at) || !random(id) || inEncodedData(data, span{at, end}, string(data[at:at+4]), false) {
		return match{}
	}
	var parts []span
	for s := nextRun(data, 0); s.start < min(len(data), end+lookBehind); s = nextRun(data, s.end) {
		key := strings.ReplaceAll(string(data[s.start:s.end]), `\`, "")
		if len(key) == 40 && mixedCase(key) && random(key) && !inEncodedData(data, s, "", false) {
			parts = append(parts, s)
		}
	}
	if parts == nil {
		return match{}
	}
	return match{"AWS key pair", Token, append(parts, span{at, end})}
}

// matchIndexURL finds the password in the URL of a package index.
func matchIndexURL(data []byte, at int) match {
	start := at + bytes.IndexByte(data[at:], '/') + 2
	data = data[:min(len(data), start+2048)]
	inURL := func(c byte) bool { return isDotted(c) || strings.IndexByte("%:@~!$*+=", c) >= 0 }
	end := runEnd(data, start, inURL)
	host := bytes.LastIndexByte(data[start:end], '@')
	colon := bytes.IndexByte(data[start:end], ':')
	if colon < 0 || colon > host {
		return match{}
	}
	secret := span{start + colon + 1, start + host}
	place := string(data[secret.end:runEnd(data, end, func(c byte) bool { return inURL(c) || c == '/' })])
	before := strings.ToLower(string(data[max(0, at-24):at]))
	isIndex := containsAny(place, "/simple", "/+simple", "pypi", "/legacy") || containsAny(before, "index-url", "index_url", "find-links")
	password := string(data[secret.start:secret.end])
	if !isIndex || exampleHost(place[1:]) || !livePassword(password) || !livePassword(withoutEscapes(password)) {
		return match{}
	}
	return match{"index password", Token, []span{secret}}
}

// withoutEscapes puts a dash for each escaped sign, such as %2F, whose length,
// digits and capitals would make any word look like a password.
func withoutEscapes(password string) string {
	var out []byte
	for i := 0; i < len(password); i++ {
		c := password[i]
		if plain, err := url.PathUnescape(password[i:min(len(password), i+3)]); c == '%' && err == nil && plain[0] < utf8.RuneSelf && !isAlnum(plain[0]) {
			c, i = '-', i+2
		}
		out = append(out, c)
	}
	return string(out)
}

func exampleHost(address string) bool {
	host, _, _ := strings.Cut(address, "/")
	host, _, _ = strings.Cut(host, ":")
	return containsAny("."+host+"/", ".example.com/", ".example.org/", ".example.net/", ".example/", ".invalid/", ".test/", ".localhost/", ".127.0.0.1/")
}
