package render

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
)

// In these cases ´ stands for a backtick.
func TestProse(t *testing.T) {
	backticks := strings.NewReplacer("´", "`").Replace
	for in, want := range map[string]string{
		"see GH-12, or 1234567 and :smile: (row 2).":  "see ´GH-12´, or ´1234567´ and ´:smile:´ (row 2).",
		"a record (--digest or --key would prove it)": "a record (´--digest´ or ´--key´ would prove it)",
		"not asked for (--replay).":                   "not asked for (´--replay´).",
		"(see a.py, b.py); is it c.py?":               "(see ´a.py´, ´b.py´); is it ´c.py´?",
		"give --tag v1.2.3, please":                   "give ´--tag v1.2.3´, please",
		"(run ´skillgate lock --yes´) first":          "(run ´skillgate lock --yes´) first",
		"use ´build´.":                                "use ´build´.",
		`the waiver ("a test key, \"x\" only") ended`: `the waiver (´"a test key, \"x\" only"´) ended`,
		"No module named 'a b'.":                      "No module named ´'a b'´.",
		"calls f(a, (b) c), then demo[x, y].":         "calls ´f(a, (b) c)´, then ´demo[x, y]´.",
		"a.py's SHA-256 isn't the users' one":         "´a.py´'s SHA-256 isn't the users' one",
		"(a)b and ../.. and . and )":                  "´(a)b´ and ´../..´ and ´.´ and ´)´",
		"1. one":                                      "´1´. one",
		"a lone ´ stays":                              "a lone ´´ ´ ´´ stays",
	} {
		same(t, prose(backticks(in)), backticks(want))
	}
}

func TestNoSpanInARulesWordsSplitsABracket(t *testing.T) {
	for _, rule := range checks.Rules() {
		for _, sentence := range []string{rule.Summary, rule.Fix} {
			for i, part := range strings.Split(prose(sentence), "`") {
				for _, pair := range []string{"()", "[]", "{}"} {
					if i%2 == 1 && strings.Count(part, pair[:1]) != strings.Count(part, pair[1:]) {
						t.Errorf("%s: %s", rule.ID, prose(sentence))
					}
				}
			}
		}
	}
}
