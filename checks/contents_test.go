package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
)

func allRulesBut(id string) (ids []string) {
	for _, rule := range Rules() {
		if rule.ID != id {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}

// No rule may rely on a fact that only another rule has the scan gather.
func TestEachRuleWorksWithTheOthersOff(t *testing.T) {
	for _, c := range allCases() {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			if c.in.Contents = NewContents(allRulesBut(c.rule)...); c.in.Source != nil {
				c.in.Contents.CompareWith(formatOf(c.in.Source))
			}
			if c.defers {
				c.fires = fires(c.rule)
			}
			out := Run(c.input(t))
			for _, id := range out.Ran {
				if id != c.rule && !Integrity(id) {
					t.Errorf("%s ran, though it is off", id)
				}
			}
			expectFindings(t, slices.DeleteFunc(out.Findings, func(f Finding) bool { return f.Rule != c.rule }), c.fires)
		})
	}
}

// Without any one of its needs, a rule must panic on one of its cases. So no
// need is superfluous, and TestRule would catch one that was left out.
func TestEachRuleReadsExactlyWhatItDeclares(t *testing.T) {
	cases := append(allCases(), compiledCases(t)...)
	for _, rule := range Rules() {
		for i := range rule.needs {
			less := rule
			less.needs = slices.Delete(slices.Clone(rule.needs), i, i+1)
			if !slices.ContainsFunc(cases, func(c ruleCase) (refused bool) {
				if c.rule == rule.ID && !c.skipped {
					defer func() {
						message, _ := recover().(string)
						refused = strings.Contains(message, "not declared")
					}()
					less.run(newRelease(c.input(t)))
				}
				return false
			}) {
				t.Errorf("%s runs without its need %d, a %T", rule.ID, i, rule.needs[i])
			}
		}
	}
}

func TestOnlyNeededFactsAreGathered(t *testing.T) {
	for rule, want := range map[string]string{
		"wheel-empty": "", "entry-point-syntax": "", "import-missing": "a.py", "entry-point-module": "a.py",
		"code-obfuscated": "a.py", "native-abi": "_a.so", "secret-file": "a.py _a.so a.txt",
	} {
		contents := NewContents(allRulesBut(rule)...)
		var got []string
		for _, name := range []string{"a.py", "_a.so", "a.txt"} {
			if i := contents.Inspect(&dist.Archive{Kind: dist.Wheel}, &dist.Member{Name: name}); i != nil {
				got = append(got, name)
				i.Close()
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("for %s alone, the scan looks into %q; want %q", rule, got, want)
		}
	}
}

func TestOffRulesAreSkippedButIntegrityRulesRun(t *testing.T) {
	out := Run(Input{Contents: NewContents("record-hash", "archive-damaged")})
	if out.Skipped["record-hash"] == "" || !slices.Contains(out.Ran, "archive-damaged") {
		t.Errorf("ran %v, skipped %v", out.Ran, out.Skipped)
	}
}

func TestRulesReturnsACopy(t *testing.T) {
	first := &Rules()[0]
	first.Severity = Waived
	if Rules()[0].Severity == Waived || !New(first.ID, "x").Blocks() {
		t.Error("a caller changed the rule table")
	}
}
