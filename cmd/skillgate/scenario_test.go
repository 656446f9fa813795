package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
	"github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

const (
	demoWheel  = "demo-1.2.3-py3-none-any.whl"
	goodReport = `{"rows": 1, "valid": true, "packages": [{"package": "demo", "version": "1.2.3"}]}`
)

// newRelease is a user with a valid wheel in dist.
func newRelease(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.write("dist/"+demoWheel, string(disttest.Wheel{}.Bytes()))
	return u
}

// addHelper makes a Python program the reviewed step "ours". Settings are more
// lines of the step.
func (u *user) addHelper(program string, settings ...string) {
	u.t.Helper()
	u.write("skills/ours/SKILL.md", "---\nname: ours\ndescription: A helper for a test.\n---\n")
	u.write("skills/ours/helper.py", program)
	config := "version: 1\nsteps:\n  - name: ours\n    skill: skills/ours\n    run: [python3, \"{skill}/helper.py\"]\n"
	for _, line := range settings {
		config += "    " + line + "\n"
	}
	u.write("skillgate.yml", config)
	u.run(0, "lock", "--yes")
}

func printing(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return fmt.Sprintf("import sys\nsys.stdout.write(%s)\n", quoted)
}

// blockedBy requires the last check to have been blocked by this rule alone.
func (u *user) blockedBy(rule string) {
	u.t.Helper()
	p := u.record()
	other := func(f checks.Finding) bool { return f.Blocks() && f.Rule != rule }
	if p.Decision != evidence.Blocked || slices.ContainsFunc(p.Findings, other) {
		u.t.Errorf("want blocked by %s alone; got %s with %+v", rule, p.Decision, p.Findings)
	}
}

func (u *user) lastStepRan(backend string, exitCode int) {
	u.t.Helper()
	steps := u.record().Steps
	step := steps[len(steps)-1]
	if step.ExitCode == nil || *step.ExitCode != exitCode || step.Sandbox.Backend != backend || step.Sandbox.Cleanup != "confirmed" {
		u.t.Errorf("want exit %d in %s with cleanup confirmed; got %+v", exitCode, backend, step)
	}
}

func TestScenarios(t *testing.T) {
	t.Run("native", func(t *testing.T) { scenarios(t, "native", nil) })
	t.Run("landlock", func(t *testing.T) { scenarios(t, "landlock", nil) })
	t.Run("bwrap", func(t *testing.T) {
		need.Program(t, "bwrap")
		scenarios(t, "bwrap", nil)
	})
	t.Run("docker", func(t *testing.T) {
		environ, image := need.Docker(t)
		scenarios(t, "docker", environ, "--image", image)
	})
	t.Run("opensandbox", func(t *testing.T) {
		server := opensandboxtest.Start(t, opensandboxtest.Options{OtherUsers: true})
		scenarios(t, "opensandbox", server.Environ(), "--image", opensandboxtest.Image)
		if live := server.Live(); live != 0 {
			t.Errorf("%d sandboxes are left", live)
		}
	})
}

// scenarios are the three runs that every back end must get right.
func scenarios(t *testing.T, backend string, environ []string, flags ...string) {
	check := append([]string{"check", "--sandbox", backend, "--tag", "v1.2.3"}, flags...)
	start := func(t *testing.T, manifest string) *user {
		u := newRelease(t)
		u.write("dist/release-manifest.csv", manifest)
		u.env = append(u.env, environ...)
		return u
	}
	t.Run("valid", func(t *testing.T) {
		u := start(t, "package,version\ndemo,1.2.3\n")
		u.run(0, check...)
		u.lastStepRan(backend, 0)
		u.run(0, "verify", "--stage", "staged")
		if u.read("staged/"+demoWheel) != u.read("dist/"+demoWheel) {
			t.Error("the staged wheel differs")
		}
	})
	t.Run("missing-version", func(t *testing.T) {
		u := start(t, "package,version\ndemo,\n")
		u.run(1, check...)
		u.lastStepRan(backend, 7)
		mustContain(t, u.read("skillgate-evidence/"+u.record().Steps[0].Stderr.Path), "row", "demo")
		u.run(1, "verify", "--stage", "staged")
		u.absent("staged")
	})
	t.Run("wrong-report", func(t *testing.T) {
		u := start(t, "package,version\ndemo,1.2.3\n")
		u.addHelper(printing(`{"rows": 99, "valid": true, "packages": [{"package": "demo", "version": "1.2.3"}]}`))
		mustContain(t, u.run(1, check...), "99")
		u.lastStepRan(backend, 0)
		u.blockedBy("report-mismatch")
		u.run(1, "verify", "--stage", "staged")
		u.absent("staged")
	})
}

func TestHelpersReportIsCrossChecked(t *testing.T) {
	const demo = `{"package": "demo", "version": "1.2.3"}`
	report := func(rows, valid, packages, rest string) string {
		return printing(fmt.Sprintf(`{"rows": %s, "valid": %s, "packages": [%s]%s}`, rows, valid, packages, rest))
	}
	file := func(name, sum string) string { return fmt.Sprintf(`{"name": %q, "sha256": %q}`, name, sum) }
	sum := fsx.Sum(disttest.Wheel{}.Bytes())
	files := func(list string) string { return report("1", "true", demo, `, "files": [`+list+`]`) }

	for _, c := range []struct{ name, program, rule, setting string }{
		{name: "true report", program: files(file(demoWheel, sum))},
		{name: "other keys and spellings", program: report("1", "true", `{"package": "Demo", "version": "1.2.3.0"}`, `, "note": 1`)},
		{name: "silence", program: "pass\n", rule: "report-invalid"},
		{name: "prose", program: printing("all good"), rule: "report-invalid"},
		{name: "array", program: printing("[" + goodReport + "]"), rule: "report-invalid"},
		{name: "cut off", program: printing(goodReport[:len(goodReport)-1]), rule: "report-invalid"},
		{name: "trailing text", program: printing(goodReport + "\ndone"), rule: "report-invalid"},
		{name: "two reports", program: printing(goodReport + goodReport), rule: "report-invalid"},
		{name: "duplicate key", program: report("1", "false", demo, `, "valid": true`), rule: "report-invalid"},
		{name: "key in another case", program: printing(`{"rows": 1, "Valid": true, "packages": [` + demo + `]}`), rule: "report-invalid"},
		{name: "valid is 1", program: report("1", "1", demo, ""), rule: "report-invalid"},
		{name: "rows is a string", program: report(`"1"`, "true", demo, ""), rule: "report-invalid"},
		{name: "rows is true", program: report("true", "true", demo, ""), rule: "report-invalid"},
		{name: "not valid", program: report("1", "false", demo, ""), rule: "report-mismatch"},
		{name: "no packages", program: report("1", "true", "", ""), rule: "report-mismatch"},
		{name: "package twice", program: report("1", "true", demo+","+demo, ""), rule: "report-mismatch"},
		{name: "other package", program: report("1", "true", `{"package": "other", "version": "1.2.3"}`, ""), rule: "report-mismatch"},
		{name: "other version", program: report("1", "true", `{"package": "demo", "version": "1.2.4"}`, ""), rule: "report-mismatch"},
		{name: "no files", program: files(""), rule: "report-mismatch"},
		{name: "other checksum", program: files(file(demoWheel, fsx.Sum(nil))), rule: "report-mismatch"},
		{name: "extra file", program: files(file(demoWheel, sum) + "," + file("x.whl", sum)), rule: "report-mismatch"},
		{name: "good report and exit 3", program: printing(goodReport) + "sys.exit(3)\n", rule: "helper-exit"},
		{name: "good report and a hang", program: printing(goodReport) + "sys.stdout.flush()\nimport time\ntime.sleep(600)\n", rule: "helper-timeout", setting: "timeout: 1s"},
		{name: "flood", program: "import sys\nwhile True:\n    sys.stdout.write('x' * 65536)\n", rule: "helper-output"},
		{name: "good report and a flood on stderr", program: printing(goodReport) + "while True:\n    sys.stderr.write('x' * 65536)\n", rule: "helper-output"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newRelease(t)
			u.addHelper(c.program, c.setting)
			if c.rule == "" {
				u.run(0, "check")
				return
			}
			u.run(1, "check", "--stage", "staged")
			u.blockedBy(c.rule)
			u.absent("staged")
		})
	}
}

func TestAnImageIsNotReplacedByTheHostsPython(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	u.addHelper(printing(goodReport), "environment: boxed\nenvironments: {boxed: {image: "+opensandboxtest.Image+"}}")
	mustContain(t, u.run(3, "check", "--sandbox", "native"), "only an image")
}
