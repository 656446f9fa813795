//go:build unix

package action

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

var anyDigest = "sha256:" + strings.Repeat("0", 64)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// sameArguments ignores the order of the flags, which has no meaning.
func sameArguments(t *testing.T, what string, got, want []string) {
	t.Helper()
	for _, args := range [][]string{got, want} {
		slices.Sort(args[1:slices.Index(append(slices.Clone(args), "--"), "--")])
	}
	equal(t, what, got, want)
}

func evidenceName(r result) string {
	return "skillgate-evidence-" + strings.TrimPrefix(r.outputs["digest"], "sha256:")
}

func TestLinters(t *testing.T) {
	shellcheck := need.Tool(t, "shellcheck")
	scripts := append(must(filepath.Glob("../action/*.sh")), must(filepath.Glob("../.ci/release/*.sh"))...)
	workflows := must(filepath.Glob("../.github/workflows/*.yml"))
	for _, cmd := range []*exec.Cmd{
		exec.Command(shellcheck, append([]string{"--external-sources", "--source-path=.."}, scripts...)...),
		exec.Command(need.Tool(t, "actionlint"), append([]string{"-shellcheck", shellcheck}, workflows...)...),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", cmd, err, out)
		}
	}
}

func TestDefinition(t *testing.T) {
	d := load(t)
	for _, s := range d.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("an expression is pasted into the script %q", s.Run)
		}
		if s.Uses != "" && !regexp.MustCompile(`@[0-9a-f]{40}$`).MatchString(s.Uses) {
			t.Errorf("%s is not pinned to a commit", s.Uses)
		}
	}
	manual := read("../docs")["action.md"]
	plan := d.Runs.Steps[slices.IndexFunc(d.Runs.Steps, func(s step) bool { return s.ID == "plan" })]
	for name := range d.Inputs {
		variable := "SKILLGATE_IN_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if name != "token" && name != "binary" {
			equal(t, variable, plan.Env[variable], "${{ inputs."+name+" }}")
		}
		if !strings.Contains(manual, "\n| `"+name+"` |") {
			t.Errorf("docs/action.md lacks the input %s", name)
		}
	}
}

func TestDefaults(t *testing.T) {
	equal(t, "check", newJob(t).use(nil).passed(t).args, []string{"check", "--", "dist"})
	equal(t, "audit", newJob(t).use(inputs{"command": "audit"}).passed(t).args, []string{"audit"})
}

func TestPublishAndAuditArguments(t *testing.T) {
	for want, with := range map[string]inputs{
		"publish --key=k --evidence=e -- dist":                 {},
		"publish --key=k --prerelease --evidence=e -- dist":    {"prerelease": "true"},
		"publish --key=k --no-prerelease --evidence=e -- dist": {"prerelease": "false"},
		"publish --key=k --repo=o/r --draft --title=t --notes-file=n --evidence-only --evidence=e -- d": {
			"repo": "o/r", "draft": "true", "title": "t", "notes-file": "n", "evidence-only": "true", "dist": "d",
		},
		"audit --key=k -- dist":           {"dist": "dist"},
		"audit --tag=v1 --key=k --absent": {"tag": "v1", "absent": "true"},
		"audit --digest=" + anyDigest + " --key=k --index-url=u --replay --authenticated --wheelhouse=w --no-install": {
			"digest": anyDigest, "index-url": "u", "replay": "true", "authenticated": "true", "wheelhouse": "w", "no-install": "true",
		},
	} {
		j := newJob(t)
		write(t, j.workspace, files{"e/gate.json": "{}"})
		with["command"], with["key"] = strings.Fields(want)[0], "k"
		if with["command"] == "publish" {
			with["evidence"] = "e"
		}
		sameArguments(t, "arguments", j.use(with).passed(t).args, strings.Fields(want))
	}
}

func TestReviewAndApprovalArguments(t *testing.T) {
	for want, with := range map[string]inputs{
		"review --base=the-base-commit":                          {"command": "review"},
		"review --config=c --format=markdown --base=origin/main": {"command": "review", "base": "origin/main", "config": "c", "format": "markdown"},
		"check -- dist": {},
		"check --require-approval --approval-branch=1.x -- dist": {"require-approval": "true", "approval-branch": "1.x"},
	} {
		j := newJob(t)
		j.pullRequestBase = "the-base-commit"
		sameArguments(t, "arguments", j.use(with).passed(t).args, strings.Fields(want))
	}
}

func TestAnyValueArrivesAsOneArgument(t *testing.T) {
	const v = `--report-only "a" 'b' $(touch ran) ; * ${{ x }} %0A ##[error]x \`
	j := newJob(t)
	r := j.use(inputs{
		"dist": v, "stage": v, "tag": v, "source-sha": v, "config": v, "manifest": v,
		"release-version": v, "sandbox": v, "report-only": "true", "evidence": v,
	}).passed(t)
	sameArguments(t, "check", r.args, []string{
		"check", "--stage=" + v, "--tag=" + v, "--source-sha=" + v, "--config=" + v, "--manifest=" + v,
		"--release-version=" + v, "--sandbox=" + v, "--report-only", "--evidence=" + v, "--", v,
	})
	equal(t, "log", r.log, "")
	equal(t, "uploaded", j.artifacts[evidenceName(r)], read(filepath.Join(j.workspace, v)))

	digest := r.outputs["digest"]
	r = j.use(inputs{"command": "verify", "dist": v, "stage": v, "tag": v, "source-sha": v, "evidence": v, "digest": digest}).passed(t)
	sameArguments(t, "verify", r.args, []string{
		"verify", "--stage=" + v, "--tag=" + v, "--source-sha=" + v, "--digest=" + digest, "--evidence=" + v, "--", v,
	})
	equal(t, "workspace", slices.Collect(maps.Keys(read(j.workspace))), []string{v + "/gate.json"})
}

func TestBadInputs(t *testing.T) {
	for why, with := range map[string]inputs{
		"command is 'deploy'":                         {"command": "deploy"},
		"command is ''":                               {"command": ""},
		"command is 'check verify'":                   {"command": "check verify"},
		"command is 'x%0A::add-mask::%25%0D'":         {"command": "x\n::add-mask::%\r"},
		"report-only is 'yes', but must be true or":   {"report-only": "yes"},
		"upload-evidence is '', but must be true or":  {"upload-evidence": ""},
		"tag holds a line break":                      {"tag": "v1\nbinary=/bin/true"},
		"artifacts is only white space":               {"artifacts": " "},
		"check does not take the input digest":        {"digest": anyDigest},
		"verify does not take the input config":       {"command": "verify", "digest": anyDigest, "config": "none"},
		"verify does not take the input report-only":  {"command": "verify", "digest": anyDigest, "report-only": "true"},
		"publish needs the digest":                    {"command": "publish"},
		"the input key is empty":                      {"command": "audit", "key": ""},
		"verify needs the input evidence":             {"command": "verify", "key": "k"},
		"publish needs the input evidence":            {"command": "publish", "key": "k"},
		"sign-key takes the name of a file":           {"sign-key": "-----BEGIN a\nb"},
		"prerelease is 'auto', but must be true or":   {"command": "publish", "digest": anyDigest, "prerelease": "auto"},
		"check does not take the input prerelease":    {"prerelease": "false"},
		"the input token is empty":                    {"command": "publish", "digest": anyDigest, "token": ""},
		"token only with require-approval: true":      {"token": "another"},
		"token is empty: check that the secret exi":   {"require-approval": "true", "token": ""},
		"audit does not take the input require-appr":  {"command": "audit", "require-approval": "true"},
		"check does not take the input repo":          {"repo": "o/r"},
		"check does not take the input base":          {"base": "main"},
		"review needs the input base":                 {"command": "review"},
		"review does not take the input token":        {"command": "review", "base": "main", "token": "another"},
		"token only with authenticated: true":         {"command": "audit", "token": "another"},
		"audit does not take the input artifacts":     {"command": "audit", "artifacts": "*"},
		"digest is '1', but must be sha256: and":      {"command": "audit", "digest": "1"},
		"verify needs the digest":                     {"command": "verify", "upload-evidence": "false"},
		"digest is 'sha256:*', but must be sha256: a": {"command": "verify", "digest": "sha256:*"},
		"which is not a file":                         {"binary": "missing"},
	} {
		t.Run(why, func(t *testing.T) {
			r := newJob(t).use(with)
			r.refused(t, why)
			equal(t, "exit", r.exit, 2)
		})
	}
}

func TestAnInputThatTheBinaryDoesNotKnow(t *testing.T) {
	j := newJob(t)
	j.env["SKILLGATE_IN_NEW_RULE"] = "false"
	j.use(nil).passed(t)
	j.env["SKILLGATE_IN_NEW_RULE"] = "true"
	j.use(nil).refused(t, "does not know the input new-rule")
}

func TestArtifactsMoveAcrossFileSystems(t *testing.T) {
	j := newJob(t)
	other, err := os.MkdirTemp("/dev/shm", "skillgate-test") //nolint:usetesting // it must be on another file system
	if err != nil {
		t.Skip("no /dev/shm:", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(other) })
	j.artifacts["build"] = files{"a.whl": "1", "sub/b.whl": "2"}
	j.use(inputs{"artifacts": "build", "dist": other}).passed(t)
	equal(t, "dist", read(other), j.artifacts["build"])
}

func TestAFailedCheckKeepsItsOutputsAndEvidence(t *testing.T) {
	j := newJob(t)
	j.env["EXIT"] = "1"
	r := j.use(nil)
	equal(t, "exit", r.exit, 1)
	equal(t, "outputs", []string{r.outputs["decision"], r.outputs["evidence"], r.outputs["packages"]}, []string{"exit-1", "./skillgate-evidence", "[]"})
	equal(t, "artifacts", j.artifacts, map[string]files{evidenceName(r): read(j.workspace + "/skillgate-evidence")})

	// A usage error must not upload the record that the earlier step left.
	clear(j.artifacts)
	j.env["EXIT"] = "2"
	equal(t, "exit", j.use(nil).exit, 2)
	equal(t, "artifacts", len(j.artifacts), 0)
}

func TestVerifyFindsTheEvidence(t *testing.T) {
	first := newJob(t)
	digest := first.use(nil).passed(t).outputs["digest"]
	first.use(nil).passed(t) // the same record again
	verify := func(j *job, with inputs) result {
		with["command"], with["digest"] = "verify", digest
		return j.use(with)
	}

	later := first.next()
	stale := files{"skillgate-evidence/gate.json": "another record"}
	write(t, later.workspace, stale)
	equal(t, "in a later job", verify(later, inputs{}).passed(t).outputs["digest"], digest)
	equal(t, "the workspace", read(later.workspace), stale)
	verify(later, inputs{"evidence": "skillgate-evidence"})
	equal(t, "a named folder with files", read(later.workspace), stale)
	equal(t, "into a named folder", verify(later, inputs{"evidence": "new"}).passed(t).outputs["digest"], digest)
	equal(t, "exit, with downloads off", verify(first.next(), inputs{"upload-evidence": "false"}).exit, 1)

	clear(first.artifacts)
	first.use(inputs{"upload-evidence": "false"}).passed(t)
	equal(t, "artifacts, with uploads off", len(first.artifacts), 0)
	equal(t, "in the same job", verify(first, inputs{}).passed(t).outputs["digest"], digest)
	if r := verify(first.next(), inputs{}); r.exit == 0 || r.args != nil {
		t.Errorf("with no evidence: exit %d, arguments %q", r.exit, r.args)
	}
}

func TestCheckAndVerifyGetTheSameArtifacts(t *testing.T) {
	for name, c := range map[string]struct {
		artifacts map[string]files
		want      files
	}{
		"one":        {map[string]files{"b": {"a.whl": "1", "sub/.x": "2"}}, files{"a.whl": "1", "sub/.x": "2"}},
		"one nested": {map[string]files{"b": {"sub/a.whl": "1"}}, files{"sub/a.whl": "1"}},
		"two":        {map[string]files{"b": {"a.whl": "1"}, "-c": {"a.whl": "2"}}, files{"b/a.whl": "1", "-c/a.whl": "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			first := newJob(t)
			first.artifacts = c.artifacts
			digest := first.use(inputs{"artifacts": "*", "dist": "-d"}).passed(t).outputs["digest"]
			equal(t, "at check", read(first.workspace+"/-d"), c.want)
			for _, j := range []*job{first, first.next()} {
				j.use(inputs{"command": "verify", "digest": digest, "artifacts": "*", "dist": "-d"}).passed(t)
				equal(t, "at verify", read(j.workspace+"/-d"), c.want)
			}
		})
	}
}

func TestAPatternMustMatchMoreThanEvidence(t *testing.T) {
	j := newJob(t)
	write(t, j.workspace, files{"dist/old.whl": ""})
	for _, exit := range []string{"0", "1", "3"} { // with no record uploaded, then one, then two
		r := j.use(inputs{"artifacts": "*"})
		r.refused(t, "no artifact with files matches '*'")
		equal(t, "exit", r.exit, 1)
		j.env["EXIT"] = exit
		j.use(nil)
	}
}

func TestArtifactsReplaceNothing(t *testing.T) {
	const name = "x\n::add-mask::y\n##[error]z"
	for why, mine := range map[string]files{
		"is already there": {"dist/" + name + "/a.whl": "mine"},
		"mkdir":            {"dist/" + name: "a file where a folder belongs"},
	} {
		j := newJob(t)
		j.artifacts["build"] = files{name + "/a.whl": "theirs"}
		write(t, j.workspace, mine)
		j.use(inputs{"artifacts": "build"}).refused(t, why)
		equal(t, "workspace", read(j.workspace), mine)
	}
}

func TestDeepArgumentsAreNotLogged(t *testing.T) {
	const index = "https://user:the-password@index.example/simple/" // only the stand-in gets it
	r := newJob(t).use(inputs{"deep": "true", "index-url": index, "wheelhouse": "w"}).passed(t)
	sameArguments(t, "arguments", r.args, []string{"check", "--deep", "--index-url=" + index, "--wheelhouse=w", "--", "dist"})
	if strings.Contains(r.log+r.env, "the-password") {
		t.Errorf("the password is in the log or the gate's environment:\n%s\n%s", r.log, r.env)
	}
}
