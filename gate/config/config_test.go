package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/skillgate/skillgate/gate/config"
)

const sample = "../../testdata/formats/v1/skillgate.yml"

func parse(t *testing.T, text string) *config.File {
	t.Helper()
	f, err := config.Parse("skillgate.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func sampleText(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1OpensWhole(t *testing.T) {
	f, err := config.Load(sample)
	if err != nil {
		t.Fatal(err)
	}
	sum := "@sha256:" + strings.Repeat("ab", 32)
	want := config.Config{
		Version: 1, Bundled: new(true), Index: "private",
		Steps: []config.Step{{
			Name: "manifest", Skill: "skills/our-manifest",
			Run: []string{"python3", "{skill}/scripts/validate.py", "{manifest}", "--python", "3.10"},
			Cwd: "{work}", Env: map[string]string{"PYTHONPATH": "{skill}", "STRICT": "true"},
			Stdin: "{manifest}", Environment: "tools", Wheelhouse: "wheels",
			Report: config.ReportJSON, ReportFile: "{out}/report.json", Expect: []string{"report.rows > 0"},
			Timeout: config.Duration(90 * time.Second), Memory: 512 << 20, Repeat: 2,
			Permissions: config.Permissions{Read: []string{"/opt/data"}, Env: []string{"LANG"}, Network: true},
			Controls:    []config.Control{{Manifest: "testdata/no-version.csv", Dist: "testdata/dist"}},
			Test: &config.Test{
				Run:         []string{"python3", "-m", "unittest"},
				Permissions: config.Permissions{Read: []string{"tests"}, Env: []string{"CI"}, Network: true},
			},
		}},
		Require: config.Require{
			Files:   []string{"*.tar.gz", "*-manylinux*_x86_64.whl"},
			Members: map[string][]string{"demo-*.whl": {"demo/py.typed"}},
		},
		Rules:   map[string]string{"top-level-name": "warning"},
		Waivers: []config.Waiver{{Rule: "secret-file", File: "demo-*.tar.gz", Member: "*/tests/id_rsa", Reason: "test key", Until: "2027-03-01"}},
		Sandbox: config.Sandbox{Image: "python" + sum, CPU: 0.5},
		Environments: map[string]config.Environment{
			"tools": {Description: "Python with twine", Python: ".venv/bin/python", Image: "example.org/tools:1" + sum},
		},
	}
	if !reflect.DeepEqual(f.Config, want) {
		t.Errorf("got  %+v\nwant %+v", f.Config, want)
	}
	for key, line := range map[string]int{"waivers[0].rule": 31, "rules.top-level-name": 29, "steps[0].test.absent": 22} {
		if got, want := f.Errorf(key, "no %d", 1).Error(), fmt.Sprintf("%s:%d: no 1", sample, line); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := f.Steps[0].Placeholders(); !slices.Equal(got, []string{"manifest", "out", "skill", "work"}) {
		t.Errorf("placeholders: %v", got)
	}
	if steps := f.AllSteps(); len(steps) != 2 || steps[0].Skill != "builtin:release-manifest" {
		t.Errorf("steps: %v", steps)
	}
	if f.Bundled = new(false); len(f.AllSteps()) != 1 {
		t.Error("bundled: false kept the bundled step")
	}
}

func TestAsEditorsSaveIt(t *testing.T) {
	text := sampleText(t)
	var le, be []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		le, be = append(le, byte(u), byte(u>>8)), append(be, byte(u>>8), byte(u))
	}
	for name, variant := range map[string]string{
		"BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16LE": string(le), "UTF-16BE": string(be), "no BOM": string(le[2:]),
		"markers": "---\n" + text + "...\n", "directive": "%YAML 1.2\n---\n" + text, "trailing marker": text + "---\n",
	} {
		if got := parse(t, variant); !reflect.DeepEqual(got.Config, parse(t, text).Config) {
			t.Errorf("%s: got %+v", name, got.Config)
		}
	}
}

func TestScalarsKeepTheirSpelling(t *testing.T) {
	words := []string{"x", "3.10", "007", "0x1F", "1_000", "1e3", "True", "no", "null", "~", ".inf", "-1", "+1", "2027-03-01", "--", "1:30"}
	for _, run := range []string{"[" + strings.Join(words, ", ") + "]", "\n    - " + strings.Join(words, "\n    - ")} {
		if got := parse(t, "version: 1\nsteps:\n- name: a\n  skill: s\n  run: "+run).Steps[0].Run; !slices.Equal(got, words) {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnchorsAndBlocks(t *testing.T) {
	f := parse(t, `version: 1
steps:
  - &base
    name: a
    skill: s
    run: &cmd
      - sh
      - |
        echo ${HOME} '{"a": {"b": 1}}'
        awk '{{print}}'
  - name: b
    <<: *base
    cwd: "{out.a}/sub"
    test: {run: *cmd}
`)
	want := []string{"sh", "echo ${HOME} '{\"a\": {\"b\": 1}}'\nawk '{{print}}'\n"}
	if b := f.Steps[1]; b.Name != "b" || b.Skill != "s" || !slices.Equal(b.Run, want) || !slices.Equal(b.Test.Run, want) {
		t.Errorf("got %+v", b)
	}
}

func TestErrors(t *testing.T) {
	const v = "version: 1\n"
	step := func(more string) string { return v + "steps:\n- name: a\n  skill: s\n  run: [x]\n  " + more }
	one := func(fields string) string { return v + "steps: [{" + fields + "}]" }
	bomb := v + "a0: &a0 [x, x]\n"
	for i := range 70 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"", ":1: version: is required"},
		{"# nothing\n", ":1: version: is required"},
		{"version: 2\nfuture: 1", ":1: the config is version 2"},
		{"version: 0", "expected 1, found 0"},
		{"version: one", "expected a whole number"},
		{"- a", "expected a mapping"},
		{v + "step: []", `:2: unknown key "step" in the config; did you mean "steps"?`},
		{v + "index: pypi\nindex: private", `:3: duplicate key "index", first given on line 2`},
		{v + "rules: {a: off, a: error}", "duplicate key"},
		{v + "---\nindex: private", ":3: a second YAML document"},
		{"x\n---\n" + v, "second YAML document"},
		{v + "# caf\xe9", ":2: this line is not UTF-8"},
		{v + "a: " + strings.Repeat("[", 50_000), "nesting"},
		{v + "a:\n" + strings.Repeat("- ", 50_000), "nesting"},
		{v + strings.Repeat("#", 300_000), "limit of 256KiB"},
		{bomb, "aliases expand"},
		{v + "steps: &a [*a]", "no anchor"},
		{v + "require: {files: [*.whl]}", "put quotes around a glob"},
		{v + "require: {files: ['[a']}", "not a valid glob"},
		{v + "require: {members: {a.whl: []}}", "lists no member"},
		{v + "require:\n\tfiles: [a]", "not tabs"},
		{v + "bundled: false", "no step to run"},
		{v + "bundled: maybe", "true or false"},
		{v + "index: test", "pypi, private"},
		{v + "rules: {a: warn}", "error, warning, off"},
		{v + "rules:\n  a:", "found nothing"},
		{v + "waivers: [{rule: a, until: 2027-01-01}]", "reason: is required"},
		{v + "waivers: [{reason: a, until: 2027-01-01}]", "rule: is required"},
		{v + "waivers: [{rule: a, reason: b}]", "until: is required"},
		{v + "waivers: [{rule: a, reason: b, until: 2027-02-30}]", "not a date"},
		{v + "waivers: [{rule: a, reason: b, until: 2027-02-03, file: }]", "file: expected a single value, found nothing"},
		{v + "sandbox: {image: 'python:3'}", "not pinned"},
		{v + "sandbox: {image: '-v@sha256:" + strings.Repeat("0", 64) + "'}", "invalid name"},
		{v + "sandbox: {cpu: nan}", "cores"},
		{v + "environments: {a: {description: b}}", "needs python"},
		{one("name: a, skill: s"), "run: is required"},
		{one("name: a, run: [x]"), "skill: is required"},
		{one("name: a, skill: s, run: x y"), "expected a list"},
		{one("name: a, skill: ., run: [x]"), "cannot pin itself"},
		{one("name: a, skill: /s, run: [x]"), "relative to the config"},
		{one("name: ../a, skill: s, run: [x]"), "letters, digits"},
		{one("name: NUL, skill: s, run: [x]"), "Windows"},
		{one("name: Release-Manifest, skill: s, run: [x]"), "bundled step's name"},
		{one("name: a, skill: s, run: [x, '--f={files}']"), "whole argument"},
		{one("name: a, skill: s, run: [x, '{dsit}']"), `did you mean "dist"?`},
		{one("name: a, skill: s, run: [x, '{out.a}']"), "earlier step"},
		{step("") + "\n- {name: A, skill: s, run: [x]}", "step on line 3"},
		{step("cwd: {work}"), `put it in quotes: "{work}"`},
		{step("cwd: {work}/a"), "put quotes around"},
		{step("cwd: /tmp"), "must start with a placeholder"},
		{step("cwd: '{work}x'"), "must start with a placeholder"},
		{step("cwd: a/../.."), "leaves {work}"},
		{step("cwd: '{manifest}'"), "is a file"},
		{step("stdin: '{skill}/../x'"), "leaves {skill}"},
		{step("stdin: '{dist}'"), "is a folder"},
		{step("report_file: '{skill}/r.json'"), "cannot write"},
		{step("report: none\n  report_file: r"), ":7: steps[0].report_file"},
		{step("report: none\n  expect: [a]"), "no report to test"},
		{step("expect: [!report.bad]"), "put quotes around"},
		{step("report: xml"), "packages, json, none"},
		{step("env: {1A: b}"), "variable's name"},
		{step(`env: {A: "\0"}`), "NUL"},
		{step("timeout: 30"), "a number and a unit"},
		{step("timeout: 0s"), "from 1ms to 6h"},
		{step("memory: 512"), "a number and a unit"},
		{step("memory: 1MiB"), "from 16MiB"},
		{step("repeat: 0"), "from 1 to 10"},
		{step("permissions: {read: [~/a]}"), "not expanded"},
		{step("permissions: {env: [A=b]}"), "variable's name"},
		{step("controls: [{}]"), "needs manifest"},
		{step("test: {}"), "test.run: is required"},
		{step("environment: c\nenvironments: {a: {python: p}, b: {python: p}}"), "known: a, b"},
	} {
		_, err := config.Parse("skillgate.yml", []byte(c[0]))
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.120q:\n got %.300v\nwant one line with %q", c[0], err, c[1])
		}
	}
}

func TestAllErrorsAtOnce(t *testing.T) {
	_, err := config.Parse("f", []byte("version: 1\nindex: x\nrule: {}\nbundled: 3\n"))
	var starts []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		starts = append(starts, line[:4])
	}
	if !slices.Equal(starts, []string{"f:2:", "f:3:", "f:4:"}) {
		t.Error(err)
	}
}

func TestFind(t *testing.T) {
	for names, want := range map[string]string{
		"": ".", "yml": "skillgate.yml", "yaml lock": "skillgate.yaml", "yml yaml": "error", "lock": "error",
	} {
		dir := t.TempDir()
		for ext := range strings.FieldsSeq(names) {
			if err := os.WriteFile(filepath.Join(dir, "skillgate."+ext), nil, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if path, err := config.Find(dir); (err != nil) != (want == "error") || err == nil && filepath.Base(path) != want {
			t.Errorf("%q: got %q, %v", names, path, err)
		}
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"{skill}/a{out.b-c}": "<skill>/a<out.b-c>", "{{skill}}": "{skill}", `{"a":{work}}`: `{"a":<work>}`,
		"${x} ${{x}} {} {0} {a,b} { a } {": "${x} ${{x}} {} {0} {a,b} { a } {", "é{a}é": "é<a>é",
	} {
		if got := config.Expand(text, func(name string) string { return "<" + name + ">" }); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]string{"1.5GiB": "1536MiB", "512 mib": "512MiB", "1Gi": "1GiB", "1kB": "1000B", "1G": "", "-1B": "", "99999999999TiB": ""} {
		var s config.Size
		if err := s.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && s.String() != want {
			t.Errorf("%q: got %v, %v", text, s, err)
		}
	}
	for _, text := range []string{"10s", "10m", "1h", "1h10m", "1h0m10s", "1.5s"} {
		var d config.Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || d.String() != text {
			t.Errorf("%q: got %v, %v", text, d, err)
		}
	}
}

func TestNeedsLock(t *testing.T) {
	for fields, want := range map[string]bool{
		"skill: 'builtin:b', timeout: 1m, repeat: 2":       false,
		"skill: 'builtin:b', run: [x]":                     true,
		"skill: 'builtin:b', permissions: {network: true}": true,
		"skill: b, run: [x]":                               true,
	} {
		if got := parse(t, "version: 1\nsteps: [{name: a, "+fields+"}]").Steps[0].NeedsLock(); got != want {
			t.Errorf("%s: got %v", fields, got)
		}
	}
}

// A config that is accepted must survive the JSON of a record or a lock.
func FuzzParse(f *testing.F) {
	f.Add(sampleText(f))
	f.Add("version: 1\nsteps:\n- &a {name: a, skill: s, run: [!!str x]}\n- <<: *a\n  name: >-\n    b\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.Parse("f", []byte(text))
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				if !strings.HasPrefix(line, "f:") {
					t.Fatalf("no position in %q", line)
				}
			}
			return
		}
		data, err := json.Marshal(file.Config)
		if err != nil {
			t.Fatal(err)
		}
		var back config.Config
		if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, file.Config) {
			t.Fatalf("%s became %+v, %v", data, back, err)
		}
	})
}
