package pep440

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

const oracle = `
import json, sys
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

def version(text):
    try:
        return Version(text)
    except InvalidVersion:
        return None

def name(text):
    try:
        return canonicalize_name(text, validate=True)
    except InvalidName:
        return ""

texts = json.load(sys.stdin.buffer)
versions = [version(text) for text in texts]
rank = {v: i for i, v in enumerate(sorted({v for v in versions if v is not None}))}
json.dump([{"Name": name(text), "Normal": "" if v is None else str(v), "Rank": rank.get(v, -1),
            "Pre": v is not None and v.is_prerelease} for text, v in zip(texts, versions)], sys.stdout)
`

// spelling returns a version, or something close to one.
func spelling(r *rand.Rand) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	maybe := func(s string) string { return pick("", "", s) }
	number := func() string { return pick("0", "0", "1", "1", "01", "2", "10", "99999999999999999999999") }
	part := func(labels ...string) string {
		return maybe(pick("", "", ".", "-", "_") + pick(labels...) + pick("", "", ".", "-", "_") + pick("", number(), number()))
	}
	s := maybe(pick("v", "V")) + maybe(maybe(number()+"!")) + pick("1", "1", number()) + maybe("."+number()) + maybe(".0") +
		part("a", "alpha", "b", "Beta", "c", "RC", "pre", "preview") + part("post", "rev", "r", "-") + part("dev", "DEV") +
		maybe("+"+pick("a", "B", "1a", number())+maybe(pick(".", "-", "_")+pick("a", "007", number())))
	if r.IntN(3) == 0 {
		at := r.IntN(len(s) + 1)
		s = s[:at] + pick(".", "-", "_", "+", "!", "v", "x", "1", " ", "\n", "\x1c", "\u00a0", "\u212a", "\u017f", "\u0661", "*") + s[min(len(s), at+r.IntN(2)):]
	}
	return s
}

func TestAgreesWithPackaging(t *testing.T) {
	r := rand.New(rand.NewPCG(440, 503))
	texts := []string{"", " ", "v", "1.", ".1", "1..2", "1+", "a", "A__b.-C", "-a", "a\n", "1.0a-1", "1.0a--1", "1.0-1-1"}
	for range 20_000 {
		texts = append(texts, spelling(r))
	}
	input, _ := json.Marshal(texts)
	cmd := exec.Command(need.Tool(t, "python"), "-I", "-c", oracle)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers []struct {
		Name, Normal string
		Rank         int
		Pre          bool
	}
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(texts) {
		t.Fatalf("%d answers: %v", len(answers), err)
	}

	ofRank := map[int]string{}
	for i, want := range answers {
		s := texts[i]
		if valid := ValidName(s); valid != (want.Name != "") || valid && NormalName(s) != want.Name {
			t.Fatalf("name %q: got %v, %q; want %q", s, valid, NormalName(s), want.Name)
		}
		if v, ok := Parse(s); ok != (want.Rank >= 0) || v.String() != want.Normal || v.IsPrerelease() != want.Pre {
			t.Fatalf("version %q: got %+v, %v; want %+v", s, v, ok, want)
		}
		if twin, seen := ofRank[want.Rank]; seen && want.Rank >= 0 && (!Equal(s, twin) || Compare(s, twin) != 0) {
			t.Fatalf("%q and %q should be equal", s, twin)
		}
		ofRank[want.Rank] = s
	}
	for rank := 1; rank < len(ofRank)-1; rank++ {
		if older, newer := ofRank[rank-1], ofRank[rank]; Compare(older, newer) != -1 || Compare(newer, older) != 1 || Equal(older, newer) {
			t.Fatalf("%q should be older than %q", older, newer)
		}
	}
	if len(ofRank) < 2000 {
		t.Errorf("only %d distinct versions were compared", len(ofRank))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("v1!2.0-RC.1-2.dev+a_01", "1.0")
	f.Fuzz(func(t *testing.T, a, b string) {
		if v, ok := Parse(a); ok {
			if w, ok := Parse(v.String()); !ok || w.String() != v.String() || v.Compare(w) != 0 {
				t.Errorf("%q is normalised to %q, which reads as %q", a, v, w)
			}
		}
		if order := Compare(a, b); order != -Compare(b, a) || (order == 0) != Equal(a, b) {
			t.Errorf("%q and %q have no one order", a, b)
		}
	})
}
