package pep440

// ValidName reports whether s is a project name: ASCII letters and digits,
// with dots, dashes and underscores allowed between them.
func ValidName(s string) bool {
	for i := range len(s) {
		inside := i > 0 && i < len(s)-1
		if !isAlphanumeric(lower(s[i])) && (!inside || !isSeparator(s[i])) {
			return false
		}
	}
	return s != ""
}

// NormalName returns a name as PEP 503 spells it. Only ASCII letters are
// folded, so that no look-alike can pass for a valid name.
func NormalName(s string) string {
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		switch {
		case !isSeparator(s[i]):
			out = append(out, lower(s[i]))
		case i == 0 || !isSeparator(s[i-1]):
			out = append(out, '-')
		}
	}
	return string(out)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' }
func isSeparator(c byte) bool    { return c == '-' || c == '_' || c == '.' }
