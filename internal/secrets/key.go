package secrets

import (
	"bytes"
	"strings"
)

// nextRun returns the next run of base64 at or after i, which is empty at the
// end of data. It never splits a backslash escape, and takes in JSON's escapes
// for the slash and the plus sign.
func nextRun(data []byte, i int) span {
	for i < len(data) && base64Width(data[i:]) == 0 {
		switch {
		case hasPrefix(data[i:], `\u`):
			i += 6
		case hasPrefix(data[i:], `\\n`), hasPrefix(data[i:], `\\r`):
			i += 3
		case data[i] == '\\':
			i += 2
		default:
			i++
		}
	}
	s := span{min(i, len(data)), min(i, len(data))}
	for s.end < len(data) {
		n := base64Width(data[s.end:])
		if n == 0 {
			break
		}
		s.end += n
	}
	return s
}

func base64Width(data []byte) int {
	switch {
	case isBase64(data[0]):
		return 1
	case hasPrefix(data, `\/`):
		return 2
	case hasPrefix(data, `\u002B`), hasPrefix(data, `\u002b`):
		return 6
	}
	return 0
}

// keyBody returns the lines of base64 that begin within lead bytes of i, however
// a language has quoted and joined them, or nil if they have fewer than least bytes.
func keyBody(data []byte, i, lead, least int) []span {
	const line, gap = 40, 80
	var parts []span
	var last span
	size, limit := 0, i+lead
	for s := nextRun(data, i); s.start < min(len(data), limit); s = nextRun(data, s.end) {
		if bytes.HasSuffix(data[:s.start], []byte("-----")) {
			if last.end > 0 && hasPrefix(data[s.start:], "END") {
				parts = append(parts, last)
			}
			break
		}
		run := string(data[s.start:s.end])
		switch {
		case len(run) >= line && strings.Trim(run, "0123456789eE+") != "":
			if !filler(run, 8) {
				size += len(run)
			}
			parts, last, limit = append(parts, s), span{}, s.end+gap
		case parts != nil && len(run) > last.end-last.start && (data[s.start-1] == '"' || joined(data, parts[len(parts)-1], s)):
			last = s
		}
	}
	if size < least {
		return nil
	}
	// A key that is cut off before its footer has its short last line too.
	if last.end > 0 && joined(data, parts[len(parts)-1], last) {
		parts = append(parts, last)
	}
	merged := parts[:1]
	for _, s := range parts[1:] {
		if prev := &merged[len(merged)-1]; s.start < prev.end || joined(data, *prev, s) {
			prev.end = s.end
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// joined reports whether only a line break, perhaps escaped, separates a from b.
func joined(data []byte, a, b span) bool {
	return a.end <= b.start && len(bytes.Trim(data[a.end:b.start], " \t\r\n\\nr")) == 0
}

func matchPEM(data []byte, at int) match {
	head := string(data[at+len("-----BEGIN ") : min(len(data), at+120)])
	label, rest, _ := strings.Cut(head, "-----")
	if label == head || !strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY") {
		return match{}
	}
	parts := keyBody(data, at+len("-----BEGIN -----")+len(label), 200, 60)
	switch {
	case parts == nil:
		return match{}
	// The second mark is the base64 of an OpenSSH key's start, with an AES cipher.
	case containsAny(label+rest, "ENCRYPTED", "b3BlbnNzaC1rZXktdjEAAAAACmFlcz"):
		return match{"encrypted private key", LockedKey, parts}
	case serviceAccount(data[:min(len(data), parts[len(parts)-1].end+lookBehind)]):
		return match{"Google service account key", Token, parts}
	}
	return match{"private key", Key, parts}
}

// serviceAccount reports whether the text around a key names a real-looking account.
func serviceAccount(data []byte) bool {
	before, _, ok := bytes.Cut(data, []byte(".gserviceaccount.com"))
	account := string(before[bytes.LastIndexAny(before, "\"' \n")+1:])
	return ok && !containsAny(account, "example", "dummy", "fake", "sample", "your", "test-", "-test", "test@", "@test", "my-project")
}

func matchPuTTY(data []byte, at int) match {
	const mark = "Private-Lines:"
	head, _, ok := bytes.Cut(data[at:min(len(data), at+4096)], []byte(mark))
	if !ok {
		return match{}
	}
	parts := keyBody(data, at+len(head)+len(mark), 16, 48) // an Ed25519 key is one line of 48
	if bytes.Contains(head, []byte("Encryption: none")) {
		return match{"private key", Key, parts}
	}
	return match{"encrypted private key", LockedKey, parts}
}
