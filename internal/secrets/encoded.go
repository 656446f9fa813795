package secrets

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Base64 has every short string somewhere, and so the prefix of a token. What
// tells the two apart is the run of base64 that the match is a part of.
const (
	certainPrefix = 10  // a prefix this long never occurs by chance
	shortPrefix   = 5   // one this short begins a digest now and then
	maxContext    = 160 // of a run, on each side of a match
	minContext    = 32  // fewer characters cannot be told from a name
	minWrapWidth  = 60
)

// digestLengths are those of SHA-1 and SHA-224 to SHA-512 in base64, without padding.
var digestLengths = []int{27, sha224Length, 43, 64, 86}

const sha224Length = 38

var digestLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(sha-?[0-9][-_0-9]*|blake2[bs]?[-_0-9]*)["'\\]*[-=:] ?["'\\]*$`)
})

// inEncodedData reports whether data[s], which begins with prefix, is part of a
// digest or other base64. If short, even a match that fills its run may be chance.
func inEncodedData(data []byte, s span, prefix string, short bool) bool {
	if len(prefix) >= certainPrefix {
		return false
	}
	if s.start > 0 && hasPrefix(data[s.start-1:], `\n`) { // as in \npm_, where the line begins after the n
		s.start++
	}
	text := data[s.start:s.end]
	return !bytes.ContainsAny(text, "+/") && inRun(data, s, prefix, short, isURLSafe) ||
		!bytes.ContainsAny(text, "-_") && inRun(data, s, prefix, short, isBase64)
}

// inRun is inEncodedData for one alphabet.
func inRun(data []byte, s span, prefix string, short bool, chars func(byte) bool) bool {
	run := widen(data, s, chars)
	for _, n := range digestLengths {
		if start := run.end - n; run.start <= start && start <= s.start && digestLabel().Match(data[max(0, start-24):start]) {
			return true
		}
	}
	dotted := bytes.Contains(data[s.start:s.end], []byte(".")) // no digest or line is, but a JWT is
	before, after := string(data[run.start:s.start]), string(data[s.end:run.end])
	name := strings.ToLower(strings.TrimRight(before, "-_"))
	if containsAny(name+"$", "token", "secret", "passw", "key$") || run == s && !short {
		return false
	}
	width, rest := run.end-run.start, before+after
	named := len(before) > 5 && !mixedCase(before) && !strings.ContainsAny(before, "0123456789")
	switch {
	case short && !dotted && !named && width != sha224Length && slices.Contains(digestLengths, width): // 38 is too near a real token's length
		return true
	case run != s && bytes.HasSuffix(data[:run.start], []byte(";base64,")), len(rest) >= minContext && scrambled(rest):
		return true
	}
	// Wrapped data has lines of one width, and then a shorter one. A list of
	// tokens has the prefix in every line.
	wrapped := func(line string) bool {
		return !dotted && len(line) >= minWrapWidth && !strings.Contains(line, prefix) && scrambled(line)
	}
	above, below := adjacentLine(data, run.start-1, -1, chars), adjacentLine(data, run.end, 1, chars)
	return wrapped(above) && (len(above) == width || len(above) > width && mixedCase(rest)) || wrapped(below) && len(below) == width
}

// widen returns the run of chars around s, less the end of an escape such as \n or %3D.
func widen(data []byte, s span, chars func(byte) bool) span {
	start := s.start
	for start > max(0, s.start-maxContext) && chars(data[start-1]) && (!isAlnum(data[start-1]) || !startsWord(data, start)) {
		start--
	}
	return span{start, runEnd(data[:min(len(data), s.end+maxContext)], s.end, chars)}
}

// adjacentLine returns the next run from i in the direction of step, if only a
// line break and a language's quotes lie between.
func adjacentLine(data []byte, i, step int, chars func(byte) bool) string {
	const maxGap = 40
	broken := false
	for n := 0; n < maxGap && i >= 0 && i < len(data); n, i = n+1, i+step {
		switch c := data[i]; {
		case c == '\n', (c == 'n' || c == 'r') && i > 0 && data[i-1] == '\\':
			broken = true
		case strings.IndexByte(" \t\r\"'\\,", c) >= 0:
		case c == 'b' && i > 0 && !chars(data[i-1]) && (hasPrefix(data[i:], `b"`) || hasPrefix(data[i:], "b'")):
		case broken && chars(c):
			line := widen(data, span{i, i + 1}, chars)
			return string(data[line.start:line.end])
		default:
			return ""
		}
	}
	return ""
}

func mixedCase(s string) bool { return s != strings.ToLower(s) && s != strings.ToUpper(s) }

// scrambled reports whether s changes between capitals, small letters and digits
// more often than names do. Base64 changes at three places in five.
func scrambled(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		if a, b := s[i-1], s[i]; isAlnum(a) && isAlnum(b) && (isUpper(a) != isUpper(b) || isDigit(a) != isDigit(b)) {
			changes++
		}
	}
	return changes*8 >= len(s)*3 && mixedCase(s)
}
