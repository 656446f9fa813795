package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/strictjson"
)

type reader = func(any) ([]checks.Finding, error)

var findingsCases = map[string]string{
	`{"findings": [], "more": 1}`: "",
	`{"findings": [{"level": "error", "rule": "r", "message": "m", "file": "f", "member": "a", "line": 3, "hint": "h"}]}`: "error r f a:3 m h",
	`[]`:                                 "the report must be an object",
	`{}`:                                 "the report's findings is missing",
	`{"findings": null}`:                 "the report's findings must be a list",
	`{"findings": [], "Findings": [1]}`:  "the report's findings must be spelled in exactly that way",
	`{"findings": [{"message": "m"}]}`:   "the report's findings[0].level is missing",
	`{"findings": [{"level": "error"}]}`: "the report's findings[0].message is missing",
	`{"findings": [{"level": "waived", "message": "m"}]}`:             "the report's findings[0].level must be one of error, warning",
	`{"findings": [{"level": "error", "message": " "}]}`:              "the report's findings[0].message is empty",
	`{"findings": [{"level": "error", "message": "m", "line": 1.0}]}`: "the report's findings[0].line must be an integer",
	`{"findings": [{"level": "error", "message": "m", "line": -1}]}`:  "the report's findings[0].line must be from 0 to 2147483647",
}

func logOf(run, result string) string {
	return `{"version": "2.1.0", "runs": [{` + run + `"tool": {"driver": {"rules": [
		{"id": "E", "defaultConfiguration": {"level": "error"}, "messageStrings": {"a": {"text": "{1} {{x}} {0}"}}}]},
		"extensions": [{"rules": [{"id": "X", "defaultConfiguration": {"level": "error"}}]}]}, "results": [{` + result + `}]}]}`
}

const said = `"message": {"text": "m"}`

func locatedAt(artifact string) string {
	return said + `, "locations": [{"physicalLocation": {"artifactLocation": {` + artifact + `}, "region": {"startLine": 7}}}]`
}

var sarifCases = map[string]string{
	logOf("", said):                       "warning :0 m",
	logOf("", said+`, "ruleId": "E"`):     "error E :0 m",
	logOf("", said+`, "ruleId": "E/sub"`): "error E/sub :0 m",
	logOf("", said+`, "ruleIndex": 0`):    "error E :0 m",
	logOf("", said+`, "rule": {"index": 0, "toolComponent": {"index": 0}}`):         "error X :0 m",
	logOf("", said+`, "ruleId": "E", "level": "note"`):                              "warning E :0 m",
	logOf("", said+`, "ruleId": "E", "kind": "pass"`):                               "",
	logOf("", said+`, "ruleId": "E", "kind": "review"`):                             "warning E :0 m",
	logOf("", said+`, "level": "none"`):                                             "",
	logOf("", said+`, "baselineState": "absent"`):                                   "",
	logOf("", said+`, "suppressions": [{"kind": "inSource"}]`):                      "",
	logOf("", said+`, "suppressions": []`):                                          "warning :0 m",
	logOf("", said+`, "suppressions": [{}, {"status": "rejected"}]`):                "warning :0 m",
	logOf("", `"ruleId": "E", "message": {"id": "a", "arguments": ["p", "q"]}`):     "error E :0 q {x} p",
	logOf("", locatedAt(`"uri": "file:///src/a%20b.py"`)):                           "warning /src/a b.py :7 m",
	logOf("", locatedAt(`"uri": "https://example.org/a.py"`)):                       "warning :7 m",
	logOf(`"artifacts": [{"location": {"uri": "a.py"}}],`, locatedAt(`"index": 0`)): "warning a.py :7 m",
	logOf(`"originalUriBaseIds": {"S": {"uri": "lib/", "uriBaseId": "R"}, "R": {"uri": "file:///src/"}},`, locatedAt(`"uri": "a.py", "uriBaseId": "S"`)):  "warning /src/lib/a.py :7 m",
	logOf(`"invocations": [{"ruleConfigurationOverrides": [{"descriptor": {"id": "W"}, "configuration": {"level": "error"}}]}],`, said+`, "ruleId": "W"`): "error W :0 m",
	logOf(`"invocations": [{"executionSuccessful": false}],`, said):                                                                                       "warning :0 m the report says that the tool did not finish: executionSuccessful is false",
	logOf(`"invocations": [{"toolExecutionNotifications": [{"level": "error", `+said+`}]}],`, said):                                                       "warning :0 m the report says that the tool did not finish: m",
	logOf("", said+`, "level": "fatal"`):                "the report's runs[0].results[0].level must be one of error, warning, note, none",
	`{"version": "2.1.0", "runs": [{"results": []}]}`:   "",
	`{"version": "2.1.0", "runs": [{"results": null}]}`: "the report's runs[0].results must be a list",
	`{"version": "2.1.0", "runs": [{}]}`:                "the report's runs[0].results is missing",
	`{"version": "2.1.0", "runs": []}`:                  "the report's runs is empty, so no tool ran",
	`{"version": "1.0.0", "runs": []}`:                  "the report's version must be one of 2.1.0",
}

func TestFindings(t *testing.T) { test(t, Findings, findingsCases) }
func TestSARIF(t *testing.T)    { test(t, SARIF, sarifCases) }
func FuzzFindings(f *testing.F) { fuzz(f, Findings, findingsCases) }
func FuzzInstall(f *testing.F) {
	fuzz(f, install, map[string]string{`{"failed": [{"what": "import a"}], "skipped": [{"cause": "disk"}]}`: ""})
}
func FuzzSARIF(f *testing.F) { fuzz(f, SARIF, sarifCases) }

func test(t *testing.T, read reader, cases map[string]string) {
	t.Helper()
	for document, want := range cases {
		value, err := strictjson.Read([]byte(document))
		if err != nil {
			t.Fatal(document, err)
		}
		var got string
		findings, err := read(value)
		for _, f := range findings {
			got += fmt.Sprintf("%s %s %s %s:%d %s %s ", f.Severity, f.Rule, f.File, f.Member, f.Line, f.Message, f.Hint)
		}
		if err != nil {
			got += err.Error()
		}
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", document, got, want)
		}
	}
}

func fuzz(f *testing.F, read reader, seeds map[string]string) {
	for document := range seeds {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := strictjson.Read(data)
		if err != nil {
			return
		}
		findings, _ := read(value)
		for _, found := range findings {
			if found.Severity != checks.Error && found.Severity != checks.Warning || found.Line < 0 {
				t.Errorf("read %+v", found)
			}
		}
	})
}
