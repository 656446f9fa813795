package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
)

// InstallSkill is the bundled skill that installs and imports the wheels.
const InstallSkill = "builtin:install"

// An InstallEntry is one thing that the skill tried, or could not.
type InstallEntry struct{ File, What, Reason, Hint, Cause string }

// Failure returns the finding for an entry that failed.
func (e InstallEntry) Failure() checks.Finding {
	f := checks.Finding{
		Rule: "wheel", Severity: checks.Error, File: e.File, Message: e.What + " failed: " + e.Reason,
		Hint: cmp.Or(e.Hint, "correct the project's files, dependencies or entry points, and build again"),
	}
	if strings.HasPrefix(e.What, "import ") {
		f.Rule = "import"
	} else if strings.HasPrefix(e.What, "entry point ") {
		f.Rule = "entry-point"
	}
	return f
}

// missingWheels finds the dependencies that a skip's reason names.
var missingWheels = regexp.MustCompile(`^(?:no wheel that fits was given for (.*)|it needs (.*?), (?:and no wheel was given|which is optional))`)

// InstallSkips returns one finding for each cause of the skipped entries,
// however many imports and entry points it stopped.
func InstallSkips(skipped []InstallEntry) (findings []checks.Finding) {
	var causes []string
	byCause := map[string][]InstallEntry{}
	for _, e := range skipped {
		cause := e.File + " " + e.Reason
		if match := missingWheels.FindStringSubmatch(e.Reason); match != nil {
			cause = match[1] + match[2]
		}
		if byCause[cause] == nil {
			causes = append(causes, cause)
		}
		byCause[cause] = append(byCause[cause], e)
	}
	for _, cause := range causes {
		entries := byCause[cause]
		// An import that was not tried says more than the install before it.
		if trials := slices.DeleteFunc(slices.Clone(entries), func(e InstallEntry) bool { return strings.HasPrefix(e.What, "install") }); len(trials) > 0 {
			entries = trials
		}
		e := entries[0]
		f := checks.Finding{Rule: "skipped", Severity: checks.Warning, File: e.File, Message: e.What + " was not tried: " + e.Reason}
		if len(entries) > 1 {
			f.Message += fmt.Sprintf("; nor %d more, for the same reason", len(entries)-1)
		}
		if e.Cause == "disk" {
			f.Rule = "disk"
		}
		findings = append(findings, f)
	}
	return findings
}

// install reads that skill's report. It keeps a format of its own, because
// locks and records pin the skill's `report: json`.
func install(document any) (findings []checks.Finding, err error) {
	report := root(document, &err)
	read := func(list string) (entries []InstallEntry) {
		for e := range report.get(list).items() {
			entries = append(entries, InstallEntry{
				File: e.get("file").text(), What: e.get("what").text(), Reason: e.get("reason").text(),
				Hint: e.get("hint").text(), Cause: e.get("cause").text(),
			})
		}
		return entries
	}
	for _, e := range read("failed") {
		findings = append(findings, e.Failure())
	}
	findings = append(findings, InstallSkips(read("skipped"))...)
	return findings, err
}
