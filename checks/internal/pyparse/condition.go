package pyparse

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An outcome says when a test has one value: in which Pythons it can, and what else that takes.
type outcome struct {
	minors Minors
	when   When
}

var unknown = outcome{AllMinors, IfOther}

func (a outcome) and(b outcome) outcome { return outcome{a.minors & b.minors, a.when | b.when} }

func (a outcome) or(b outcome) outcome {
	if a.when == b.when {
		return outcome{a.minors | b.minors, a.when}
	}
	return outcome{a.minors | b.minors, IfOther}
}

// branches returns the contexts in which the test just read is true and false.
func (p *parser) branches(c context, test span) (body, rest context) {
	yes, no := unknown, unknown
	if p.saw(wCondition) || p.saw(wName) {
		yes, no = evaluate(p.texts(test, 64))
	}
	body, rest = c.under(yes.when), c.under(no.when)
	body.minors &= yes.minors
	rest.minors &= no.minors
	return body, rest
}

func evaluate(tokens []string) (yes, no outcome) {
	if len(tokens) == 0 || outside(tokens, "if", "lambda", ":=", ",") >= 0 {
		return unknown, unknown
	}
	for _, operator := range []string{"or", "and"} {
		if i := outside(tokens, operator); i >= 0 {
			yes, no = evaluate(tokens[:i])
			yes2, no2 := evaluate(tokens[i+1:])
			if operator == "or" {
				return yes.or(yes2), no.and(no2)
			}
			return yes.and(yes2), no.or(no2)
		}
	}
	switch last := len(tokens) - 1; {
	case tokens[0] == "not":
		no, yes = evaluate(tokens[1:])
		return yes, no
	case tokens[0] == "(" && outside(tokens, ")") == last:
		return evaluate(tokens[1:last])
	case tokens[last] == "TYPE_CHECKING" && (last == 0 || last == 2 && tokens[1] == "."):
		return outcome{AllMinors, IfTypeChecking}, outcome{AllMinors, Always}
	}
	switch text := strings.ReplaceAll(strings.Join(tokens, ""), "'", `"`); text {
	case `__name__=="__main__"`, `"__main__"==__name__`:
		return outcome{AllMinors, IfMain}, outcome{AllMinors, Always}
	case `__name__!="__main__"`:
		return outcome{AllMinors, Always}, outcome{AllMinors, IfMain}
	default:
		return compareVersion(text)
	}
}

// outside returns the index of the first of these tokens that is in no brackets, or -1.
func outside(tokens []string, wanted ...string) int {
	depth := 0
	for i, text := range tokens {
		switch text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 && slices.Contains(wanted, text) {
			return i
		}
	}
	return -1
}

var versionTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:_?sys\.)?version_info(?:(|\[0?:[123]\])([<>]=?|[=!]=)\((\d{1,3}(?:,\d{1,3}){0,2}),?\)|` +
		`(\[[01]\]|\.major|\.minor)([<>]=?|[=!]=)(\d{1,3}))$`)
})

// versionParts says which items of sys.version_info a suffix selects.
var versionParts = map[string]span{
	"": {0, 4}, "[:1]": {0, 1}, "[:2]": {0, 2}, "[:3]": {0, 3}, "[0]": {0, 1}, ".major": {0, 1}, "[1]": {1, 2}, ".minor": {1, 2},
}

func compareVersion(test string) (yes, no outcome) {
	found := versionTest().FindStringSubmatch(test)
	if found == nil {
		return unknown, unknown
	}
	part, operator := versionParts[strings.Replace(found[1]+found[4], "0:", ":", 1)], found[2]+found[5]
	var other []int
	for text := range strings.SplitSeq(found[3]+found[6], ",") {
		n, _ := strconv.Atoi(text) // the pattern allows only digits
		other = append(other, n)
	}
	for minor := range 32 {
		for _, micro := range []int{0, other[len(other)-1], 1000} {
			order := slices.Compare([]int{3, minor, micro, 0}[part.from:part.to], other)
			if strings.Contains(operator, "<=>"[order+1:order+2]) != (operator == "!=") {
				yes.minors |= 1 << minor
			} else {
				no.minors |= 1 << minor
			}
		}
	}
	if yes.when, no.when = IfVersion, IfVersion; (yes.minors&no.minors)>>Oldest != 0 { // it depends on the micro version
		yes.when, no.when = IfOther, IfOther
	}
	return yes, no
}
