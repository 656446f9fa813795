package ruleid

import (
	"strings"
	"unicode"
)

// OfStep names a helper's rule: STEP/RULE. No step's name and no built-in rule
// has a slash. What could end the name in a log, such as a bracket, becomes "_".
func OfStep(step, rule string) string {
	return step + "/" + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:@+", r) {
			return r
		}
		return '_'
	}, rule)
}

// StepOf returns the step whose helper raised a rule, or "" for a built-in rule.
func StepOf(id string) string {
	if step, _, ok := strings.Cut(id, "/"); ok {
		return step
	}
	return ""
}
