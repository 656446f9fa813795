package pep440

import (
	"cmp"
	"strings"
	"unicode"
)

// preKinds maps the other labels of a pre-release to the normal ones.
var preKinds = map[string]string{"alpha": "a", "beta": "b", "c": "rc", "pre": "rc", "preview": "rc"}

// Parse reads a version in any spelling that PEP 440 allows.
func Parse(s string) (Version, bool) {
	folded := []byte(strings.TrimFunc(s, IsSpace))
	for i, c := range folded {
		folded[i] = lower(c)
	}
	public, local, hasLocal := strings.Cut(string(folded), "+")
	sc := scanner(strings.TrimPrefix(public, "v"))

	v := Version{Epoch: "0"}
	first := sc.number("")
	if first != "" && strings.HasPrefix(string(sc), "!") {
		v.Epoch, first = first, sc.number("!")
	}
	for n := first; n != ""; n = sc.number(".") {
		v.Release = append(v.Release, n)
	}
	v.PreKind, v.Pre = sc.labelled("alpha", "a", "beta", "b", "preview", "pre", "c", "rc")
	v.PreKind = cmp.Or(preKinds[v.PreKind], v.PreKind)
	if v.Post = sc.number("-"); v.Post == "" {
		_, v.Post = sc.labelled("post", "rev", "r")
	}
	_, v.Dev = sc.labelled("dev")
	if hasLocal {
		v.Local = parseLocal(local)
	}
	if sc != "" || v.Release == nil || hasLocal && v.Local == nil {
		return Version{}, false
	}
	return v, true
}

// A scanner is the text that is still to be read.
type scanner string

// number reads a prefix and digits, or nothing if either is absent.
func (sc *scanner) number(prefix string) Number {
	rest, ok := strings.CutPrefix(string(*sc), prefix)
	end := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
	if !ok || end == 0 {
		return ""
	}
	*sc = scanner(rest[end:])
	return Number(trimZeros(rest[:end]))
}

// labelled reads a part such as "-rc.1", whose separators and number are optional.
func (sc *scanner) labelled(labels ...string) (string, Number) {
	start := skipSeparator(string(*sc))
	for _, label := range labels {
		if rest, ok := strings.CutPrefix(start, label); ok {
			*sc = scanner(skipSeparator(rest))
			return label, cmp.Or(sc.number(""), "0")
		}
	}
	return "", ""
}

// parseLocal returns nil if s is not a local version.
func parseLocal(s string) []string {
	parts := strings.Split(strings.ReplaceAll(strings.ReplaceAll(s, "-", "."), "_", "."), ".")
	for i, part := range parts {
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return nil
		}
		if allDigits(part) {
			parts[i] = trimZeros(part)
		}
	}
	return parts
}

func skipSeparator(s string) string {
	if s != "" && isSeparator(s[0]) {
		return s[1:]
	}
	return s
}

func trimZeros(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }
func allDigits(s string) bool        { return strings.Trim(s, "0123456789") == "" }

// IsSpace reports whether r is white space to Python, which has four more control characters than Go's.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }
