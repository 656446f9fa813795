package classifier

import (
	"slices"
	"strings"
	"unicode"
)

// expandAbbreviation returns the sibling that a level is short for: Science for
// Science/Research, AI for Artificial Intelligence, or, among licences, Apache
// 2.0 for Apache Software License. Another version of a sibling is not short for it.
func expandAbbreviation(level string, siblings []string, licence bool) string {
	if slices.ContainsFunc(siblings, func(s string) bool { return withoutDigits(s) == withoutDigits(level) }) {
		return ""
	}
	said := words(level)
	if licence {
		said = slices.DeleteFunc(said, func(w string) bool {
			return slices.Contains([]string{"", "v", "the", "license", "licence", "version", "clause", "only"}, withoutDigits(w))
		})
	}
	if len(said) == 0 {
		return ""
	}
	for _, s := range slices.SortedStableFunc(slices.Values(siblings), func(a, b string) int { return len(a) - len(b) }) {
		full, initials := words(s), ""
		for _, w := range full {
			initials += w[:1]
		}
		lacks := func(w string) bool {
			return !slices.ContainsFunc(full, func(f string) bool { return singular(f) == singular(w) || licence && licenceName(f) == licenceName(w) })
		}
		if !slices.ContainsFunc(said, lacks) || len(full) > 1 && strings.ToUpper(initials) == level {
			return s
		}
	}
	return ""
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func singular(word string) string {
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

// licenceName is the same for gpl, gpl3 and gplv3.
func licenceName(word string) string { return strings.TrimSuffix(withoutDigits(word), "v") }
