package fieldvalue

import (
	"slices"
	"strings"
	"unicode"
)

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
