//go:build unix

package action

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/skill"
)

// Every token of these tests has "token-of" in it.
var jobTokens = map[string]string{
	"GITHUB_TOKEN": "token-of-the-job", "GH_TOKEN": "token-of-gh", "INPUT_TOKEN": "token-of-another-runner",
	"GITHUB_ENTERPRISE_TOKEN": "token-of-a-server", "GH_ENTERPRISE_TOKEN": "token-of-a-server",
}

func tokensIn(text string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(lines(text), func(line string) bool { return !strings.Contains(line, "token-of") })))
}

func TestWhoGetsTheToken(t *testing.T) {
	for name, c := range map[string]struct {
		with inputs
		want []string
	}{
		"check":                {inputs{}, nil},
		"check, given it":      {inputs{"token": runToken}, nil},
		"check, for approval":  {inputs{"require-approval": "true"}, []string{"GITHUB_TOKEN=" + runToken}},
		"check, with an app's": {inputs{"require-approval": "true", "token": "token-of-an-app"}, []string{"GITHUB_TOKEN=token-of-an-app"}},
		"review":               {inputs{"command": "review", "base": "main"}, nil},
		"verify":               {inputs{"command": "verify"}, nil},
		"audit":                {inputs{"command": "audit"}, nil},
		"authenticated audit":  {inputs{"command": "audit", "authenticated": "true"}, []string{"GITHUB_TOKEN=" + runToken}},
		"publish":              {inputs{"command": "publish"}, []string{"GITHUB_TOKEN=" + runToken}},
		"publish, given one":   {inputs{"command": "publish", "token": "token-of-an-app"}, []string{"GITHUB_TOKEN=token-of-an-app"}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			maps.Copy(j.env, jobTokens)
			if command := c.with["command"]; command != "" && command != "review" {
				c.with["digest"] = j.use(nil).passed(t).outputs["digest"]
			}
			r := j.use(c.with).passed(t)
			equal(t, "in the environment", tokensIn(r.env), c.want)
			elsewhere := slices.Concat(r.args, []string{r.log}, slices.Collect(maps.Values(read(j.temp))))
			equal(t, "in arguments, the log and files", tokensIn(strings.Join(elsewhere, "\n")), nil)
		})
	}
}

func TestOnlyTheLastScriptIsHandedTheToken(t *testing.T) {
	context := map[string]string{"github.token": runToken, "inputs.token": "token-of-an-app", "steps.plan.outputs.token": "true"}
	var handed []string
	for _, s := range load(t).Runs.Steps {
		values := slices.Collect(maps.Values(s.Env))
		for _, value := range s.With {
			text, _ := value.(string)
			values = append(values, text)
		}
		if tokensIn(expand(strings.Join(values, "\n"), context)) != nil {
			handed = append(handed, s.ID+s.Uses)
		}
		if strings.HasPrefix(s.Uses, "actions/setup-go@") {
			equal[any](t, "the token of setup-go, which defaults to the run's", s.With["token"], "")
		}
	}
	equal(t, "steps", handed, []string{"gate"})
}

func TestACheckGetsOnlyTheTokensThatTheLockGrants(t *testing.T) {
	const step = "version: 1\nsteps:\n  - {name: GH_TOKEN, skill: ours, run: [sh, GH_TOKEN], env: {GH_TOKEN: x}, permissions: %s}\n"
	for name, c := range map[string]struct {
		folder, config, locked string
		want                   []string
	}{
		"granted":          {".", "", "{env: [LANG, GITHUB_TOKEN]}", []string{"GITHUB_TOKEN=token-of-the-job"}},
		"in a named one":   {"sub", "sub/skillgate.yml", "{env: [GITHUB_TOKEN], network: true}", []string{"GITHUB_TOKEN=token-of-the-job"}},
		"in an unused one": {".", "none", "{env: [GITHUB_TOKEN]}", nil},
		"not yet locked":   {".", "", "{read: [GITHUB_TOKEN], env: [MY_GITHUB_TOKEN]}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			maps.Copy(j.env, jobTokens)
			folder := j.workspace + "/" + c.folder
			write(t, folder, files{"skillgate.yml": strings.Replace(step, "%s", c.locked, 1), "ours/SKILL.md": ""})
			lock(t, folder)
			write(t, folder, files{"skillgate.yml": strings.Replace(step, "%s", "{env: [GITHUB_TOKEN]}", 1)})
			equal(t, "tokens", tokensIn(j.use(inputs{"config": c.config}).passed(t).env), c.want)
		})
	}
}

func TestTheLockIsTheOneThatCheckReads(t *testing.T) {
	j := newJob(t)
	maps.Copy(j.env, jobTokens)
	top := j.workspace
	write(t, top, files{
		"skillgate.yml": "version: 1\nsteps:\n  - {name: ours, skill: ours, run: [sh], permissions: {env: [GH_TOKEN]}}\n",
		"ours/SKILL.md": "", ".git/HEAD": "", "sub/file": "",
	})
	lock(t, top)
	j.workspace += "/sub"
	equal(t, "with the config further up", tokensIn(j.use(nil).passed(t).env), []string{"GH_TOKEN=token-of-gh"})
	write(t, top, files{"skillgate.lock": read(top)["skillgate.lock"] + "damaged"})
	equal(t, "with a damaged lock", tokensIn(j.use(nil).passed(t).env), nil)
}

// lock pins the one step of the folder's skillgate.yml.
func lock(t *testing.T, folder string) {
	t.Helper()
	file := must(config.Load(folder + "/skillgate.yml"))
	entry := skill.Pin(file.Steps[0], config.Environment{}, must(skill.Read(file.Locate(file.Steps[0].Skill))))
	if err := skill.NewLock([]skill.Entry{entry}).Write(folder + "/skillgate.lock"); err != nil {
		t.Fatal(err)
	}
}

func TestTheBuildGetsNoToken(t *testing.T) {
	j, goBin := sourceJob(t)
	maps.Copy(j.env, jobTokens)
	write(t, j.env["PATH"], files{"go": "#!/usr/bin/env bash\nexport -p >>\"$RUNNER_TEMP/seen\"\nexec '" + goBin + "/go' \"$@\"\n"})
	j.use(inputs{"command": "audit", "authenticated": "true", "binary": ""}).passed(t)
	seen := j.take("seen")
	equal(t, "Go's environment was seen", strings.Contains(seen, "CGO_ENABLED"), true)
	equal(t, "tokens", tokensIn(seen), nil)
}
