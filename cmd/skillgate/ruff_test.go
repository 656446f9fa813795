package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestRuffGatesTheSource(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the local sandboxes need Linux")
	}
	t.Parallel()
	need.Program(t, "git")
	u := newUser(t)
	u.env = append(u.env, "PATH="+os.Getenv("PATH")+":"+filepath.Dir(need.Tool(t, "ruff")))
	u.addWheels("dist", disttest.Wheel{})
	u.write("skills/lint/SKILL.md", "---\nname: lint\ndescription: Runs ruff on the source.\n---\n")
	u.write("skillgate.yml", `version: 1
steps:
  - name: lint
    skill: skills/lint
    run: [ruff, check, --no-cache, --output-format, sarif, "{source}"]
    report: sarif
    exit_codes: [0, 1]
    repeat: 2
`)
	commit := func(text string) {
		u.write("tools/my script.py", text)
		for _, args := range [][]string{{"init", "-q"}, {"add", "tools"}, {"commit", "-qm", "change"}} {
			git := exec.Command("git", append([]string{"-C", u.path("."), "-c", "user.name=test", "-c", "user.email=test@example.org"}, args...)...)
			if out, err := git.CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v: %s", args, err, out)
			}
		}
	}
	u.run(0, "lock", "--yes")
	u.write("untracked.py", "import sys\n")

	commit("\"\"\"A script.\"\"\"\n\nimport os\n")
	mustContain(t, u.run(1, "check"), "tools/my script.py:3: `os` imported but unused [lint/F401]", "blocked: 1 error")
	commit("\"\"\"A script.\"\"\"\n")
	mustContain(t, u.run(0, "check"), "step lint: passed")
	u.run(0, "verify")
}
