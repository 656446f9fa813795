package render

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

// inWords marks the record's text, to show that none of it goes unescaped.
func inWords(t *testing.T, p *evidence.Predicate, want ...string) {
	t.Helper()
	var all string
	for _, topic := range topicsOf(p.Judgement(), func(s string) string { return "<" + s + ">" }, func(s string) string { return "{" + s + "}" }) {
		all += topic.name + ": " + strings.Join(topic.lines, "\n") + "\n"
	}
	for _, text := range want {
		if !strings.Contains(all, text) {
			t.Errorf("want %q in:\n%s", text, all)
		}
	}
}

func TestAnOldRecordClaimsNothingThatItLacks(t *testing.T) {
	data, readErr := os.ReadFile("../../../../testdata/formats/v1/evidence/gate.json")
	record, err := evidence.Parse(data)
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err)
	}
	inWords(t, &record.Predicate, "source: {not compared: ", "changes: not recorded", "deep: no", "policy: none", "approval: none", "<release-manifest> {passed}")
}

func TestJudgement(t *testing.T) {
	waived := func(rule, member string) checks.Finding {
		return checks.Finding{Rule: rule, Severity: checks.Waived, File: "a.whl", Member: member, Message: "found"}
	}
	p := &evidence.Predicate{
		Time: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC),
		Config: config.Config{Version: 1, Rules: map[string]string{"raised": "error", "gone": "off", "baseline-size": "warning"}, Waivers: []config.Waiver{
			{Rule: "key", Member: "tests/*", Reason: "a fixture", Until: "2026-05-01"},
			{Rule: "key", Reason: "long ago", Until: "2026-04-30"},
		}},
		Policy: &evidence.Policy{Name: "org.yml", Config: config.Config{
			Rules: map[string]string{"raised": "warning", "soft": "warning"}, Index: "private", Source: config.Source{Generated: []string{"v.py"}},
			Steps:   []config.Step{{Name: "notes", Level: "warning"}},
			Waivers: []config.Waiver{{Rule: "size", Reason: "models", Until: "2030-01-01"}},
		}},
		Steps:    []evidence.Step{{Name: "notes", Status: evidence.StepWarned, Policy: true, Skill: evidence.Skill{Source: "s"}}},
		Findings: []checks.Finding{waived("key", "tests/k.pem"), waived("size", ""), waived("forged", "x"), {Rule: "soft", Severity: checks.Warning}},
		Omitted:  map[string]int{"size": 7},
	}
	inWords(t, p,
		"<notes> {warned}: <s>; the policy's; it could only warn",
		"<gone> was turned {off}\n<soft> was lowered to a warning\n<index: private> lifted", "<soft> gave 1 warning",
		"<key> in <tests/*>, until <2026-05-01>: {a fixture}\nwaived in <a.whl>, <tests/k.pem>: {found}\n",
		"{long ago}; it waived nothing", "<size> in any file, by the policy", "and 7 more findings",
		"<forged> in any file, though the record holds no such waiver", "<source.generated>: <v.py>", "version: not checked")
	if j := p.Judgement(); j.DefaultConfig || j.Waived() != 3 || len(j.Lowered) != 2 {
		t.Errorf("got %+v", j)
	}
	inWords(t, &evidence.Predicate{Config: config.Config{Version: 1}, RulesOnly: true}, "<--config none>", "no helper ran")
}
