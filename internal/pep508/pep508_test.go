package pep508

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/testkit/oracle"
)

type speller struct{ *rand.Rand }

func (r speller) pick(options ...string) string { return options[r.IntN(len(options))] }
func (r speller) maybe(s string) string         { return r.pick("", "", s) }
func (r speller) blank() string                 { return r.pick("", "", " ", "\t") }

func (r speller) version() string {
	return r.maybe(r.maybe(r.pick("v", "1!"))) + r.pick("1", "1", "2") + r.pick("", ".0", ".0", ".1", ".0.1") +
		r.maybe(r.pick("a1", "RC1")) + r.maybe(r.pick(".post1", "-2")) + r.maybe(r.pick(".dev0", ".dev1")) + r.maybe(r.maybe("+x"))
}

func (r speller) specifiers() string {
	s := r.pick("==", "!=", "~=", "<", "<=", ">", ">=", "===") + r.blank() + r.pick(r.version(), r.version(), r.version(), "1.*", "1.0.*")
	if r.IntN(4) == 0 {
		s += r.blank() + "," + r.blank() + r.specifiers()
	}
	return s
}

func (r speller) marker(depth int) string {
	if depth > 0 && r.IntN(2) == 0 {
		s := r.marker(depth-1) + r.pick(" and ", " or ") + r.marker(depth-1)
		return r.pick(s, "("+r.blank()+s+")")
	}
	sides := []string{r.pick("python_version", "os.name", "extra", "python_implementation", "extras_"), r.pick(`"3.9"`, `'a'`, `'b"'`, `""`)}
	first := r.IntN(2)
	return sides[first] + r.pick("==", " != ", "<", ">= ", " in ", " not  in ", "~=", "===") + sides[1-first]
}

func (r speller) requirement() string {
	s := r.pick("a", "A.b-c", "a_1") + r.blank() + r.maybe(r.pick("[]", "[x]", "[ x , Y_z ]")) + r.blank() +
		r.pick("", r.specifiers(), "("+r.specifiers()+")", "@ https://a.org/b;c ")
	return s + r.pick("", r.blank()+";"+r.blank()+r.marker(2))
}

func (r speller) spoil(s string) string {
	if r.IntN(2) == 0 {
		return s
	}
	at := r.IntN(len(s) + 1)
	return s[:at] + r.pick("", " ", ",", ";", "(", ")", "[", "]", ".", "-", "_", "*", "=", "@", "'", "x", "\n", "é", "\u00a0") + s[min(len(s), at+r.IntN(2)):]
}

const requirementOracle = `
from packaging.requirements import InvalidRequirement, Requirement

def show(m):
    if isinstance(m, tuple):
        return " ".join(part.serialize() for part in m)
    groups = [[]]
    for item in m:
        if item == "or":
            groups.append([])
        elif item != "and":
            groups[-1].append(show(item))
    def join(op, terms):
        return terms[0] if len(terms) == 1 else "(" + op.join(terms) + ")"
    return join(" or ", [join(" and ", group) for group in groups])

def answer(text):
    try:
        r = Requirement(text)
    except InvalidRequirement:
        return None
    return [r.name, ",".join(sorted(r.extras)), ",".join(sorted({str(s) for s in r.specifier})), r.url or "",
            show(r.marker._markers) if r.marker else ""]
`

func TestRequirementsAgreeWithPackaging(t *testing.T) {
	r := speller{rand.New(rand.NewPCG(508, 1))}
	texts := []string{"", "a_", "a>=1,", "a,", "a>=1,,<2", "a()", "a===", "a@", `a;os_name=="\"`}
	for range 12_000 {
		texts = append(texts, r.spoil(r.requirement()))
	}
	valid := 0
	for i, want := range oracle.Ask[[]string](t, requirementOracle, texts) {
		var got []string
		req, err := ParseRequirement(texts[i])
		if err == nil {
			valid++
			got = []string{req.Name, joinSet(req.Extras, ","), joinSet(strings.Split(req.Specifiers.String(), ","), ","), req.URL, req.Marker.String()}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", texts[i], got, err, want)
		}
	}
	if valid < 3000 || valid > 9000 {
		t.Errorf("%d were valid; want a mix", valid)
	}
}

const specifierOracle = `
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

def answer(pair):
    try:
        return "in" if SpecifierSet(pair[0]).contains(Version(pair[1]), prereleases=True) else "out"
    except InvalidSpecifier:
        return "invalid"
`

func TestSpecifiersAgreeWithPackaging(t *testing.T) {
	r := speller{rand.New(rand.NewPCG(508, 2))}
	var pairs [][2]string
	for range 20_000 {
		pairs = append(pairs, [2]string{r.pick(r.specifiers(), r.spoil(r.specifiers())), r.version()})
	}
	for i, want := range oracle.Ask[string](t, specifierOracle, pairs) {
		v, _ := pep440.Parse(pairs[i][1])
		got := "out"
		if all, err := ParseSpecifiers(pairs[i][0]); err != nil {
			got = "invalid"
		} else if all.Contains(v) {
			got = "in"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", pairs[i], got, want)
		}
	}
}

func TestMeaning(t *testing.T) {
	meaning := func(s string) string {
		r, err := ParseRequirement("a" + s)
		if err != nil {
			t.Fatal(err)
		}
		return r.Specifiers.Key() + ";" + joinSet(r.Marker.Cases(), " or ")
	}
	groups := [][]string{
		{"", "()"}, {">=1.9,<2", "~=1.9", "<2.0,>=1.9.0,>1,!=0.*,!=3"}, {"~=1.9.0", "==1.9.*", ">=1.9,<1.10"}, {">1.9,<2"},
		{">=1.9"}, {">=1.9,!=1.*"}, {"==1.9", "==1.9.0"}, {"!=1.9"}, {"!=1.9.*"},
		{`;python_version>"3.9"`, `;python_full_version>="3.10.0"`, `;"3.10"<=python_version`}, {`;python_full_version>"3.9"`},
		{`;python_version=="3.9"`, `;python_full_version=="3.9.*"`, `;python_version>="3.9" and python_version<"3.10"`},
		{`;os_name in "a"`}, {`;"a" in os_name`},
		{`;extra=="a" and (os_name=="b" or os_name=="c")`, `;os_name=="c" and extra=="A" or extra=="a" and os_name=="b"`},
		{`;extra=="a" and os_name=="b" or os_name=="c"`},
	}
	seen := map[string]bool{}
	for _, group := range groups {
		first := meaning(group[0])
		if seen[first] || slices.ContainsFunc(group, func(s string) bool { return meaning(s) != first }) {
			t.Errorf("%q should have one meaning, of their own", group)
		}
		seen[first] = true
	}
}

func TestLimits(t *testing.T) {
	for _, s := range []string{"a;" + strings.Repeat("(", 50_000), strings.Repeat("a", MaxLength+1)} {
		if _, err := ParseRequirement(s); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("got %v, want the limit named", err)
		}
	}
	r, err := ParseRequirement("a;" + strings.Repeat(`(os_name=="a" or os_name=="b") and `, 500) + `extra=="c"`)
	if err != nil || len(r.Marker.Cases()) > maxCases {
		t.Errorf("a long marker was refused or multiplied out: %v", err)
	}
}

func FuzzParseRequirement(f *testing.F) {
	f.Add(`a[b,c] (>=1.0,!=2.*) ; python_version > "3.9" and ('x' not in os.name or extra == "d")`)
	f.Fuzz(func(t *testing.T, s string) {
		r, err := ParseRequirement(s)
		if err != nil || r.Marker == nil || strings.Count(s, "(") > MaxDepth/4 || len(s) > MaxLength/4 {
			return
		}
		if again, err := ParseRequirement("a;" + r.Marker.String()); err != nil || !reflect.DeepEqual(again.Marker.Cases(), r.Marker.Cases()) {
			t.Errorf("the marker of %q changes when it is read again: %v", s, err)
		}
	})
}

func FuzzParseSpecifiers(f *testing.F) {
	f.Add("~=1.9, !=1!2.*, <3rc1, ===x", "1.9.post1+a")
	f.Fuzz(func(t *testing.T, s, version string) {
		all, err := ParseSpecifiers(s)
		v, ok := pep440.Parse(version)
		if err != nil || !ok {
			return
		}
		if again, err := ParseSpecifiers(all.String()); err != nil || again.Key() != all.Key() || again.Contains(v) != all.Contains(v) {
			t.Errorf("%q changes when it is read again: %v", s, err)
		}
	})
}
