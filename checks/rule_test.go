package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRulesAreWellFormed(t *testing.T) {
	id := regexp.MustCompile(`^[a-z]+(-[a-z0-9]+)+$`)
	seen := map[string]bool{}
	deep := slices.Concat(indexRules(), sdistBuildRules(), deepInstallRules(), descriptionRules())
	for _, rule := range Rules() {
		raised := Integrity(rule.ID) || rule.ID == "stray-file" || rule.ID == "install-skipped" || strings.HasPrefix(rule.ID, "waiver-") ||
			slices.ContainsFunc(deep, func(r Rule) bool { return r.ID == rule.ID })
		for what, ok := range map[string]bool{
			"a unique ID such as family-name":       id.MatchString(rule.ID) && !seen[rule.ID],
			"a summary of one line, with no period": rule.Summary != "" && len(rule.Summary) <= 80 && !strings.HasSuffix(rule.Summary, "."),
			"documentation in sentences":            strings.HasSuffix(rule.Doc, "."),
			"a fix with no period":                  rule.Fix != "" && !strings.HasSuffix(rule.Fix, "."),
			"the severity error or warning":         rule.Severity == Error || rule.Severity == Warning,
			"a check, unless the gate raises it":    rule.check != nil || rule.skip == nil && raised,
		} {
			if !ok {
				t.Errorf("%s needs %s", rule.ID, what)
			}
		}
		seen[rule.ID] = true
	}
}

func TestIntegrity(t *testing.T) {
	for _, id := range strings.Fields("skill-unreviewed helper-exit report-invalid sandbox-cleanup candidate-empty checksum-mismatch gate-incomplete archive-damaged archive-limit") {
		if !Integrity(id) {
			t.Errorf("%s can be waived", id)
		}
	}
	for _, id := range []string{"", "skill", "skills-x", "stray-file", "version-tag", "archive-policy", "record-hash"} {
		if Integrity(id) {
			t.Errorf("%q cannot be waived", id)
		}
	}
}

func TestNew(t *testing.T) {
	expectFindings(t, []Finding{New("stray-file", "x"), New("helper-exit", "y")}, fires("warning ::0: x [stray-file]", "error ::0: y [helper-exit]"))
	if f := New("no-such-rule", "x"); f.Severity != Error || f.Rule != "no-such-rule" {
		t.Errorf("got %+v, want an error", f)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, members := range []int{7_000, 70_000} {
		b.Run(fmt.Sprint(members), func(b *testing.B) {
			add := texts{}
			for i := range members {
				add[fmt.Sprintf("demo/m%d.py", i)] = "x = 1\n"
			}
			in := Input{Archives: read(b, wheel{Add: add, Stored: true}), Tag: "v1.2.3"}
			for b.Loop() {
				if out := Run(in); len(out.Findings) > 0 {
					b.Fatal(out.Findings[0])
				}
			}
		})
	}
}

func TestRepeatsComeLast(t *testing.T) {
	c := ruleCase{files: files{
		wheel{Tag: "py2-none-any", Add: texts{"docs/a": ""}}, wheel{Add: texts{"docs/a": "", "tests/a": ""}},
	}}
	expectFindings(t, Run(c.input(t)).Findings, fires("py2-none-any.whl:docs/a", "py3-none-any.whl:tests/a", "py3-none-any.whl:docs/a"))
}
