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

// prose returns a sentence with its unusual words as code spans. The sentence's
// own punctuation stays outside them, and no span ends inside brackets or quotes.
func prose(s string) string {
	var terms []term
	for rest := strings.Join(strings.Fields(field(s)), " "); rest != ""; {
		var t term
		t, rest = cutTerm(rest)
		// At the start of a line, "1." and "1)" would open a list.
		opensList := len(terms) == 0 && t.before == "" && unicode.IsDigit(rune(t.text[0])) && strings.ContainsAny(t.after, ".)")
		t.isCode = t.marked || opensList || !ordinary(t.text)
		if last := len(terms) - 1; last >= 0 && terms[last].joins(t) {
			terms[last].text, terms[last].after = terms[last].text+" "+t.text, t.after
		} else {
			terms = append(terms, t)
		}
	}
	return strings.Join(mapEach(terms, func(t term) string {
		if t.isCode {
			t.text = span(t.text)
		}
		return t.before + t.text + t.after
	}), " ")
}

// A term is a word, or a phrase in quotes or brackets, between a sentence's punctuation.
type term struct {
	before, text, after string
	// marked says that the text came in backticks.
	marked, isCode bool
}

// joins reports whether two terms make one span, as a flag and its value do.
func (t term) joins(next term) bool {
	return t.isCode && next.isCode && !t.marked && !next.marked && t.after == "" && next.before == ""
}

// cutTerm takes the first term from s, which starts with no space.
func cutTerm(s string) (t term, rest string) {
	start := len(s) - len(strings.TrimLeft(s, "("))
	end, paired := start, start // nothing before paired is the sentence's punctuation
	for end < len(s) && s[end] != ' ' {
		if n := pairLength(s[end:]); n > 0 && (s[end] != '\'' || end == start) {
			end += n
			paired = end
		} else {
			end++
		}
	}
	word, rest := s[:end], strings.TrimPrefix(s[end:], " ")
	stop := paired + len(trimPunctuation(word[paired:]))
	switch {
	case stop == start:
		return term{text: word}, rest
	case word[start] == ':' && stop < end && word[stop] == ':': // an emoji's name
		stop++
	case strings.Count(word[start:stop], ")") > strings.Count(word[start:stop], "("): // as in (a)b
		start = 0
	}
	t = term{before: word[:start], text: word[start:stop], after: word[stop:]}
	if t.text[0] == '`' && pairLength(t.text) == len(t.text) && strings.Trim(t.text, "` ") != "" {
		t.text, t.marked = t.text[1:len(t.text)-1], true
	}
	return t, rest
}

// pairLength returns the length of the quoted or bracketed text that s starts with, or 0.
func pairLength(s string) int {
	kind := strings.IndexByte("([{\"'`", s[0])
	if kind < 0 {
		return 0
	}
	closer, depth := ")]}\"'`"[kind], 1
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && closer == '"':
			i++
		case s[i] == closer:
			if depth--; depth == 0 {
				return i + 1
			}
		case s[i] == s[0]:
			depth++
		}
	}
	return 0
}

// trimPunctuation removes what a sentence puts after a word. Two dots belong to a path.
func trimPunctuation(word string) string {
	for word != "" && strings.ContainsAny(word[len(word)-1:], ",;:.!?)") && !strings.HasSuffix(word, "..") {
		word = word[:len(word)-1]
	}
	return strings.TrimSuffix(word, "'s")
}

// ordinary reports whether a word means nothing to Markdown or to GitHub: it is
// letters, a number too short for a commit, or the name of a standard.
func ordinary(word string) bool {
	if word[0] == '-' || strings.EqualFold(word, "www") {
		return false
	}
	letters := strings.TrimFunc(word, func(r rune) bool { return unicode.IsLetter(r) || r == '-' || r == '\'' }) == ""
	number := len(word) < 7 && strings.Trim(word, "0123456789") == ""
	return letters || number || word == "SHA-256" || word == "UTF-8"
}
