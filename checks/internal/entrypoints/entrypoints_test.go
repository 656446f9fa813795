package entrypoints

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/oracle"
)

func TestParse(t *testing.T) {
	f, problem := Parse([]byte("[DEFAULT]\n[DEFAULT]\n[a]b] c\nd = e=f\n\n  [g]\nD=\n"))
	if want := []Entry{{"a]b", "d", "e=f\n[g]", 4}, {"a]b", "D", "", 7}}; problem != nil || !slices.Equal(f.Entries, want) {
		t.Errorf("got %+v and %v, want %+v", f, problem, want)
	}
}

const script = `
import configparser

def answer(text):
    parser = configparser.ConfigParser(delimiters=("=",), interpolation=None)
    parser.optionxform = str
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return None
    groups = {"DEFAULT": parser.defaults(), **parser._sections}
    return [f"{g}|{k}|{' '.join(v.split())}" for g, entries in groups.items() for k, v in entries.items()]
`

func TestAgreesWithConfigparser(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 1))
	lines := strings.Split("[a]|[b] c|[DEFAULT]|[]|[a|[ a ]|[a]]|[]]|a=b|A = b:c [d]|b=|=b|c: d|c=d=e|d = %x ; y|# c|; c||e|[e]=f|f=a\rg=b", "|")
	leads, ends := []string{"", "", "", "", " ", "\t ", "\u00a0", "\f"}, []string{"\n", "\n", "\r\n", " \n"}
	var texts []string
	for range 10_000 {
		s := []string{"[z]\n", "[z]\n", " [z]\nk=v\n", ""}[r.IntN(4)]
		for range r.IntN(6) {
			s += leads[r.IntN(len(leads))] + lines[r.IntN(len(lines))] + ends[r.IntN(len(ends))]
		}
		texts = append(texts, s)
	}
	for i, want := range oracle.Ask[[]string](t, script, texts) {
		file, problem := Parse([]byte(texts[i]))
		var got []string
		for _, e := range file.Entries {
			got = append(got, e.Group+"|"+e.Name+"|"+strings.Join(strings.Fields(e.Value), " "))
		}
		slices.Sort(got)
		slices.Sort(want)
		if (problem != nil) != (want == nil) || !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, %v; want %q", texts[i], got, problem, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("[console_scripts]\na = b.c:d [e]\n f\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := Parse(data)
		for _, e := range file.Entries {
			if module, _, ok := e.Reference(); e.Group == "" || e.Name == "" || ok && module == "" {
				t.Errorf("incomplete entry %+v", e)
			}
		}
	})
}
