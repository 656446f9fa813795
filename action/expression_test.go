//go:build unix

package action

import (
	"regexp"
	"strconv"
	"strings"
)

// This file evaluates the expressions that action.yml uses: names and quoted
// words, joined by ==, !=, && and ||. It panics at any other.

var (
	expression = regexp.MustCompile(`\$\{\{ (.+?) \}\}`)
	comparison = regexp.MustCompile(`^([a-z._-]+|'[a-z]*')(?: ([=!]=) ([a-z.-]+|'[a-z]*'))?$`)
)

func expand(text string, context map[string]string) string {
	return expression.ReplaceAllStringFunc(text, func(e string) string {
		value, _ := evaluate(expression.FindStringSubmatch(e)[1], context)
		return value
	})
}

func holds(condition string, context map[string]string, failed bool) bool {
	condition, always := strings.CutPrefix(condition, "always() && ")
	if condition == "" || failed && !always {
		return !failed
	}
	_, truth := evaluate(condition, context)
	return truth
}

// evaluate gives, as the runner does, the value of the operand that decides && or ||.
func evaluate(e string, context map[string]string) (value string, truth bool) {
	for _, operator := range []string{" || ", " && "} {
		if left, right, ok := strings.Cut(e, operator); ok {
			if value, truth = evaluate(left, context); truth == (operator == " || ") {
				return value, truth
			}
			return evaluate(right, context)
		}
	}
	operand := func(word string) string {
		if word[0] == '\'' {
			return strings.Trim(word, "'")
		}
		return context[word]
	}
	parts := comparison.FindStringSubmatch(e)
	if parts == nil {
		panic("cannot evaluate " + e)
	}
	if value = operand(parts[1]); parts[2] == "" {
		return value, value != ""
	}
	truth = strings.EqualFold(value, operand(parts[3])) == (parts[2] == "==")
	return strconv.FormatBool(truth), truth
}
