package main

import (
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// saveRelease puts the release's assets in a new folder.
func (a *auditor) saveRelease(dir string) {
	a.t.Helper()
	if err := os.RemoveAll(a.path(dir)); err != nil {
		a.t.Fatal(err)
	}
	for _, file := range a.github.Releases()[0].Assets {
		a.write(dir+"/"+file.Name, string(file.Data))
	}
}

func TestTheReportsCommandsCheckTheDownloadedRelease(t *testing.T) {
	t.Parallel()
	need.Program(t, "jq")
	need.Program(t, "sha256sum")
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.write("dist/NOTES.md", "words")
	a.write("skillgate.yml", "version: 1\nassets: ['*.md']\nrules: {typed-marker: 'off', record-hash: warning}\n")
	a.checkAndPublish(nil)
	a.saveRelease("got")
	report := a.read("got/" + asset.ReportName)
	mustContain(t, report, "skillgate **accepted** `demo 1.2.3`", "not evidence", auditedCommit, fsx.Sum([]byte(a.read("dist/"+demoWheel))),
		"`typed-marker` was turned off", "`record-hash` was lowered", "partly checked")
	mustContain(t, a.github.Releases()[0].Body, "Is it well formed? Passed", "Will it work? Partly checked. Not checked: `typed-marker`", "Is it the tagged source? Not checked: the commit", asset.ReportName)
	if out := a.run(0, "verify", "got"); strings.Contains(out, asset.ReportName) {
		t.Errorf("verify minds the report:\n%s", out)
	}

	_, commands, _ := strings.Cut(report, "```sh\n")
	commands, _, _ = strings.Cut(commands, "```")
	mustContain(t, a.shell(0, "cd got\n"+commands), "gate.json: OK", demoWheel+": OK", auditedSdist+": OK", "NOTES.md: OK")
	for _, change := range []string{
		"echo >> " + demoWheel, "echo >> NOTES.md", "echo >> gate.json", "rm " + auditedSdist, "cp " + demoWheel + " demo-1.2.3-1-py3-none-any.whl",
	} {
		a.saveRelease("got")
		a.shell(0, "cd got; "+change)
		a.shell(1, "cd got\n"+commands)
	}
}

func TestAnAssetKeepsTheReportsName(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.write("dist/"+asset.ReportName, "ours")
	a.write("skillgate.yml", "version: 1\nassets: ['*.md']\n")
	a.checkAndPublish(nil)
	mustContain(t, a.run(0, "publish", "--repo", githubtest.Repo), "no report is attached", "0 assets uploaded")
	a.saveRelease("got")
	if got, notes := a.read("got/"+asset.ReportName), a.github.Releases()[0].Body; got != "ours" || notes == "" || strings.Contains(notes, asset.ReportName) {
		t.Errorf("the asset is %q, and the notes are %q", got, notes)
	}
	a.run(0, "audit", "got", "--no-install")
	a.write("got/"+asset.ReportName, "else")
	a.run(1, "audit", "got", "--no-install")
	a.run(1, "verify", "got")
}

// The checklist knows some reasons for skipping a rule by their words, so it needs a real record.
func TestAnOrdinaryReleasePassesTheWholeChecklist(t *testing.T) {
	t.Parallel()
	u := newReleaser(t)
	u.write("pyproject.toml", "[project]\nname = \"demo\"\nversion = \"1.2.3\"\n")
	u.shell(0, "python3 -m zipfile -e dist/"+demoWheel+" . && git add demo pyproject.toml && git commit -qm one && git tag v1.2.3")
	u.write("output", "")
	u.env = append(u.env, "GITHUB_ACTIONS=true", "GITHUB_OUTPUT="+u.path("output"), "GITHUB_STEP_SUMMARY="+u.path("summary"))
	for _, config := range []string{"version: 1\n", "version: 1\nindex: private\n"} {
		u.write("skillgate.yml", config)
		u.write("summary", "")
		u.run(0, "check", "--tag", "v1.2.3")
		if summary := u.read("summary"); strings.Count(summary, "? | ✅ passed") != 4 || !strings.Contains(summary, "Name: demo") {
			t.Error(summary)
		}
	}
}
