package main

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestTwineAsAStep(t *testing.T) {
	t.Parallel()
	const header = "Metadata-Version: 2.1\nName: demo\nVersion: 1.2.3\nDescription-Content-Type: text/x-rst\n\n"
	u := newUser(t)
	u.write("dist/"+demoWheel, string(disttest.Wheel{Metadata: header + "A *demo*.\n"}.Bytes()))
	u.write("skills/description/SKILL.md", "---\nname: description\ndescription: Renders the description.\n---\n")
	u.write("skillgate.yml", `version: 1
environments: {twine: {python: "`+need.Tool(t, "python")+`"}}
steps:
  - {name: description, skill: skills/description, environment: twine, run: [twine, check, --strict, "{files}"], report: none}
`)
	u.run(0, "lock", "--yes")
	u.run(0, "check")

	u.write("dist/"+demoWheel, string(disttest.Wheel{Metadata: header + "`never closed\n"}.Bytes()))
	out := u.run(1, "check")
	u.blockedBy("helper-exit")
	if mustContain(t, out, "FAILED", "syntax errors in markup"); strings.Contains(out, `\x1b`) {
		t.Errorf("twine's colors are spelled out:\n%s", out)
	}
}

func TestAdviceForAHelperFromElsewhere(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	const fromTop = "import sys; del sys.path[0]; import scripts.shared" // as if it lay in scripts/ itself
	u.write("skills/ours/scripts/shared.py", "")
	for program, hint := range map[string]string{
		fromTop:                  "PYTHONPATH",
		"import nowhere_to_find": `install "nowhere_to_find" in a venv`,
		"open('/no/such/table')": "skillgate learn ours",
	} {
		u.addHelper(program, "report: none")
		mustContain(t, u.run(1, "check"), hint)
	}
	u.addHelper(fromTop, "report: none", `env: {PYTHONPATH: "{skill}"}`)
	u.run(0, "check")
}
