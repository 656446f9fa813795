package report

import (
	"strings"

	"github.com/skillgate/skillgate/checks"
)

// InstallSkill is the bundled skill that installs and imports the wheels.
const InstallSkill = "builtin:install"

// install reads that skill's report. It keeps a format of its own, because
// locks and records pin the skill's files and its `report: json`.
func install(document any) (findings []checks.Finding, err error) {
	report := root(document, &err)
	for entry := range report.get("failed").items() {
		what := entry.get("what").text()
		f := checks.Finding{
			Rule: "wheel", Severity: checks.Error, File: entry.get("file").text(),
			Message: what + " failed: " + entry.get("reason").text(),
			Hint:    "correct the project's files, dependencies or entry points, and build again",
		}
		if strings.HasPrefix(what, "import ") {
			f.Rule = "import"
		} else if strings.HasPrefix(what, "entry point ") {
			f.Rule = "entry-point"
		}
		findings = append(findings, f)
	}
	for entry := range report.get("skipped").items() {
		f := checks.Finding{
			Rule: "skipped", Severity: checks.Warning, File: entry.get("file").text(),
			Message: entry.get("what").text() + " was not tried: " + entry.get("reason").text(),
		}
		if entry.get("cause").text() == "disk" {
			f.Rule = "disk"
		}
		findings = append(findings, f)
	}
	return findings, err
}
