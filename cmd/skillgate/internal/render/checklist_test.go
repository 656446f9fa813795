package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestEveryRuleAnswersOneQuestion(t *testing.T) {
	used := map[string]bool{}
	for _, rule := range checks.Rules() {
		family, _, _ := strings.Cut(rule.ID, "-")
		used[family], used[rule.ID] = true, true
		if _, known := questionOf(rule.ID); !known {
			t.Errorf("the family of %s is under no question", rule.ID)
		}
	}
	for _, q := range questions {
		for family := range strings.FieldsSeq(q.families) {
			if !used[family] {
				t.Errorf("%s is listed twice, or has no rule", family)
			}
			delete(used, family)
		}
	}
	for _, rule := range leaveUnread {
		if _, err := checks.Find(rule); err != nil {
			t.Error(err)
		}
	}
}

// clean returns a record in which every question passes.
func clean() *evidence.Predicate {
	p := &accepted().Record.Predicate
	p.Expected = evidence.Expected{From: "tag", Version: "1.0"}
	p.Comparison = &evidence.Comparison{Compared: true, Claimed: true, Same: 3}
	p.Rules = evidence.Rules{
		Ran:     []string{"record-hash", "import-missing", "source-differs", "version-tag"},
		Skipped: map[string]string{"baseline-size": "no baseline was given"},
	}
	return p
}

func resultsOf(p *evidence.Predicate) (results []string, details string) {
	for _, a := range answersOf(p) {
		_, word := a.result()
		results, details = append(results, word), details+a.details()+"\n"
	}
	return results, details
}

func TestNoRuleThatIsOffOrFindsSomethingPasses(t *testing.T) {
	for _, rule := range append(checks.Rules(), checks.Rule{ID: "notes/entry"}, checks.Rule{ID: "newer-rule"}) {
		q, _ := questionOf(rule.ID)
		off := clean()
		off.Rules.Skipped[rule.ID] = "the configuration turns it off"
		cases := []*evidence.Predicate{off}
		for _, severity := range []checks.Severity{checks.Error, checks.Warning, checks.Waived} {
			p := clean()
			p.Findings = []checks.Finding{{Rule: rule.ID, Severity: severity}}
			cases = append(cases, p)
		}
		for _, p := range cases {
			if results, details := resultsOf(p); results[q] == "passed" || !strings.Contains(details, code(rule.ID)) {
				t.Errorf("%s with %v: %v\n%s", rule.ID, p.Findings, results, details)
			}
		}
	}
}

func TestChecklist(t *testing.T) {
	type change = func(*evidence.Predicate)
	finds := func(rule string, severity checks.Severity) change {
		return func(p *evidence.Predicate) { p.Findings = []checks.Finding{{Rule: rule, Severity: severity}} }
	}
	deep := func(kind string, status evidence.Status) change {
		return func(p *evidence.Predicate) {
			p.Deep = &evidence.Deep{Checks: []evidence.DeepCheck{{Kind: kind, Status: status, Detail: "why"}}}
			if kind != "index" {
				p.Deep.Index = "https://index.example"
			}
		}
	}
	generated := func(same int) change {
		return func(p *evidence.Predicate) {
			p.Comparison.Same, p.Comparison.Generated, p.Config.Source.Generated = same, 1, []string{"a/**"}
		}
	}
	tagNotFound := func(tag string) change {
		return func(p *evidence.Predicate) {
			p.Source.Tag, p.Rules.Skipped["source-tag"] = tag, "the checkout has no release tag"
		}
	}
	const ok, part, not = "passed", "partly checked", "not checked"
	for _, c := range []struct {
		change change
		want   []string
		says   string
	}{
		{func(*evidence.Predicate) {}, []string{ok, ok, ok, ok}, "Not checked: building and installing it (needs `--deep`)"},
		{finds("import-missing", checks.Error), []string{ok, "failed", ok, ok}, "Errors: `import-missing`"},
		{finds("secret-file", checks.Waived), []string{"waived", ok, ok, ok}, "Waived: `secret-file`"},
		{finds("notes/entry", checks.Warning), []string{ok, ok, ok, "warned"}, "Warnings: `notes/entry`"},
		{finds("archive-limit", checks.Error), []string{"failed", part, part, ok}, "what could not be read"},
		{finds("gate-incomplete", checks.Error), []string{part, part, part, part}, "when the gate stopped"},
		{func(p *evidence.Predicate) { *p = evidence.Predicate{} }, []string{not, not, not, not}, "no helper ran"},
		{func(p *evidence.Predicate) { p.Steps, p.RulesOnly = nil, true }, []string{ok, ok, ok, not}, "`--rules-only`"},
		{func(p *evidence.Predicate) { p.Comparison = &evidence.Comparison{Reason: "no checkout"} }, []string{ok, ok, not, ok}, "the commit (no checkout)"},
		{func(p *evidence.Predicate) { p.Comparison.Claimed = false }, []string{ok, ok, part, ok}, "HEAD"},
		{func(p *evidence.Predicate) { p.Comparison.Unknown = 2 }, []string{ok, ok, part, ok}, "2 files whose source is not in the checkout"},
		{tagNotFound(""), []string{ok, ok, ok, ok}, "Not checked: where the tag points (the run has none)"},
		{tagNotFound("v1.0"), []string{ok, ok, part, ok}, "Not checked: `source-tag`"},
		{generated(3), []string{ok, ok, ok, ok}, "Not checked: what `source.generated` lists (`a/**`)"},
		{generated(0), []string{ok, ok, part, ok}, "Not checked: what `source.generated` lists (`a/**`)"},
		{func(p *evidence.Predicate) { p.Expected.Version = "" }, []string{ok, ok, part, ok}, "the version (there is no tag"},
		{func(p *evidence.Predicate) { p.Rules.Skipped["typed-marker"] = "a new reason" }, []string{ok, part, ok, ok}, "(a new reason)"},
		{func(p *evidence.Predicate) { p.Steps[0].Status = evidence.StepWarned }, []string{ok, ok, ok, "warned"}, "`manifest`: warned"},
		{func(p *evidence.Predicate) {
			p.Steps = append(p.Steps, evidence.Step{Name: "b", Status: evidence.StepSkipped, Reason: "why"})
		}, []string{ok, ok, ok, part}, "step `b` (why)"},
		{func(p *evidence.Predicate) {
			p.Steps[0].Skill.Source, p.Steps[0].Status = "builtin:install", evidence.StepFailed
		}, []string{ok, "failed", ok, "failed"}, "failed"},
		{func(p *evidence.Predicate) { p.Trial, p.Rules.Skipped["version-local"] = true, "this is a trial" }, []string{ok, ok, part, ok}, "Not checked: the tag,"},
		{deep("index", evidence.StepSkipped), []string{part, ok, ok, ok}, "the last release (needs an index"},
		{func(p *evidence.Predicate) {
			deep("index", evidence.StepWarned)(p)
			p.Deep.Checks[0].Name = "dependencies"
		}, []string{ok, "warned", ok, ok}, "1 dependency check: warned"},
		{deep("build", evidence.StepPassed), []string{ok, ok, ok, ok}, "1 build check: passed"},
		{deep("build", evidence.StepFailed), []string{ok, "warned", ok, ok}, "1 build check: failed"},
		{deep("install", evidence.StepSkipped), []string{ok, part, ok, ok}, "1 install check (why)"},
		{deep("description", evidence.StepUnverified), []string{part, ok, ok, ok}, "1 description check (why)"},
		{deep("baseline", evidence.StepSkipped), []string{ok, ok, ok, ok}, "Not checked: the last release (why)"},
	} {
		p := clean()
		c.change(p)
		if results, details := resultsOf(p); !slices.Equal(results, c.want) || !strings.Contains(details, c.says) {
			t.Errorf("got %q, want %q and %q in:\n%s", results, c.want, c.says, details)
		}
	}
}
