package secrets

import (
	"slices"
	"strings"
)

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isAlnum(c byte) bool   { return isDigit(c) || isUpper(c&^0x20) }
func isWord(c byte) bool    { return isAlnum(c) || c == '_' }
func isURLSafe(c byte) bool { return isWord(c) || c == '-' }
func isDotted(c byte) bool  { return isURLSafe(c) || c == '.' }
func isBase64(c byte) bool  { return isAlnum(c) || c == '+' || c == '/' }

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// random reports whether s could have come from a generator, and is not words
// or a filler. When in doubt it says yes: a real token must almost never fail it.
func random(s string) bool {
	var digits, upper int
	for _, c := range []byte(s) {
		if isDigit(c) {
			digits++
		} else if isUpper(c) {
			upper++
		}
	}
	lower := strings.ToLower(s)
	return (digits > 0 || upper*6 >= len(s)) && !filler(s, 8) &&
		!containsAny(lower, "example", "xxxxxx", "placeholder", "redacted", "changeme", "sample", "notreal", "notareal", "1234567", "abcdefg") &&
		!containsAny(s, "dummy", "DUMMY", "Dummy", "your_", "YOUR_", "your-", "token", "TOKEN", "Token", "secret", "SECRET") &&
		!containsAny("^"+s, "^fake", "^FAKE", "^Fake", "^test", "^TEST", "^Test") &&
		!containsAny(s, "16C7e42F292c69", "1B4a2e77838347") // values from providers' manuals that look like any other
}

// filler reports whether s has few different characters, or mostly repeats or counts.
func filler(s string, distinct int) bool {
	var seen [256]bool
	steps := 0
	for i, c := range []byte(s) {
		if !seen[c] {
			seen[c] = true
			distinct--
		}
		if i > 0 && c-s[i-1] <= 1 {
			steps++
		}
	}
	return distinct > 0 || steps*2 > len(s)
}

// livePassword reports whether a value that stands where a password belongs is
// one, and not a placeholder or a reference to one kept elsewhere.
func livePassword(s string) bool {
	if len(s) < 8 || filler(s, 6) || strings.ContainsAny(s[:1], "$%<[{(") || containsAny(s, "${", "{{", "$(", "...", "***", "%s", "://") {
		return false
	}
	lower := strings.ToLower(s)
	if containsAny(lower, "example", "xxxx", "placeholder", "redacted", "changeme", "change-me", "change_me", "dummy", "sample", "1234567", "abcdefg") {
		return false
	}
	mixed := strings.ContainsAny(s, "0123456789") && s != lower && s != strings.ToUpper(s)
	if len(s) < 32 && !mixed && containsAny(lower, "passw", "secret", "token", "your", "test", "fake", "replace") {
		return false
	}
	if len(s) >= 32 {
		return random(s)
	}
	// Plain letters count only as a passphrase.
	if len(s) >= 16 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz") == "" {
		return true
	}
	letters := strings.Trim(s, "0123456789")
	return strings.ContainsAny(s, "0123456789") && letters != "" || s[1:] != lower[1:] && s != strings.ToUpper(s)
}
