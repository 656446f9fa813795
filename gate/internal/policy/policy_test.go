package policy

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
)

func parse(t *testing.T, name, line string) *config.File {
	t.Helper()
	file, err := config.Parse(name, []byte("version: 1\n"+line))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

const (
	notes = "steps: [{name: notes, skill: notes, run: [sh]}]"
	image = "sandbox: {image: 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef'}"
)

func waive(rule string) string {
	return "waivers: [{rule: " + rule + ", reason: r, until: 2999-01-01}]"
}

type attempt struct {
	policy, repository string
	refused            bool
}

// attempts has, for each setting that Validate guards, what it refuses and what it allows.
var attempts = map[string][]attempt{
	"steps": {
		{notes, notes, true},
		{notes, strings.Replace(notes, "name: notes", "name: NOTES", 1), true},
		{"", "steps: [{name: release-manifest, skill: x, run: [sh]}]\nbundled: false", true},
		{notes, "steps: [{name: mine, skill: notes, run: [sh]}]", false},
	},
	"rules": {
		{"rules: {stray-file: error}", "rules: {stray-file: warning}", true},
		{"rules: {stray-file: error}\nstrict: true", "rules: {stray-file: warning}", true},
		{"rules: {stray-file: warning}", "rules: {stray-file: off}", true},
		{"strict: true", "rules: {stray-file: off}", true},
		{"require: {files: [a]}", "rules: {require-files: warning}", true},
		{"require: {members: {a: [b]}}", "rules: {require-members: off}", true},
		{notes, "rules: {notes/entry: warning}", true},
		{notes + "\nstrict: true", "rules: {notes/entry: off}", true},
		{notes, "rules: {notes/entry: error}", false},
		{"rules: {stray-file: warning}", "rules: {stray-file: error}", false},
		{"rules: {stray-file: warning}", "rules: {stray-file: warning, version-local: off}", false},
		{"rules: {stray-file: off}\nstrict: true", "rules: {stray-file: warning}", false},
		{"strict: true", "rules: {version-local: warning, mine/entry: off}", false},
	},
	"waivers": {
		{"rules: {stray-file: warning}", waive("stray-file"), true},
		{"strict: true", waive("stray-file"), true},
		{"require: {files: [a]}", waive("require-files"), true},
		{"require: {members: {a: [b]}}", waive("require-members"), true},
		{notes, waive("notes/entry"), true},
		{"rules: {version-local: error}\n" + notes, waive("stray-file"), false},
		{"strict: true", waive("mine/entry"), false},
	},
	"index": {
		{"index: pypi", "index: private", true},
		{"strict: true", "index: private", true},
		{"rules: {version-local: error}", "index: private", true},
		{"index: private\nstrict: true", "index: private", false},
		{"require: {files: [a]}\n" + notes, "index: private", false},
	},
	"source.generated": {
		{"rules: {source-differs: error}", "source: {generated: ['**']}", true},
		{"strict: true", "source: {generated: [a.py]}", true},
		{"strict: true\nsource: {generated: [a.py]}", "source: {generated: [a.py]}", false},
		{"rules: {stray-file: error}", "source: {generated: [a.py]}", false},
	},
	"assets": {
		{"rules: {stray-file: error}", "assets: ['*.txt']", true},
		{"strict: true", "assets: ['*.txt']", true},
		{"strict: true\nassets: ['*.zip']", "assets: ['*.zip']", false},
		{notes, "assets: ['*.zip']", false},
	},
	"build_timeout": {
		{"rules: {sdist-build: error}", "build_timeout: 1s", true},
		{"build_timeout: 1h", "build_timeout: 30m", true},
		{"strict: true\nbuild_timeout: 20m", "build_timeout: 30m", false},
		{notes, "build_timeout: 1s", false},
	},
	"sandbox.image": {
		{notes, image, true},
		{strings.Replace(image, "0123", "3210", 1), image, true},
		{notes + "\n" + image, image, false},
		{"strict: true", image, false},
	},
}

// harmless says why each of the other settings cannot loosen a policy.
var harmless = map[string]string{
	"version":         "it has one value",
	"bundled":         "the policy's steps, the bundled one included, come from the policy alone",
	"strict":          "either's counts",
	"require.files":   "both apply",
	"require.members": "both apply",
	"sandbox.cpu":     "the policy's wins, and a step that runs out of time does not pass",
	"environments":    "a step uses those of its own configuration",
}

func TestValidate(t *testing.T) {
	for setting, all := range attempts {
		for _, a := range all {
			err := Validate(parse(t, "policy.yml", a.policy).Config, parse(t, "skillgate.yml", a.repository))
			if (err != nil) != a.refused || err != nil && !strings.HasPrefix(err.Error(), "skillgate.yml:2: ") {
				t.Errorf("%s: %q under %q: got %v, want refused: %v", setting, a.repository, a.policy, err, a.refused)
			}
		}
	}
}

func settingsOf(kind reflect.Type, prefix string) (names []string) {
	for field := range kind.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type.Kind() == reflect.Struct {
			names = append(names, settingsOf(field.Type, prefix+name+".")...)
		} else {
			names = append(names, prefix+name)
		}
	}
	return names
}

func TestEverySettingIsClassified(t *testing.T) {
	classified := slices.AppendSeq(slices.Collect(maps.Keys(attempts)), maps.Keys(harmless))
	settings := settingsOf(reflect.TypeFor[config.Config](), "")
	slices.Sort(classified)
	slices.Sort(settings)
	if !slices.Equal(classified, settings) {
		t.Errorf("decide whether each setting can loosen a policy, and how Merge treats it:\nsettings   %v\nclassified %v", settings, classified)
	}
}

func TestMergeKeepsBoth(t *testing.T) {
	policy := parse(t, "policy.yml", "strict: true\nindex: private\nrules: {a: warning, b: error}\nrequire: {files: [x], members: {w: [l]}}\n"+waive("p"))
	repository := parse(t, "skillgate.yml", "strict: false\nrules: {a: error}\nrequire: {files: [y, x], members: {w: [m]}}\n"+waive("r"))
	want := parse(t, "", "strict: true\nindex: private\nrules: {a: error, b: error}\nrequire: {files: [x, y], members: {w: [l, m]}}").Config
	want.Waivers = slices.Concat(repository.Waivers, policy.Waivers)
	if got := Merge(policy.Config, repository).Config; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if len(repository.Rules) != 1 || len(repository.Require.Members["w"]) != 1 || policy.Rules["a"] != "warning" {
		t.Error("Merge changed its input")
	}
}
