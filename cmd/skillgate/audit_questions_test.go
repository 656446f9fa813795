package main

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// Each test here is one of an auditor's questions, asked of a release that went
// through check and publish.

const (
	committedModule = "x = 1\n"
	demoProject     = "[build-system]\nrequires = [\"hatchling\"]\nbuild-backend = \"hatchling.build\"\n[project]\nname = \"demo\"\nversion = \"1.2.3\"\n"
	passingStep     = "{name: scan, skill: scan, run: [sh, '{skill}/scan.sh'], report: none}"
)

// A repository is a git checkout of demo, and its GitHub.
type repository struct {
	*auditor
	commit string
}

func newRepository(t *testing.T, files map[string]string) *repository {
	t.Helper()
	need.Program(t, "git")
	r := &repository{auditor: newAuditor(t, githubtest.Options{})}
	r.write("pyproject.toml", demoProject)
	r.write("demo/__init__.py", committedModule)
	r.write(".gitignore", "dist\nskillgate-evidence\n")
	for name, content := range files {
		r.write(name, content)
	}
	r.git("init", "-q")
	r.commitAll()
	r.build(nil)
	return r
}

func (r *repository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.org"}, args...)...)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *repository) commitAll() {
	r.git("add", "-A")
	r.git("commit", "-q", "--allow-empty", "-m", "change")
	r.commit = r.git("rev-parse", "HEAD")
}

// build writes the commit's wheel, with some members changed or added.
func (r *repository) build(changes map[string]string) {
	files := map[string]string{"demo/__init__.py": committedModule}
	maps.Copy(files, changes)
	r.write("dist/"+demoWheel, string(disttest.Wheel{Files: files}.Bytes()))
}

func (r *repository) writeSkill(dir, script string) {
	r.write(dir+"/SKILL.md", "---\nname: scan\ndescription: A helper.\n---\n")
	r.write(dir+"/scan.sh", script)
}

func (r *repository) release(checkFlags ...string) {
	r.t.Helper()
	r.github.SetTag(r.tag, r.commit)
	r.run(0, append([]string{"check", "--tag", r.tag, "--source-sha", r.commit}, checkFlags...)...)
	r.run(0, "publish", "--repo", githubtest.Repo, "--tag", r.tag)
}

// ask audits in both forms, requires the words in the text, and returns the JSON.
func (r *repository) ask(code int, rows string, flags []string, words ...string) (report release.AuditReport) {
	r.t.Helper()
	flags = append([]string{"--no-install"}, flags...)
	mustContain(r.t, r.run(code, r.args(flags...)...), words...)
	if err := json.Unmarshal([]byte(r.audit(code, rows, flags...)), &report); err != nil {
		r.t.Fatal(err)
	}
	return report
}

func TestWasItBuiltFromThatCommit(t *testing.T) {
	t.Parallel()
	here, patched := []string{"--checkout", "."}, map[string]string{"demo/__init__.py": "x = 'patched'\n"}
	t.Run("yes", func(t *testing.T) {
		r := newRepository(t, nil)
		r.release()
		r.ask(0, "source=passed", nil, "at the check, 1 of 1 files are the commit's")
		r.write("demo/__init__.py", "moved = True\n")
		r.write("skillgate.yml", "not: valid\n")
		r.commitAll()
		r.git("tag", r.tag) // a stale tag in the clone does not count
		report := r.ask(0, "source=passed config=passed", here, "in the checkout, 1 of 1 files are the commit's", "the commit has none")
		if c := report.Comparison; c == nil || c.Same != 1 || c.Commit != report.Commit {
			t.Errorf("got %+v", c)
		}
		for name, data := range r.assets() {
			r.write("downloads/"+name, data)
		}
		r.ask(1, "source=failed", []string{"downloads", "--checkout", "."}, "[source-tag]")
		r.git("tag", "-d", r.tag)
		r.ask(0, "source=passed config=passed", []string{"downloads", "--checkout", "demo"})
	})
	for name, c := range map[string]struct {
		config string
		flags  []string
		row    string
	}{
		"the check compared nothing": {flags: []string{"--checkout", "none"}, row: "source=skipped"},
		"the rule was off":           {config: "rules: {source-differs: 'off'}", row: "source=warning"},
		"the difference was waived":  {config: "waivers: [{rule: source-differs, reason: trust us, until: 2999-01-01}]", row: "source=warning"},
	} {
		t.Run("no, and "+name, func(t *testing.T) {
			r := newRepository(t, map[string]string{"skillgate.yml": "version: 1\n" + c.config})
			r.build(patched)
			r.release(c.flags...)
			r.ask(0, c.row, nil)
			r.ask(1, "source=failed config=passed", here, "demo/__init__.py", "patched", "[source-differs]")
		})
	}
	t.Run("the config calls the difference generated", func(t *testing.T) {
		r := newRepository(t, map[string]string{"skillgate.yml": "version: 1\nsource: {generated: ['demo/**']}\n"})
		r.build(patched)
		r.release()
		r.ask(0, "source=warning", nil, "source.generated leaves out demo/**")
		r.ask(0, "source=warning config=passed", here, "source.generated leaves out demo/**", "patched")
	})
	for config, code := range map[string]int{
		"":                                0,
		"source: {generated: ['demo/*']}": 0,
		"rules: {source-extra: error}":    1,
		"strict: true":                    1,
		"strict: true\nrules: {waiver-unused: 'off'}\nwaivers: [{rule: source-extra, reason: r, until: 2999-01-01}]": 0,
	} {
		t.Run("a module was added, with "+config, func(t *testing.T) {
			r := newRepository(t, map[string]string{"skillgate.yml": "version: 1\n" + config})
			r.build(map[string]string{"demo/added.py": "y = 2\n"})
			r.release("--checkout", "none", "--rules-only")
			r.ask(code, []string{"source=warning", "source=failed"}[code], here, "demo/added.py", []string{"warnings  source", "failed: source"}[code])
		})
	}
	t.Run("a submodule is not checked out", func(t *testing.T) {
		r := newRepository(t, nil)
		r.git("update-index", "--add", "--cacheinfo", "160000,"+r.commit+",demo/vendored")
		r.git("commit", "-qm", "add a submodule")
		r.commit = r.git("rev-parse", "HEAD")
		r.release("--rules-only")
		r.ask(0, "source=passed", here) // none of its files is released
		r.tag = "1.2.3"
		r.build(map[string]string{"demo/vendored/__init__.py": "y = 2\n"})
		r.release("--rules-only")
		r.ask(3, "source=unverified", here, "lacks the submodule demo/vendored")
	})
	t.Run("the checkout cannot tell", func(t *testing.T) {
		r, other := newRepository(t, nil), newRepository(t, map[string]string{"other": ""})
		r.release()
		r.ask(3, "source=unverified", []string{"--checkout", other.dir}, "the checkout lacks the commit "+r.commit[:12], "git fetch")
		mustContain(t, r.run(2, r.args("--checkout", t.TempDir())...), "not a folder of a git checkout")
		r.put(demoWheel, "swapped")
		r.ask(1, "files=failed source=skipped", here, "not shown to be the recorded ones")

		other.git("rm", "-qr", "demo", "pyproject.toml")
		other.commitAll()
		other.release()
		other.ask(3, "source=unverified", here, "no project named demo")
	})
	t.Run("a partial clone hides no difference", func(t *testing.T) {
		r, clone := newRepository(t, nil), t.TempDir()
		r.build(patched)
		r.release("--checkout", "none")
		gated := r.commit
		r.write("demo/__init__.py", "moved = True\n")
		r.commitAll()
		r.git("config", "uploadpack.allowFilter", "true")
		r.git("clone", "-q", "--filter=blob:none", "file://"+r.dir, clone)
		r.ask(3, "source=unverified", []string{"--checkout", clone}, "partial clone")
		mustContain(t, r.run(3, "check", "--checkout", clone, "--source-sha", gated), `"demo/__init__.py" is needed, but this partial clone lacks`)
	})
	t.Run("with assets and a replay", func(t *testing.T) {
		r := newRepository(t, nil)
		r.writeSkill("scan", "test -f \"$1/pyproject.toml\"\n")
		r.write("skillgate.yml", "version: 1\nassets: ['site-*.tar.gz']\nsteps: [{name: scan, skill: scan, run: [sh, '{skill}/scan.sh', '{source}'], report: none}]\n")
		r.run(0, "lock", "--yes")
		r.commitAll()
		r.write("dist/site-html.tar.gz", string(disttest.Gzip(make([]byte, 1024))))
		r.release()
		stranger := *r.user
		stranger.dir = t.TempDir()
		(&auditor{&stranger, r.github, r.tag}).audit(0, "source=passed config=passed assets=passed replay=passed", "--checkout", r.dir, "--replay", "--no-install")
	})
}

func TestDidTheCheckHaveTheCommitsConfig(t *testing.T) {
	t.Parallel()
	const strict, loose = "version: 1\nrequire: {files: ['*.whl']}\n", "version: 1\nrules: {secret-file: 'off'}\n"
	for name, c := range map[string]struct {
		files        map[string]string
		config, says string
		audit        string
		code         int
	}{
		"the same":             {map[string]string{"skillgate.yml": strict}, "skillgate.yml", "had the commit's skillgate.yml", ".", 0},
		"none":                 {map[string]string{"skillgate.yml": strict}, "none", "as with --config none, but the commit has skillgate.yml", ".", 1},
		"another":              {map[string]string{"skillgate.yml": strict, "loose.yml": loose}, "loose.yml", `rules.secret-file is "off" in the record, and not set in the commit`, ".", 1},
		"a fixture's":          {map[string]string{"skillgate.yml": strict, "tests/skillgate.yml": loose}, "tests/skillgate.yml", "it matches tests/skillgate.yml", ".", 1},
		"the package's":        {map[string]string{"skillgate.yml": loose, "demo/skillgate.yaml": strict}, "demo/skillgate.yaml", "commit's demo/skillgate.yaml", "demo", 0},
		"the only one":         {map[string]string{".github/skillgate.yml": strict}, ".github/skillgate.yml", "commit's .github/skillgate.yml", ".", 0},
		"none, beside that":    {map[string]string{".github/skillgate.yml": strict}, "none", "the commit has .github/skillgate.yml", ".", 1},
		"another name":         {map[string]string{"gate.yml": strict}, "gate.yml", "give it with --config", ".", 1},
		"another name, as set": {map[string]string{"gate.yml": strict}, "gate.yml", "commit's gate.yml", ". --config gate.yml", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, c.files)
			r.release("--rules-only", "--config", c.config)
			r.ask(c.code, []string{"config=passed", "config=failed"}[c.code], strings.Fields("--checkout "+c.audit), c.says)
		})
	}
	t.Run("one of several in subfolders", func(t *testing.T) {
		r := newRepository(t, map[string]string{".github/skillgate.yml": strict, "tests/skillgate.yml": loose})
		r.release("--rules-only", "--config", "tests/skillgate.yml")
		r.ask(0, "config=warning", []string{"--checkout", "."}, "tests/skillgate.yml, but the commit has 1 other configuration")
		r.ask(1, "config=failed", []string{"--checkout", ".github"})
	})
	t.Run("a skill that was locked again", func(t *testing.T) {
		r := newRepository(t, map[string]string{"skillgate.yml": "version: 1\nsteps: [" + passingStep + "]\n"})
		r.writeSkill("scan", "exit 1\n")
		r.run(0, "lock", "--yes")
		r.commitAll()
		r.writeSkill("scan", "exit 0\n")
		r.run(0, "lock", "--yes")
		r.release()
		r.ask(1, "config=failed", []string{"--checkout", "."}, "the commit's skillgate.lock pins")
	})
}

func TestDidOurPolicyRun(t *testing.T) {
	t.Parallel()
	const policy = "version: 1\nrules: {secret-file: error}\nsteps: [" + passingStep + "]\n"
	ours := []string{"--policy", "org/skillgate.yml"}
	start := func(t *testing.T) *repository {
		r := newRepository(t, map[string]string{"org/skillgate.yml": policy})
		r.writeSkill("org/scan", "true\n")
		r.run(0, "lock", "--yes", "--config", "org/skillgate.yml")
		r.commitAll()
		return r
	}
	t.Run("yes", func(t *testing.T) {
		r := start(t)
		r.release(ours...)
		j := r.ask(0, "policy=passed config=passed replay=passed", append(ours, "--replay", "--checkout", "."), "gated under this policy", "scan passed", "the policy's").Judgement
		if j.Policy.Name != "org/skillgate.yml" || len(j.Steps) != 2 || !j.Steps[1].Policy {
			t.Errorf("got %+v", j)
		}
		r.writeSkill("org/scan", "true # newer\n")
		mustContain(t, r.run(2, r.args(ours...)...), "is not as", "pins it")
		r.run(0, "lock", "--yes", "--config", "org/skillgate.yml")
		r.ask(1, "policy=failed", ours, "the step scan is not the policy's: its code was")
	})
	t.Run("a stricter config did", func(t *testing.T) {
		r := start(t)
		r.write("skillgate.yml", policy+"require: {files: ['*.whl']}\n")
		r.writeSkill("scan", "true\n")
		r.run(0, "lock", "--yes")
		r.release()
		if err := os.RemoveAll(r.path("org/scan")); err != nil { // the lock is enough
			t.Fatal(err)
		}
		r.ask(0, "policy=passed", ours, "at least as strictly")
	})
	t.Run("no", func(t *testing.T) {
		r := start(t)
		r.write("skillgate.yml", "version: 1\nrules: {secret-file: warning}\n")
		r.release()
		r.ask(1, "policy=failed exceptions=warning", ours, "step scan did not run", "setting secret-file to warning loosens the policy")
	})
	t.Run("yes, and it asks for no helper", func(t *testing.T) {
		r := newRepository(t, map[string]string{"org/skillgate.yml": "version: 1\nrules: {secret-file: error}\n"})
		r.release(append(ours, "--rules-only")...)
		r.ask(0, "policy=passed helpers=skipped", ours, "gated under this policy")
	})
	t.Run("no helper did", func(t *testing.T) {
		r := start(t)
		r.release("--rules-only")
		j := r.ask(1, "policy=failed helpers=skipped", ours, "did not run: the check was made with --rules-only", "no helper ran", "--config none").Judgement
		if !j.RulesOnly || !j.DefaultConfig || j.Policy != nil {
			t.Errorf("got %+v", j)
		}
	})
}

func TestWhatWasWaived(t *testing.T) {
	t.Parallel()
	r := newRepository(t, map[string]string{"skillgate.yml": `version: 1
rules: {source-extra: 'off', version-tag: warning}
waivers: [{rule: secret-file, member: demo/dev.pem, reason: "only for @tests\e[31m", until: 2999-01-31}]
`})
	r.writeKeys("dev")
	key := r.read("dev.pem")
	r.build(map[string]string{"demo/dev.pem": key})
	r.release()
	j := r.ask(0, "exceptions=warning", nil, "accepted with 2 rules lowered or off, 1 finding waived",
		"source-extra was turned off", "version-tag was lowered to a warning",
		`secret-file in demo/dev.pem, until 2999-01-31: only for @tests\x1b[31m`, "waived in "+demoWheel+", demo/dev.pem: ").Judgement
	if w := j.Waivers; len(w) != 1 || w[0].Until != "2999-01-31" || len(w[0].Waived) != 1 || w[0].Waived[0].Member != "demo/dev.pem" || j.Lowered["source-extra"] != "off" {
		t.Errorf("got %+v", j)
	}

	r.write("summary", "")
	r.env = append(r.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+r.path("summary"))
	mustContain(t, r.run(0, r.args("--no-install")...), "::warning title=skillgate audit%3A exceptions::")
	mustContain(t, r.read("summary"), "How it was judged", "`demo/dev.pem`", "only for `@tests")
}

func TestWhoApproved(t *testing.T) {
	t.Parallel()
	files, head := map[string]string{"skillgate.yml": "version: 1\nrequire: {files: ['*.whl']}\n"}, strings.Repeat("a", 40)
	r := newRepository(t, files)
	r.github.CommitOn(githubtest.RootCommit, head, files)
	r.github.Commit(r.commit, files)
	r.github.AddPullRequest(githubtest.PullRequest{Head: head, MergeCommit: r.commit, Reviews: []githubtest.Review{{User: "ann", State: "APPROVED", Commit: head}}})
	r.release("--require-approval", "--repo", githubtest.Repo)
	approval := r.ask(0, "", nil, "skillgate.yml approved by ann in pull request 1 of "+githubtest.Repo).Judgement.Approval
	if approval == nil || approval.Files[0].Approvers[0] != "ann" {
		t.Errorf("got %+v", approval)
	}
	r.tag = "1.2.3"
	r.release()
	r.ask(0, "", nil, "approval  none is recorded")
}

func TestWhatChanged(t *testing.T) {
	t.Parallel()
	r := newRepository(t, nil)
	earlier := disttest.Wheel{Version: "1.2.2"}
	_, err := earlier.Write(r.path("before"))
	_, builtErr := disttest.Wheel{Meta: "Requires-Dist: telemetry\n"}.Write(r.path("dist"))
	if err := errors.Join(err, builtErr); err != nil {
		t.Fatal(err)
	}
	r.release("--baseline", "before", "--checkout", "none")
	changes := r.ask(0, "", nil, "demo from 1.2.2 to 1.2.3", "dependencies: 1 added (telemetry)", "deep      no").Judgement.Changes
	if len(changes) != 1 || changes[0].From != "1.2.2" {
		t.Errorf("got %+v", changes)
	}
	r.tag = "1.2.3"
	r.release("--checkout", "none")
	r.ask(0, "", nil, "changes   not recorded")
}
