// Package fieldvalue validates the small formats inside core metadata as PyPI
// does. Each function returns what was expected instead, or "" for a good value.
package fieldvalue

import (
	"mime"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Line validates a value that must not span lines.
func Line(s string) string {
	if strings.ContainsAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029") {
		return "a single line"
	}
	return ""
}

// ContentType validates a Description-Content-Type.
func ContentType(s string) string {
	kind, params, err := mime.ParseMediaType(s)
	charset, hasCharset := params["charset"]
	variant, hasVariant := params["variant"]
	switch {
	case err != nil || Line(s) != "" || kind != "text/plain" && kind != "text/x-rst" && kind != "text/markdown":
		return "text/markdown, text/x-rst or text/plain, with any parameters as ; name=value"
	case hasCharset && !strings.EqualFold(charset, "UTF-8"):
		return "the charset UTF-8"
	case hasVariant && kind == "text/markdown" && variant != "GFM" && variant != "CommonMark":
		return "the variant GFM or CommonMark"
	}
	return ""
}

// LicensePath validates a License-File.
func LicensePath(s string) string {
	if strings.Contains(s, "..") || strings.ContainsAny(s, `*\`) || path.IsAbs(s) || path.Clean(s) != s || strings.Index(s, ":/") == 1 {
		return "a plain relative path with forward slashes, and no .. or *"
	}
	return ""
}

const keywords = "False None True and as assert async await break class continue def del elif else except finally for " +
	"from global if import in is lambda nonlocal not or pass raise return try while with yield"

// ImportName validates an Import-Name or Import-Namespace.
func ImportName(s string) string {
	name, option, hasOption := strings.Cut(s, ";")
	reserved := strings.Fields(keywords)
	for part := range strings.SplitSeq(strings.TrimRightFunc(name, unicode.IsSpace), ".") {
		if !isIdentifier(part) || slices.Contains(reserved, part) {
			return "Python identifiers joined by dots, none of them a keyword"
		}
	}
	if hasOption && strings.TrimLeftFunc(option, unicode.IsSpace) != "private" {
		return "only private after the semicolon"
	}
	return ""
}

func isIdentifier(s string) bool {
	for i, r := range s {
		starts := r == '_' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start)
		if !starts && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc, unicode.Other_ID_Continue)) {
			return false
		}
	}
	return s != ""
}

// URL validates a link. PyPI escapes most odd characters itself, and lets any host pass.
func URL(s string) string {
	scheme, rest, ok := strings.Cut(s, ":")
	if !ok || !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "a URL that starts with https:// or http://"
	}
	rest, _, _ = strings.Cut(rest, "#")
	if after, hasHost := strings.CutPrefix(rest, "//"); hasHost {
		rest = strings.TrimLeftFunc(after, func(r rune) bool { return !strings.ContainsRune(`/?\`, r) })
		host := after[:len(after)-len(rest)]
		if i := strings.LastIndexByte(host, ':'); i > 0 {
			if port, err := strconv.Atoi(host[i+1:]); err == nil && port > 65535 {
				return "a port of 65535 at most"
			}
		}
	}
	if strings.ContainsAny(rest, "[]") {
		return "a URL with its square brackets written as %5B and %5D"
	}
	return ""
}

// Email validates an Author-email or Maintainer-email. PyPI looks only at a value
// in which Python finds exactly one address, so a list always passes.
func Email(s string) string {
	address := singleAddress(s)
	if address == "" {
		return ""
	}
	local, domain, _ := strings.Cut(address, "@")
	labels := strings.Split(strings.ToLower(domain), ".")
	last := labels[len(labels)-1]
	badAtom := func(atom string) bool { return !consistsOf(atom, "!#$%&'*+-/=?^_`{|}~") }
	badLabel := func(l string) bool {
		return !consistsOf(l, "-") || l[0] == '-' || l[len(l)-1] == '-' || len([]rune(l)) > 63
	}
	switch {
	case len(address) > 254 || len(labels) < 2 || slices.ContainsFunc(strings.Split(local, "."), badAtom) ||
		slices.ContainsFunc(labels, badLabel) || unicode.IsDigit(rune(last[len(last)-1])):
		return "an address such as name@example.org or Name <name@example.org>"
	case slices.Contains([]string{"arpa", "invalid", "local", "localhost", "onion", "test"}, last):
		return "an address in a public domain, which ." + last + " is not"
	}
	return ""
}

func consistsOf(s, marks string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		if r > unicode.MaxASCII {
			return unicode.In(r, unicode.Z, unicode.C)
		}
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

// singleAddress returns the address in the usual forms, and "" for a list or for
// anything so odd that Python's reading of it is in doubt.
func singleAddress(s string) string {
	s = strings.TrimSpace(stripComments(s))
	if name, rest, angled := strings.Cut(s, "<"); angled {
		inside, closed := strings.CutSuffix(rest, ">")
		if !closed || strings.ContainsAny(name, `@,;:>[]`) {
			return ""
		}
		s = strings.TrimSpace(inside)
	} else if _, member, grouped := strings.Cut(s, ":"); grouped && !strings.ContainsAny(s, "@, ") {
		s = member // a URL reads as a group with one member
	}
	local, domain, at := strings.Cut(s, "@")
	if strings.ContainsAny(s, `,;:<>[]`) || s == `""` || at && (local == "" || domain == "" || strings.ContainsAny(domain, "@\" \t\r\n")) {
		return ""
	}
	return strings.NewReplacer(" .", ".", ". ", ".").Replace(strings.TrimSpace(local)) + s[len(local):]
}

// stripComments drops comments and empties quoted strings. It returns "" if one is not closed.
func stripComments(s string) string {
	var out []byte
	depth, quoted := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && (quoted || depth > 0):
			i++
		case c == '"' && depth == 0:
			quoted, out = !quoted, append(out, c)
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return ""
			}
		case depth == 0:
			out = append(out, c)
		}
	}
	if quoted || depth > 0 {
		return ""
	}
	return string(out)
}
