package render

import (
	"strings"
	"unicode"
)

// Backslashes do not stop GitHub from linking an address, a mention or an issue
// number: it finds those after the Markdown is read. Only code is left alone,
// so everything but ordinary words is written as code.

// code returns s as a code span.
func code(s string) string { return span(field(s)) }

func span(s string) string {
	s = breakFences(s)
	switch {
	case s == "":
		return ""
	case strings.Contains(s, "`"):
		return "`` " + s + " ``"
	}
	return "`" + s + "`"
}

// breakFences leaves no two backticks together, so that s cannot end a span or
// a block. A longer fence would not do: readers limit the length of fences.
func breakFences(s string) string { return strings.ReplaceAll(s, "``", "`\\x60") }

// prose returns a sentence with each run of unusual words as a code span.
func prose(s string) string {
	var out, run []string
	flush := func() {
		if len(run) == 0 {
			return
		}
		all := strings.Join(run, " ")
		body := strings.TrimRight(all, ",;:.")
		if body == "" {
			body = all
		}
		out, run = append(out, span(body)+all[len(body):]), nil
	}
	quoted := false // inside a `quoted phrase`, which is kept in one piece
	for i, word := range strings.Fields(field(s)) {
		// At the start of a line, "1." and "1)" would open a list.
		opensList := i == 0 && unicode.IsDigit(rune(word[0])) && strings.ContainsAny(word, ".)")
		if quoted || opensList || !ordinary(word) {
			run = append(run, word)
			quoted = quoted != (strings.Count(word, "`")%2 == 1)
			continue
		}
		flush()
		out = append(out, word)
	}
	flush()
	return strings.Join(out, " ")
}

// ordinary reports whether a word means nothing to Markdown or to GitHub: it is
// letters, or a number too short for a commit, with a sentence's punctuation.
func ordinary(word string) bool {
	word = strings.TrimRight(strings.TrimLeft(word, "("), ",;:.)")
	if word == "" || word[0] == '-' || strings.EqualFold(word, "www") {
		return false
	}
	letters := strings.TrimFunc(word, func(r rune) bool { return unicode.IsLetter(r) || r == '-' || r == '\'' }) == ""
	number := len(word) < 7 && strings.Trim(word, "0123456789") == ""
	return letters || number
}
