package render

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/gate"
)

// filledReview returns a review with n pairs of changes, and s in all that a branch writes.
func filledReview(s string, n int) *gate.Review {
	r := &gate.Review{Base: gate.ReviewBase{Ref: s, Commit: "abc"}, Risk: gate.RiskHigh, Lock: gate.ReviewLock{Differences: []string{s}}}
	for range n {
		r.Changes = append(r.Changes,
			gate.Change{Kind: "file", Name: s, Action: "changed", Steps: []string{s, s}, Risk: gate.RiskHigh, Reason: "why", Note: s, Diff: []string{" " + s, "+" + s}},
			gate.Change{
				Kind: "permission", Name: s, Action: "changed", Old: s, New: s, Risk: gate.RiskHigh, Reason: "why",
				Flags: []gate.GrantFlag{{Kind: "too-broad", Reason: s}}, Code: []gate.CodeLine{{File: s, Line: 1, Text: s}},
			})
	}
	return r
}

func TestABranchsTextStaysText(t *testing.T) {
	want, _ := shape(ReviewMarkdown(filledReview("x", 1)))
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(markup), 1, 8).Draw(t, "parts"), "")
		var all strings.Builder
		Review(&all, filledReview(s, 1), Options{})
		markdown := ReviewMarkdown(filledReview(s, 1))
		all.WriteString(markdown)
		if !utf8.ValidString(all.String()) || strings.ContainsFunc(all.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("%q is not made visible in:\n%q", s, all.String())
		}
		if got, words := shape(markdown); got != want || strings.ContainsAny(words, "@#<>[]$&*_~`\\/|") {
			t.Fatalf("%q acts as markup in:\n%s\ngot  %s\nwant %s", s, markdown, got, want)
		}
	})
}

func TestAHugeReviewFitsASummary(t *testing.T) {
	markdown := ReviewMarkdown(filledReview(strings.Repeat("x", 2000), 500))
	if len(markdown) >= 1<<20 || !strings.Contains(markdown, "more changes, of high risk or less") {
		t.Errorf("%d bytes, ending %q", len(markdown), markdown[len(markdown)-200:])
	}
}
