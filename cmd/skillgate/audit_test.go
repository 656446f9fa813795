package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

const (
	auditedCommit = "a0d1a0d1a0d1a0d1a0d1a0d1a0d1a0d1a0d1a0d1"
	auditedTag    = "v1.2.3"
	auditedSdist  = "demo-1.2.3.tar.gz"
	evidenceAsset = "skillgate-evidence.tar.gz"
)

// An auditor is a user, a fake GitHub, and the tag of a release on it.
type auditor struct {
	*user
	github *githubtest.Server
	tag    string
}

// newAuditor has a token in the environment, which an audit must not use unasked.
func newAuditor(t *testing.T, options githubtest.Options) *auditor {
	t.Helper()
	a := &auditor{user: newUser(t), github: githubtest.Start(t, options), tag: auditedTag}
	a.env = append(a.env, "GITHUB_API_URL="+a.github.URL, "GITHUB_TOKEN="+githubtest.Token)
	return a
}

// checkAndPublish checks dist as the repository's own workflow would.
func (a *auditor) checkAndPublish(checkFlags []string, publishFlags ...string) {
	a.t.Helper()
	a.github.SetTag(a.tag, auditedCommit)
	workflow := *a.user
	workflow.env = append(slices.Clone(a.env), "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY="+githubtest.Repo,
		"GITHUB_OUTPUT="+a.path("check-output"), "GITHUB_STEP_SUMMARY="+a.path("check-summary"))
	a.write("check-output", "")
	a.write("check-summary", "")
	if !fsx.Exists(a.path("skillgate.yml")) {
		checkFlags = append(checkFlags, "--config", "none")
	}
	workflow.run(0, append([]string{"check", "--tag", a.tag, "--source-sha", auditedCommit}, checkFlags...)...)
	a.run(0, append([]string{"publish", "--repo", githubtest.Repo, "--tag", a.tag}, publishFlags...)...)
}

func (a *auditor) writeDemo() {
	a.write("dist/"+demoWheel, string(disttest.Wheel{}.Bytes()))
	a.write("dist/"+auditedSdist, string(disttest.Sdist{}.Bytes()))
}

func (a *auditor) args(flags ...string) []string {
	return append([]string{"audit", "--repo", githubtest.Repo, "--tag", a.tag}, flags...)
}

// audit requires the exit code, and the rows "name=status" in want. No other
// row may have failed or be unverified. It returns the JSON.
func (a *auditor) audit(code int, want string, flags ...string) string {
	a.t.Helper()
	cmd := a.command(a.args(append(flags, "--format", "json")...)...)
	cmd.Stderr = nil
	out := a.ended(cmd, cmd.Run(), code)
	var report release.AuditReport
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		a.t.Fatalf("%v in:\n%s", err, out)
	}
	rows := strings.Fields(want)
	for _, c := range report.Checks {
		if i := slices.Index(rows, c.Name+"="+string(c.Status)); i >= 0 {
			rows = slices.Delete(rows, i, i+1)
		} else if c.Status == release.AuditFailed || c.Status == release.AuditUnverified {
			a.t.Errorf("%s is %s in:\n%s", c.Name, c.Status, out)
		}
	}
	if len(rows) > 0 || (report.Proof != "") != (code == 0) {
		a.t.Errorf("want %s, and a proof only for exit 0, in:\n%s", rows, out)
	}
	return out
}

func (a *auditor) assets() map[string]string {
	assets := map[string]string{}
	for _, asset := range a.github.Releases()[0].Assets {
		assets[asset.Name] = string(asset.Data)
	}
	return assets
}

// auditorOf is an outside auditor of a release with these assets.
func auditorOf(t *testing.T, options githubtest.Options, assets map[string]string) *auditor {
	t.Helper()
	a := newAuditor(t, options)
	a.github.AddRelease(githubtest.Release{Tag: a.tag, Target: auditedCommit})
	for name, data := range assets {
		a.put(name, data)
	}
	return a
}

func (a *auditor) put(name, data string) { a.github.PutAsset(a.tag, name, []byte(data)) }

func (a *auditor) digest() string {
	return "sha256:" + fsx.Sum([]byte(a.read("skillgate-evidence/gate.json")))
}

func TestAudit(t *testing.T) {
	t.Parallel()
	owner := newAuditor(t, githubtest.Options{Enterprise: true})
	owner.writeDemo()
	owner.writeKeys("release")
	owner.writeKeys("other")
	owner.checkAndPublish([]string{"--sign-key", "release.pem"})
	assets, digest := owner.assets(), owner.digest()

	t.Run("what publish made passes", func(t *testing.T) {
		a := &auditor{user: newUser(t), github: owner.github, tag: auditedTag}
		a.env = append(a.env, "GITHUB_API_URL="+a.github.URL, "GITHUB_TOKEN="+githubtest.Token)
		before := len(a.github.Requests())
		out := a.audit(0, "release=passed record=passed evidence=passed source=skipped files=passed extras=passed checksums=passed replay=passed install=passed", "--replay")
		mustContain(t, out, `"proof": "consistent"`, `"type": "https://github.com/skillgate/skillgate/audit/v1"`, digest, auditedCommit)
		mustContain(t, out, "; at the check, not compared: there is no checkout")
		asked := 0
		for _, r := range a.github.Requests()[before:] {
			if r.Token != "" || r.Method != "GET" {
				t.Errorf("%s %s was sent with the token %q", r.Method, r.Path, r.Token)
			}
			if r.Host == githubtest.API {
				asked++
			}
		}
		if asked > 3 {
			t.Errorf("the API was asked %d times; want the release, the tag and the assets", asked)
		}
		mustContain(t, a.run(0, a.args("--no-install", "--digest", digest)...), "passed, authentic", "skipped     turned off")
		mustContain(t, a.run(0, a.args("--no-install", "--key", owner.path("release.pub"))...), "passed, authentic")
	})
	t.Run("tampering", func(t *testing.T) { auditTampering(t, owner) })
	t.Run("offline", func(t *testing.T) { auditOffline(t, owner) })
	t.Run("index", func(t *testing.T) { auditIndex(t, assets) })

	t.Run("other kinds of GitHub", func(t *testing.T) {
		a := auditorOf(t, githubtest.Options{Enterprise: true, PageSize: 2, NoDigests: true}, assets)
		a.github.SetAnnotatedTag(a.tag, auditedCommit)
		a.audit(0, "files=passed source=skipped", "--no-install")
		a = auditorOf(t, githubtest.Options{Private: true}, assets)
		a.audit(3, "release=unverified", "--no-install")
		a.audit(0, "files=passed", "--no-install", "--authenticated")
	})
	t.Run("a draft is no release", func(t *testing.T) {
		a := newAuditor(t, githubtest.Options{})
		a.github.SetTag(a.tag, auditedCommit)
		a.github.AddRelease(githubtest.Release{Tag: a.tag, Draft: true})
		for name, data := range assets {
			a.put(name, data)
		}
		a.audit(1, "release=failed", "--authenticated")
	})
	t.Run("a failed download proves nothing", func(t *testing.T) {
		a := auditorOf(t, githubtest.Options{}, assets)
		a.github.Inject(githubtest.Fault{Path: "/releases/download/", Onward: true, Status: 404})
		a.audit(0, "files=passed", "--no-install") // the API has the files too
		for _, asset := range a.github.Releases()[0].Assets {
			if asset.Name == demoWheel {
				a.github.Inject(githubtest.Fault{Path: fmt.Sprint("/releases/assets/", asset.ID), Onward: true, Status: 404})
			}
		}
		a.audit(3, "files=unverified install=skipped")
		a.put("demo-1.2.3-py2-none-any.whl", "added")
		a.audit(1, "files=unverified extras=failed")
	})
	t.Run("in Actions", func(t *testing.T) {
		a := auditorOf(t, githubtest.Options{}, assets)
		a.env = append(a.env, "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY="+githubtest.Repo, "GITHUB_REF=refs/tags/"+a.tag, "GITHUB_REF_TYPE=tag",
			"GITHUB_REF_NAME="+a.tag, "GITHUB_OUTPUT="+a.path("output"), "GITHUB_STEP_SUMMARY="+a.path("summary"))
		a.write("output", "")
		a.write("summary", "")
		a.run(0, "audit", "--no-install")
		mustContain(t, a.read("output"), "accepted", digest, `[{"package":"demo","version":"1.2.3"}]`)
		mustContain(t, a.read("summary"), "passed, consistent", "| files | ✅ passed |")
		a.github.RemoveAsset(a.tag, demoWheel)
		a.github.RemoveAsset(a.tag, "SHA256SUMS")
		mustContain(t, a.run(1, "audit"), "\n::error title=skillgate audit%3A checksums::", "::"+demoWheel+": the record lists it")
		mustContain(t, a.read("output"), "blocked")
		mustContain(t, a.run(2, "audit", "--repo", "octo/other"), "--tag")
	})
}

func auditTampering(t *testing.T, owner *auditor) {
	assets := owner.assets()
	other := string(disttest.Wheel{Add: map[string]string{"demo/more.py": ""}}.Bytes())
	edit := func(name, old, with string) func(*auditor) {
		return func(a *auditor) { a.put(name, strings.ReplaceAll(assets[name], old, with)) }
	}
	put := func(name, data string) func(*auditor) { return func(a *auditor) { a.put(name, data) } }
	remove := func(name string) func(*auditor) { return func(a *auditor) { a.github.RemoveAsset(a.tag, name) } }
	size := fmt.Sprintf(`"size": %d`, len(assets[demoWheel]))
	retimed := edit("gate.json", `"time": "2`, `"time": "1`)

	for _, test := range []struct {
		name       string
		change     func(*auditor)
		flags      []string
		want, says string
	}{
		{"a swapped distribution", put(demoWheel, string(disttest.Corrupt([]byte(assets[demoWheel])))), nil, "files=failed install=skipped", "its SHA-256 is"},
		{"a larger distribution", put(demoWheel, other), []string{"--replay"}, "files=failed replay=skipped", "larger than"},
		{"an added wheel", put("demo-1.2.3-1-py3-none-any.whl", other), nil, "extras=failed install=skipped", "does not list it"},
		{"an added sdist", put("other-1.0.tar.gz", other), nil, "extras=failed", "other-1.0.tar.gz"},
		{"an added post-release", put("demo-1.2.3-1.tar", other), nil, "extras=failed", "demo-1.2.3-1.tar"},
		{"a removed distribution", remove(auditedSdist), nil, "files=failed", "does not hold it"},
		{"a moved tag", func(a *auditor) { a.github.SetTag(a.tag, githubtest.RootCommit) }, nil, "source=failed", "where the tag v1.2.3 points"},
		{"a deleted tag", func(a *auditor) { a.github.RemoveTag(a.tag) }, nil, "release=failed", "is gone"},
		{"another tag's record", edit("gate.json", `"v1.2.3"`, `"1.2.3"`), nil, "source=failed", "of the tag"},
		{"another repository's record", edit("gate.json", `"octo/demo"`, `"octo/fork"`), nil, "source=failed", "of the repository"},
		{"an edited record and a digest", retimed, []string{"--digest", owner.digest()}, "record=failed", "was expected"},
		{"an edited record and a key", retimed, []string{"--key", owner.path("release.pub")}, "record=failed", "another record"},
		{"an edited record and no key", retimed, nil, "evidence=failed install=skipped", "signs another record"},
		{"a wrong key", func(*auditor) {}, []string{"--key", owner.path("other.pub")}, "record=failed", "no valid signature"},
		{"a refusal", edit("gate.json", `"accepted"`, `"blocked"`), nil, "record=failed", "the decision is"},
		{"no record", remove("gate.json"), nil, "record=failed", "no gate.json"},
		{"a subject that is a path", edit("gate.json", demoWheel, "../"+demoWheel), nil, "record=failed", "not a file name"},
		{"a boundless size", edit("gate.json", size, `"size": 9223372036854775807`), nil, "record=failed", "32 GiB"},
		{"no evidence", remove(evidenceAsset), nil, "evidence=failed", "it is missing"},
		{"damaged evidence", put(evidenceAsset, assets[evidenceAsset][:100]), nil, "evidence=failed", "not a valid evidence archive"},
		{"other evidence", put(evidenceAsset, string(disttest.Gzip(make([]byte, 1024)))), nil, "evidence=failed", "release-manifest.csv"},
		{"another checksum", edit("SHA256SUMS", fsx.Sum([]byte(assets[demoWheel])), fsx.Sum(nil)), nil, "checksums=failed", demoWheel},
		{"a checksum more", put("SHA256SUMS", assets["SHA256SUMS"]+fsx.Sum(nil)+"  x.whl\n"), nil, "checksums=failed", "x.whl"},
		{"empty checksums", put("SHA256SUMS", "\n"), nil, "checksums=failed", "does not list"},
		{"no checksums", remove("SHA256SUMS"), nil, "checksums=failed", "has no SHA256SUMS"},
		{"another asset is only reported", put("tool-linux-386.tar.gz", "tool"), []string{"--no-install"}, "extras=passed", "tool-linux-386.tar.gz"},
	} {
		t.Run(test.name, func(t *testing.T) {
			a := auditorOf(t, githubtest.Options{}, assets)
			test.change(a)
			mustContain(t, a.audit(min(strings.Count(test.want, "=failed"), 1), test.want, test.flags...), test.says)
			if test.want == "record=failed" && slices.ContainsFunc(a.github.Requests(), func(r githubtest.Request) bool { return strings.HasSuffix(r.Path, ".whl") }) {
				t.Error("a wheel was downloaded on a bad record's word")
			}
		})
	}
}

func auditOffline(t *testing.T, owner *auditor) {
	a, assets := newAuditor(t, githubtest.Options{}), owner.assets()
	for name, data := range assets {
		a.write("downloads/"+name, data)
	}
	key := []string{"--key", owner.path("release.pub")}
	a.audit(0, "release=skipped source=skipped files=passed checksums=passed replay=passed", append(key, "downloads", "--replay", "--no-install")...)
	mustContain(t, a.run(0, "audit", "downloads", "--no-install"), "passed, consistent", "cannot be seen offline")
	left := map[string]string{}
	entries, err := os.ReadDir(a.path("downloads"))
	for _, entry := range entries {
		left[entry.Name()] = a.read("downloads/" + entry.Name())
	}
	if err != nil || !maps.Equal(left, assets) {
		t.Errorf("the folder was written: %v, %v", entries, err)
	}
	mustContain(t, a.run(1, "audit", "downloads", "--tag", "v2"), "of the tag")
	mustContain(t, a.run(1, "audit", "nowhere"), "not a folder")
	a.write("downloads/"+demoWheel, "swapped")
	a.audit(1, "files=failed", "downloads")

	if err := cmp.Or(os.CopyFS(a.path("loose"), os.DirFS(owner.path("skillgate-evidence"))), os.CopyFS(a.path("loose"), os.DirFS(owner.path("dist")))); err != nil {
		t.Fatal(err)
	}
	out := a.audit(0, "evidence=passed checksums=skipped", append(key, "loose", "--no-install")...)
	mustContain(t, out, "nothing else is there")
	a.write("loose/steps/demo-9-py3-none-any.whl", "added")
	mustContain(t, a.audit(1, "extras=failed", "loose", "--no-install"), "lies in a subfolder")
	a.write("loose/release-manifest.csv", "package,version\n")
	a.audit(1, "evidence=failed extras=failed", "loose")
	if requests := a.github.Requests(); len(requests) > 0 {
		t.Errorf("GitHub was asked for %s", requests[0].Path)
	}
}

func TestAuditAbsent(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	mustContain(t, a.audit(0, "absent=passed drafts=skipped", "--absent"), `"proof": "absent"`, "invisible without --authenticated")
	a.audit(0, "drafts=passed", "--absent", "--authenticated")
	a.github.AddRelease(githubtest.Release{Tag: a.tag, Draft: true})
	a.audit(0, "drafts=skipped", "--absent")
	a.audit(0, "drafts=warning", "--absent", "--authenticated")
	a.github.AddRelease(githubtest.Release{Tag: a.tag, Prerelease: true})
	a.audit(1, "absent=failed", "--absent")
	a.github.Inject(githubtest.Fault{Path: "/releases/tags/", Onward: true, Status: 404})
	a.audit(1, "absent=failed", "--absent")
	a.github.Inject(githubtest.Fault{Path: "/releases", Onward: true, Status: 404})
	a.audit(3, "repository=unverified", "--absent")

	private := newAuditor(t, githubtest.Options{Private: true})
	mustContain(t, private.audit(3, "repository=unverified", "--absent"), "proves nothing")
	private.audit(0, "absent=passed", "--absent", "--authenticated")
}

func TestAnAbsentReleaseIsNotOutputAsAccepted(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.env = append(a.env, "GITHUB_ACTIONS=true", "GITHUB_OUTPUT="+a.path("output"), "GITHUB_STEP_SUMMARY="+a.path("summary"))
	a.run(0, a.args("--absent")...)
	if output := a.read("output"); !strings.Contains(output, "absent") || strings.Contains(output, "accepted") {
		t.Errorf("the outputs are:\n%s", output)
	}
}

func TestAuditUsage(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	for says, flags := range map[string][]string{
		"--digest is empty": {"--digest", ""},
		"64 hex digits":     {"--digest", "sha256:12"},
		"takes no DIR":      {"--absent", "downloads"},
		"cannot be empty":   {""},
		"audited offline":   {"downloads", "--authenticated"},
		"not an http":       {"--index-url", "simple/"},
		"holds credentials": {"--index-url", strings.Replace(a.github.URL, "//", "//me:secret@", 1)},
		"not a folder":      {"--wheelhouse", "nowhere"},
		"no format":         {"--format", "sarif"},
	} {
		mustContain(t, a.run(2, a.args(flags...)...), says)
	}
	if requests := a.github.Requests(); len(requests) > 0 {
		t.Errorf("GitHub was asked for %s", requests[0].Path)
	}
}
