package action

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// This file has a test for each way in which act is more lenient than GitHub's runner.

// obeyed returns the commands that the real runner finds in a log, each as its name and data.
func obeyed(log string) (commands [][2]string) {
	current, legacy := regexp.MustCompile(`^::([\w-]+).*?::(.*)`), regexp.MustCompile(`##\[([\w-]+).*?\](.*)`)
	for _, line := range lines(log) {
		found := current.FindStringSubmatch(strings.TrimSpace(line))
		if found == nil {
			found = legacy.FindStringSubmatch(line)
		}
		if found != nil {
			commands = append(commands, [2]string{strings.ToLower(found[1]), found[2]})
		}
	}
	return commands
}

// jobOutput returns an output as a later job sees it: empty if the log masked any part of it.
func (r result) jobOutput(name string) string {
	for _, command := range obeyed(r.log) {
		if command[0] == "add-mask" && strings.Contains(r.outputs[name], command[1]) {
			return ""
		}
	}
	return r.outputs[name]
}

// checkWith runs the real binary on a wheel, with a locked helper of this text.
func checkWith(t *testing.T, helper string) (*job, result) {
	t.Helper()
	j := newJob(t)
	j.artifacts["build"] = files{wheelName: wheel(t)}
	write(t, j.workspace, files{
		"skillgate.yml":  "version: 1\nsteps:\n  - {name: ours, skill: ours, run: [sh, '{skill}/helper.sh', '{out}'], report: none}\n",
		"ours/helper.sh": helper,
	})
	lock(t, j.workspace)
	return j, j.use(inputs{"binary": built(t), "artifacts": "build", "config": "skillgate.yml"})
}

func TestInputsArriveWithoutINPUTVariables(t *testing.T) {
	r := newJob(t).use(inputs{"tag": "v1"}).passed(t)
	equal(t, "arguments", r.args, []string{"check", "--tag=v1", "--", "dist"})
	equal(t, "the model sets one", strings.Contains("\n"+r.env, "\nINPUT_"), false)

	const removesIt = `append(remove, tokenVariable, "INPUT_TOKEN")`
	tree := source(t)
	maps.Copy(tree, read("."))
	for name, text := range tree {
		if !strings.HasSuffix(name, "_test.go") && regexp.MustCompile(`[$"{]INPUT_`).MatchString(strings.Replace(text, removesIt, "", 1)) {
			t.Errorf("%s reads a variable that a composite action does not get", name)
		}
	}
}

func TestIndentedAndMidLineCommandsAreEscaped(t *testing.T) {
	for _, said := range []string{"  ::add-mask::sha256", "\u00a0::ADD-MASK::sha256", "a\r::add-mask::sha256", "see ##[add-mask]sha256"} {
		t.Run(said, func(t *testing.T) {
			equal(t, "what the runner makes of it", obeyed(said), [][2]string{{"add-mask", "sha256"}})
			_, r := checkWith(t, "echo '"+said+"' >&2; exit 1")
			if r.exit != 1 || !strings.Contains(strings.ToLower(r.log), "add-mask") {
				t.Fatalf("exit %d, or the helper's output is not shown:\n%s", r.exit, r.log)
			}
			for _, command := range obeyed(r.log) {
				if command[0] != "error" && command[0] != "warning" {
					t.Errorf("the runner would obey %q in:\n%s", command, r.log)
				}
			}
			equal(t, "the digest arrives", strings.HasPrefix(r.jobOutput("digest"), "sha256:"), true)
		})
	}
}

func TestADroppedDigestStopsEveryLaterCommand(t *testing.T) {
	first := newJob(t)
	r := first.use(nil).passed(t)
	r.log += "::add-mask::" + r.outputs["digest"][20:24] + "\n" // by another step of the job
	for _, with := range []inputs{
		{"command": "verify"},
		{"command": "publish"},
		{"command": "publish", "key": "k", "evidence": "skillgate-evidence"},
		{"command": "audit"},
	} {
		with["digest"] = r.outputs["digest"]
		first.use(with).passed(t)
		with["digest"] = r.jobOutput("digest")
		first.use(with).refused(t, "the input digest is empty")
	}
}

func TestEvidenceSurvivesAnArtifact(t *testing.T) {
	first, r := checkWith(t, `cd "$1"; mkdir .folder; echo a >.file; echo b >.folder/file; echo c >script; chmod 755 script`)
	uploaded := slices.Collect(maps.Keys(first.artifacts[evidenceName(r.passed(t))]))
	for _, name := range []string{".file", ".folder/file", "script"} {
		equal(t, name+" is uploaded", slices.Contains(uploaded, "steps/ours/out/"+name), true)
	}

	r = first.next().use(inputs{"command": "verify", "binary": built(t), "artifacts": "build", "digest": r.jobOutput("digest")}).passed(t)
	equal(t, "verified", strings.Contains(r.log, "verified, authentic"), true)
}

// A helper that can read /proc sees the environment that each process started with.
func TestNoProcessOfTheStepKeepsAToken(t *testing.T) {
	j := newJob(t)
	maps.Copy(j.env, jobTokens)
	j.env["TEST_PID"] = strconv.Itoa(os.Getpid())
	write(t, j.temp, files{"stand-in": `#!/usr/bin/env bash
[[ $1 != action ]] || exec "$REAL_BINARY" "$@"
[[ $PPID == "$TEST_PID" ]] || { echo "the gate has a parent in the step"; exit 1; }
tr '\0' '\n' </proc/$$/environ >"$RUNNER_TEMP/env"
`})
	env := j.use(nil).passed(t).env
	equal(t, "the environment was read", strings.Contains(env, "TEST_PID="), true)
	equal(t, "tokens", tokensIn(env), nil)
}

func TestABinaryFromAnArtifactHasLostItsMode(t *testing.T) {
	j := newJob(t)
	j.artifacts["tools"] = files{"skillgate": standIn}
	j.use(inputs{"artifacts": "tools", "dist": "tools"}).passed(t)
	j.use(inputs{"binary": "tools/skillgate"}).refused(t, "run chmod +x")
	if err := os.Chmod(j.workspace+"/tools/skillgate", 0o755); err != nil {
		t.Fatal(err)
	}
	j.use(inputs{"binary": "tools/skillgate"}).passed(t)
}
