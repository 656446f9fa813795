package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

const assetToken = "gh" + "p_Zq7Lx2Vb9Kd4Rw8Ty3Nm6Hc1Jf5Gs0PaUe2B"

func zipOf(name, content string) string {
	return string(disttest.Zip(disttest.ZipEntry{Name: name, Content: content}))
}

// holds requires a folder to have exactly these names.
func (u *user) holds(dir string, names ...string) {
	u.t.Helper()
	entries, err := os.ReadDir(u.path(dir))
	if got := each.Map(entries, os.DirEntry.Name); err != nil || !slices.Equal(got, names) {
		u.t.Errorf("%s holds %q (%v); want %q", dir, got, err, names)
	}
}

const pluginConfig = `version: 1
assets: ["*.zip"]
steps:
  - name: unpack
    skill: skills/source-bundle
    run: [python3, -m, zipfile, -e, "{assets}/plugin.zip", "{out}"]
    report: none
  - name: analyse
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/analyse.py", "{out.unpack}", "{out}/modules.csv"]
    report: json
    expect: ["report.modules == 1"]
  - name: validate
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/validate.py", "{assets}/plugin.zip"]
    report: json
    expect: ["report.errors == []"]
    controls: [{dist: broken}]
  - name: package
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/package.py", "{out.unpack}", "{out}/bundle.zip"]
    report: json
    repeat: 2
    assets: [bundle.zip]
`

func TestAssetsAloneFromCheckToAudit(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	if err := os.CopyFS(a.path("skills"), os.DirFS("../../testdata/example/skills")); err != nil {
		t.Fatal(err)
	}
	plugin := zipOf("plugin/main.py", "x = 1\n")
	a.write("dist/build/plugin.zip", plugin)
	a.write("broken/plugin.zip", zipOf("plugin/main.py", "x = (\n"))
	a.write("skillgate.yml", pluginConfig)
	a.run(0, "lock", "--yes")
	a.checkAndPublish([]string{"--strict", "--stage", "staged", "--stage-assets", "checked"})
	if p := a.record(); len(p.Steps) != 4 || p.Steps[3].Runs != 2 || !p.Steps[2].Controls[0].Rejected || slices.Contains(p.Rules.Ran, "version-tag") {
		t.Errorf("record: %+v", p)
	}
	a.holds("staged")
	a.holds("checked", "bundle.zip", "plugin.zip")
	a.run(0, "verify", "checked")
	bundle := a.read("skillgate-evidence/steps/package/out/bundle.zip")
	if got := a.assets(); len(got) != 6 || got["plugin.zip"] != plugin || got["bundle.zip"] != bundle {
		t.Errorf("the release has %d assets, or other bytes", len(got))
	}
	a.audit(0, "assets=passed extras=passed checksums=passed replay=passed install=skipped", "--replay")
	for name, data := range map[string]string{"plugin.zip": plugin, "bundle.zip": bundle} {
		a.put(name, data[:len(data)-1]+"!")
		mustContain(t, a.audit(1, "assets=failed"), name)
		a.put(name, data)
	}
	a.write("skillgate-evidence/steps/package/out/bundle.zip", plugin)
	a.run(1, "verify", "--stage-assets", "verified")
	a.absent("verified")
}

func TestAssetsBesideAWheel(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.write("dist/"+demoWheel, string(disttest.Wheel{}.Bytes()))
	a.write("dist/demo.cdx.json", "{}")
	a.write("dist/tool-1.2.3.tar.gz", string(disttest.Gzip([]byte("a binary"))))
	a.write("skillgate.yml", "version: 1\nassets: ['*']\n")
	a.run(2, "check", "--stage", "both", "--stage-assets", "both/assets")
	a.checkAndPublish([]string{"--rules-only", "--strict"}, "--evidence-only")
	if got := a.assets(); got["demo.cdx.json"] != "{}" || got[demoWheel] != "" {
		t.Errorf("--evidence-only must attach the assets, and no wheel")
	}
	a.write("skillgate.yml", "not a config")
	mustContain(t, a.run(0, "verify", "--stage", "staged", "--stage-assets", "assets"), "staged 1 file in staged", "staged 2 assets in assets")
	a.holds("staged", demoWheel)
	a.holds("assets", "demo.cdx.json", "tool-1.2.3.tar.gz")
	mustContain(t, a.run(1, "verify", "staged"), "demo.cdx.json: it is missing")
	a.write("dist/demo.cdx.json", "[]")
	a.write("dist/late.json", "{}")
	mustContain(t, a.run(1, "verify", "--stage", "again"), "demo.cdx.json: it has changed", "late.json: it was added")
	a.absent("again")
}

func TestAssetsThatBlock(t *testing.T) {
	t.Parallel()
	sound := zipOf("a.txt", strings.Repeat("text ", 50))
	for _, c := range []struct{ name, file, content, glob, rule string }{
		{"a token", "sbom.json", assetToken, "*", "secret-token"},
		{"a token in a zip", "a.jar", zipOf("a.txt", assetToken), "*", "secret-token"},
		{"a damaged zip", "a.zip", sound[:len(sound)-9], "*", "archive-damaged"},
		{"no match", "a.zip", sound, "*.json", "candidate-empty"},
		{"only a wheel matches", "a.zip", sound, "*.whl", "candidate-empty"},
		{"an sdist stays one", "demo-1.2.4.tar.gz", string(disttest.Sdist{Version: "1.2.4"}.Bytes()), "*", "version-"},
		{"a zipped sdist", "a.zip", zipOf("a-1/PKG-INFO", ""), "*", "candidate-unsupported"},
		{"the record's name", "Gate.json", "{}", "*", "candidate-duplicate"},
		{"another asset's name", "sub/NOTES.txt", "", "*", "candidate-duplicate"},
		{"a wrong checksum", "notes.txt.sha256", strings.Repeat("0", 64), "*.txt", "checksum-mismatch"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := newRelease(t)
			u.write("dist/notes.txt", "notes")
			u.write("dist/"+c.file, c.content)
			u.write("skillgate.yml", "version: 1\nassets: ['"+c.glob+"']\n")
			out := u.run(1, "check", "--rules-only", "--stage-assets", "staged")
			mustContain(t, out, c.rule)
			u.nowhere(assetToken, out)
			u.absent("staged")
		})
	}
	t.Run("alone, with no step that reads them", func(t *testing.T) {
		u := newUser(t)
		u.write("dist/a.zip", sound)
		u.write("skillgate.yml", "version: 1\nassets: ['*']\n")
		u.run(1, "check")
		u.blockedBy("candidate-empty")
		u.addHelper("", "report: none", `env: {FROM: "{dist}"}`)
		u.write("skillgate.yml", u.read("skillgate.yml")+"assets: ['*']\n")
		u.run(1, "check")
		u.blockedBy("helper-input")
	})
}

func TestAssetsOfAStepThatBlock(t *testing.T) {
	t.Parallel()
	const zipped = `zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED).writestr("a", "x " * 99 + `
	for _, c := range []struct{ program, rule, message string }{
		{`pass`, "helper-output", "matches no file"},
		{`open("a.txt", "w").write("` + assetToken[:9] + `" + "` + assetToken[9:] + `")`, "helper-output", "holds a secret"},
		{zipped + `"` + assetToken[:9] + `" + "` + assetToken[9:] + `")`, "secret-token", "a.zip"},
		{zipped + `os.environ["GRANTED"])`, "helper-output", "granted variable"},
		{`open("a-1-py3-none-any.whl", "w")`, "helper-output", "cannot be an asset"},
		{`os.mkdir("b"); open("a", "w"); open("b/a", "w")`, "candidate-duplicate", "collides"},
	} {
		u := newRelease(t)
		u.env = append(u.env, "GRANTED=a-private-value")
		u.addHelper("import os, zipfile\n"+c.program, "report: none", `cwd: "{out}"`, "assets: ['*']", "permissions: {env: [GRANTED]}")
		mustContain(t, u.run(1, "check"), c.message)
		u.blockedBy(c.rule)
	}
}

func TestAssetsOfAStepThatOnlyWarns(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	u.addHelper("import os\nopen('a', 'w').write(os.urandom(8).hex())", "report: none", `cwd: "{out}"`, "assets: [a]", "repeat: 2", "level: warning")
	mustContain(t, u.run(1, "check"), "helper-unstable", "it did not pass, so its assets cannot be published")
}
