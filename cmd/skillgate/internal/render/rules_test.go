package render

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillgate/skillgate/checks"
)

var update = flag.Bool("update", false, "write docs/rules.md")

const rulesIntro = `# Rules

<!-- Made from the rule list by: go test ./cmd/skillgate/internal/render -run TestRulesPage -update -->

Every rule applies by default. [Configuration](configuration.md) says how to change a level or waive a
finding, and ` + "`skillgate explain RULE`" + ` prints one of the sections below. [What is checked](security.md#what-is-checked)
has the limits, and the refusals of PyPI that no rule predicts.

| Rule | Level | What must hold |
| --- | --- | --- |
`

func TestRulesPage(t *testing.T) {
	const path = "../../../../docs/rules.md"
	var page strings.Builder
	page.WriteString(rulesIntro)
	for _, rule := range checks.Rules() {
		fmt.Fprintf(&page, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Summary)
	}
	for _, rule := range checks.Rules() {
		page.WriteString("\n" + Rule(rule))
	}
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != page.String() {
		t.Errorf("docs/rules.md is out of date (%v); run this test with -update", err)
	}
}

func TestSARIF(t *testing.T) {
	r := blocked()
	r.Paths["m.csv"] = "dist/a b#%.csv"
	r.Record.Predicate.Findings = []checks.Finding{
		{Rule: "manifest-invalid", Severity: checks.Error, File: "m.csv", Line: 3, Message: "[x](http://example.org) {0}"},
		{Rule: "record-hash", Severity: checks.Waived, File: wheel, Member: "a.py", Line: 9, Message: "m", Hint: "waived until 2030-01-01: why"},
		{Rule: "record-hash", Severity: checks.Error, File: wheel, Member: "b.py", Line: 9, Message: "m"},
		{Rule: "candidate-empty", Severity: checks.Warning, Message: "m"},
		{Rule: "record-hash", Severity: checks.Error, File: wheel, Member: "../../c.py", Message: "m"},
		{Rule: "upload-size", Severity: checks.Warning, File: wheel, Message: "m"},
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{r.Paths["m.csv"]: {}, r.Paths[wheel]: {}}); err != nil {
		t.Fatal(err)
	}
	document, err := SARIF(r, "dist", ".")
	var log struct {
		Runs []struct {
			Tool       struct{ Driver sarifDriver }
			Properties struct{ Waived []sarifResult }
			Results    []struct {
				sarifResult
				Locations []struct {
					Physical struct {
						Artifact struct{ URI string } `json:"artifactLocation"`
						Region   sarifRegion
					} `json:"physicalLocation"`
				} `json:"locations"`
			} `json:"results"`
		}
	}
	if err != nil || json.Unmarshal(document, &log) != nil {
		t.Fatalf("%v\n%s", err, document)
	}
	var got []string
	run := log.Runs[0]
	for _, result := range run.Results {
		at := result.Locations[0].Physical
		got = append(got, fmt.Sprintf("%s %s %s:%d %q %v", run.Tool.Driver.Rules[result.RuleIndex].ID, result.Level,
			at.Artifact.URI, at.Region.StartLine, result.Message.Text, len(result.Fingerprints)))
	}
	same(t, strings.Join(got, "\n"), `manifest-invalid error dist/a%20b%23%25.csv:3 "m.csv:3: \\[x\\](http://example.org) {{0}}" 0
record-hash error dist/demo-1.0-py3-none-any.whl/b.py:9 "demo-1.0-py3-none-any.whl: b.py:9: m" 1
candidate-empty warning dist:1 "m" 1
record-hash error dist/demo-1.0-py3-none-any.whl/c.py:1 "demo-1.0-py3-none-any.whl: ../../c.py: m" 1
upload-size warning dist/demo-1.0-py3-none-any.whl:1 "demo-1.0-py3-none-any.whl: m" 0`)
	if waived := run.Properties.Waived; len(waived) != 1 || waived[0].Message.Text != "demo-1.0-py3-none-any.whl: a.py:9: m\nhint: waived until 2030-01-01: why" {
		t.Errorf("waived: %+v", waived)
	}

	for _, rule := range run.Tool.Driver.Rules {
		for _, text := range []string{rule.Short.Text, rule.Full.Text} {
			if text == "" || len([]rune(text)) > 1024 || rule.Help.Text == "" {
				t.Errorf("code scanning would refuse the rule %+v", rule)
			}
		}
	}
}
