package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
)

type record = evidence.Record

func edited(t *testing.T, edit func(*record)) *record {
	t.Helper()
	r, err := evidence.Parse(sample(t))
	must(t, err)
	edit(r)
	return r
}

func TestParseRefuses(t *testing.T) {
	for want, edit := range map[string]func(*record){
		"its _type":         func(r *record) { r.Type += "0" },
		"its predicateType": func(r *record) { r.PredicateType += "0" },
		"never writes":      func(r *record) { r.Predicate.Manifest.Path = "steps/../../x" },
	} {
		data, err := evidence.Marshal(edited(t, edit))
		must(t, err)
		if _, err := evidence.Parse(data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("err = %v, want %q", err, want)
		}
	}
}

// The message shows that the intended condition fired, and not a later one.
func TestContradictionNamesItsCause(t *testing.T) {
	for _, c := range []struct {
		want string
		edit func(*record)
	}{
		{"names no files", func(r *record) { r.Subject, r.Predicate.Files = nil, nil }},
		{"lists no packages", func(r *record) { r.Predicate.Packages = nil }},
		{"of a trial", func(r *record) { r.Predicate.Trial = true }},
		{"lists no steps", func(r *record) { r.Predicate.Steps, r.Predicate.Config.Steps = nil, nil }},
		{"no helper ran", func(r *record) { r.Predicate.RulesOnly = true }},
		{"nor a rule", func(r *record) {
			p := &r.Predicate
			p.RulesOnly, p.Steps, p.Config.Steps, p.Rules.Ran = true, nil, nil, nil
		}},
		{"configuration is strict", func(r *record) { r.Predicate.Config.Strict = true }},
		{"contains a warning", func(r *record) {
			r.Predicate.Strict, r.Predicate.Findings = true, []checks.Finding{checks.New("stray-file", "x")}
		}},
		{"names no manifest", func(r *record) { r.Predicate.Manifest.Path = "" }},
		{"error of the rule", func(r *record) { r.Predicate.Findings = []checks.Finding{checks.New("candidate-empty", "x")} }},
		{"did not pass", func(r *record) { r.Predicate.Steps[0].ExitCode = new(1) }},
		{"is repeated", func(r *record) {
			r.Subject, r.Predicate.Files = append(r.Subject, r.Subject[0]), append(r.Predicate.Files, r.Predicate.Files[0])
		}},
		{"not described", func(r *record) { r.Predicate.Files[0].Name = "other.whl" }},
		{"not a file name", func(r *record) { r.Subject[0].Name, r.Predicate.Files[0].Name = "a/x.whl", "a/x.whl" }},
		{"not those of its files", func(r *record) { r.Predicate.Packages = append(r.Predicate.Packages, r.Predicate.Packages[0]) }},
	} {
		if err := edited(t, c.edit).Contradiction(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("err = %v, want %q", err, c.want)
		}
	}
}
