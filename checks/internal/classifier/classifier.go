// Package classifier tells a mistaken Trove classifier from one that PyPI may
// have added since this list was made.
package classifier

import (
	_ "embed" // for the list
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/suggest"
)

// A Verdict is what is known of a classifier.
type Verdict int

// The verdicts. PyPI is sure to refuse all but Known and New.
const (
	Mistaken Verdict = iota
	Deprecated
	Private
	New
	Known
)

const separator = " :: "

//go:embed classifiers.txt
var list string

type index struct {
	byNormalForm map[string]string
	children     map[string][]string // from the levels above, joined, to the next
	byLast       map[string][]string
}

// The index is needed only for a classifier that is not in the list.
var load = sync.OnceValue(func() index { return newIndex(list) })

func newIndex(list string) index {
	x := index{map[string]string{}, map[string][]string{}, map[string][]string{}}
	for line := range strings.Lines(list) {
		if line[0] == '#' || strings.Contains(line, "\t") {
			continue
		}
		c := strings.TrimSpace(line)
		levels := strings.Split(c, separator)
		x.byNormalForm[normalize(c)] = c
		x.byLast[levels[len(levels)-1]] = append(x.byLast[levels[len(levels)-1]], c)
		for i, level := range levels {
			if above := strings.Join(levels[:i], separator); !slices.Contains(x.children[above], level) {
				x.children[above] = append(x.children[above], level)
			}
		}
	}
	return x
}

// listed maps each classifier to "" or, if it is deprecated, to what follows it.
var listed = sync.OnceValue(func() map[string]string {
	all := make(map[string]string, 1024)
	for line := range strings.Lines(list) {
		if line[0] != '#' {
			c, instead, _ := strings.Cut(strings.TrimSpace(line), "\t")
			all[c] = instead
		}
	}
	return all
})

// Judge returns the verdict on a classifier, and any better one to use.
func Judge(c string) (v Verdict, instead string) {
	if after, ok := listed()[c]; ok && after == "" {
		return Known, ""
	} else if ok {
		return Deprecated, strings.TrimPrefix(after, "-")
	}
	return load().judge(c)
}

// judge is Judge for a classifier that is not in the index.
func (x index) judge(c string) (v Verdict, instead string) {
	if known, ok := x.byNormalForm[normalize(c)]; ok {
		return Mistaken, known
	}
	levels := each.Map(strings.Split(c, "::"), func(level string) string { return strings.Join(strings.Fields(level), " ") })
	if strings.EqualFold(levels[0], "Private") {
		return Private, ""
	}
	if slices.Contains(levels, "") {
		return Mistaken, ""
	}
	if known := x.withLevelsLeftOut(levels); known != "" {
		return Mistaken, known
	}
	if known := x.findMisplaced(c, levels); known != "" {
		return Mistaken, known
	}
	fixed, isNew := x.fixTypos(levels)
	// No stage will be added, and a new licence would be one that the OSI approved.
	closed := levels[0] == "License" && (len(levels) != 3 || levels[1] != "OSI Approved") || levels[0] == "Development Status"
	switch {
	case fixed != c:
		return Mistaken, fixed
	case !isNew || closed || len(levels) < 2:
		return Mistaken, ""
	}
	return New, ""
}

// normalize drops what people get wrong without changing the meaning.
func normalize(s string) string {
	noise := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:,"'-`, r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(s, noise), ""))
}

// withLevelsLeftOut finds "Operating System :: POSIX :: Linux" from its two ends.
func (x index) withLevelsLeftOut(levels []string) string {
	last := levels[len(levels)-1]
	if pep440.Valid(last) {
		return ""
	}
	for _, known := range x.byLast[last] {
		full := strings.Split(known, separator)
		if full[0] == levels[0] && !slices.ContainsFunc(levels, func(l string) bool { return !slices.Contains(full, l) }) {
			return known
		}
	}
	return ""
}

// findMisplaced finds the classifier in one that lost its start, ran into the next
// because a comma is missing, or has a Python version at the wrong level.
func (x index) findMisplaced(c string, levels []string) string {
	last, tops := levels[len(levels)-1], x.children[""]
	for _, top := range tops {
		if at := strings.Index(c[1:], top+separator) + 1; at > 0 && x.byNormalForm[normalize(c[:at])] != "" && !strings.HasSuffix(c[:at], separator) {
			return x.byNormalForm[normalize(c[:at])]
		}
	}
	if !slices.Contains(tops, levels[0]) && len(levels) > 1 {
		for _, known := range x.byLast[last] {
			if strings.HasSuffix(known, " "+c) {
				return known
			}
		}
	}
	const python = "Programming Language :: Python"
	if above := strings.Join(levels[:len(levels)-1], separator); isNumber(last) && (above == "Programming Language" || above == python+separator+last[:1]) {
		return x.byNormalForm[normalize(python+separator+last)]
	}
	return ""
}

// fixTypos corrects each mistyped level, up to the first that may be new.
func (x index) fixTypos(levels []string) (fixed string, isNew bool) {
	for i, level := range levels {
		siblings := x.children[strings.Join(levels[:i], separator)]
		if slices.Contains(siblings, level) {
			continue
		}
		meant := intendedLevel(level, siblings)
		if meant == "" && i > 0 && levels[0] != "Framework" && levels[0] != "Programming Language" { // there, Django is not short for Django CMS
			meant = expandAbbreviation(level, siblings, levels[0] == "License")
		}
		if isNew = meant == ""; isNew {
			break
		}
		levels[i] = meant
	}
	return strings.Join(levels, separator), isNew
}

func intendedLevel(level string, siblings []string) string {
	if isNumber(level) {
		return intendedNumber(level, siblings)
	}
	for _, s := range siblings {
		// "3.10+", "3.x", or a stage with the wrong number or name.
		loose := isNumber(s) && strings.TrimLeft(strings.TrimRight(level, "+.x*"), "<>=~^ ") == s
		number, name, stage := strings.Cut(s, " - ")
		if loose || normalize(s) == normalize(level) || stage && (strings.HasSuffix(level, name) || strings.HasPrefix(level, number+" ")) {
			return s
		}
	}
	near, _ := suggest.Nearest(level, siblings)
	if len(level) < 4 || withoutDigits(near) == withoutDigits(level) {
		return "" // too short to tell, or another version, such as Windows 12
	}
	return near
}

// intendedNumber takes 310 and 3.10.2 for 3.10, and any other number for a new one.
func intendedNumber(level string, siblings []string) string {
	meant, dots := "", 0
	for _, s := range each.Filter(siblings, isNumber) {
		if len(level) > 2 && strings.ReplaceAll(s, ".", "") == level {
			return s
		}
		dots = max(dots, strings.Count(s, "."))
		if strings.HasPrefix(level, s+".") && len(s) > len(meant) {
			meant = s
		}
	}
	if dots == 0 || strings.Count(level, ".") <= dots {
		return ""
	}
	return meant
}

func isNumber(s string) bool { return s != "" && withoutDigits(s) == "" && !strings.HasSuffix(s, ".") }

func withoutDigits(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == '.' || '0' <= r && r <= '9' }), "")
}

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
