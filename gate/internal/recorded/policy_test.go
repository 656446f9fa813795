package recorded

import (
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

func parse(t *testing.T, settings string) *config.File {
	t.Helper()
	file, err := config.Parse("", []byte("version: 1\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// recordOf returns what a check with these settings would record.
func recordOf(c config.Config) *evidence.Predicate {
	outcome := checks.Run(checks.Input{})
	r := &evidence.Predicate{
		Config: c, Strict: c.Strict, Time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Packages: []checks.Package{{Name: "demo", Version: "1"}},
		Rules: evidence.Rules{Ran: outcome.Ran, Skipped: outcome.Skipped}, Comparison: &evidence.Comparison{Compared: true, Claimed: true},
	}
	for _, step := range c.AllSteps() {
		r.Steps = append(r.Steps, evidence.Step{Name: step.Name, Skill: evidence.Skill{Digest: "reviewed"}})
	}
	return r
}

func TestShortfalls(t *testing.T) {
	step := func(settings string) string {
		return "steps: [{name: s, skill: s, run: [a], report: json, " + settings + "}]\n"
	}
	waiver := func(settings string) string { return "waivers: [{rule: python-syntax, reason: r, " + settings + "}]\n" }
	const protected, forever = "rules: {python-syntax: error}\n", "until: 2999-01-01"
	type edit = func(*evidence.Predicate)
	for name, c := range map[string]struct {
		policy, config string
		edit           edit
		want           string
	}{
		"nothing asked":   {config: "rules: {secret-file: 'off'}"},
		"no bundled step": {config: "bundled: false\n" + step(""), want: "release-manifest did not run"},
		"rules only":      {policy: protected, edit: func(r *evidence.Predicate) { r.Steps, r.RulesOnly = nil, true }},
		"the tag of assets overridden": {policy: "rules: {version-tag: error}", edit: func(r *evidence.Predicate) {
			r.Packages, r.Source.Tag, r.Expected = nil, "v2", evidence.Expected{From: "release-version", Version: "1"}
		}, want: "overrode"},
		"not strict":              {policy: "strict: true", want: "warnings did not block"},
		"strict by the flag":      {policy: "strict: true", edit: func(r *evidence.Predicate) { r.Strict = true }},
		"strict, with a rule off": {policy: "strict: true", config: "strict: true\nrules: {secret-file: 'off'}", want: "secret-file to off"},
		"an error by default":     {policy: protected},
		"a warning by default":    {policy: "rules: {baseline-size: error}", want: "let it warn"},
		"a warning that blocks":   {policy: "rules: {baseline-size: error, secret-file: error}", config: "strict: true\nrules: {secret-file: warning}"},
		"raised further":          {policy: "rules: {baseline-size: warning}", config: "rules: {baseline-size: error}"},
		"lowered":                 {policy: protected, config: "rules: {python-syntax: warning}", want: "python-syntax to warning"},
		"an error that only warned": {policy: protected, edit: func(r *evidence.Predicate) {
			r.Findings = []checks.Finding{{Rule: "python-syntax", Severity: checks.Warning}}
		}, want: "let it warn"},
		"lowered by another policy": {policy: protected, edit: func(r *evidence.Predicate) {
			r.Policy = &evidence.Policy{Config: config.Config{Rules: map[string]string{"python-syntax": "off"}}}
		}, want: "python-syntax to off"},
		"an older gate":        {policy: protected, edit: func(r *evidence.Predicate) { r.Rules = evidence.Rules{} }, want: "did not have that rule"},
		"not compared":         {policy: "rules: {source-differs: error}", edit: func(r *evidence.Predicate) { r.Comparison = nil }, want: "not compared"},
		"compared":             {policy: "rules: {source-differs: error}"},
		"waived":               {policy: protected, config: waiver(forever), want: "the waiver of python-syntax"},
		"waived long ago":      {policy: protected, config: waiver("until: 2020-01-01")},
		"waived by the policy": {policy: protected + waiver(forever), config: waiver("member: a.py, " + forever)},
		"waived more widely":   {policy: protected + waiver("member: a.py, "+forever), config: waiver(forever), want: "the waiver"},
		"waived for longer":    {policy: protected + waiver("until: 2020-01-01"), config: waiver(forever), want: "the waiver"},
		"waived with no waiver": {policy: protected, edit: func(r *evidence.Predicate) {
			r.Findings = []checks.Finding{{Rule: "python-syntax", Severity: checks.Waived}}
		}, want: "the waiver"},
		"a private index":         {policy: protected, config: "index: private", want: "index: private"},
		"generated members":       {policy: "rules: {source-extra: warning}", config: "source: {generated: ['**']}", want: "out of the comparison"},
		"no required file":        {policy: "require: {files: ['*.tar.gz']}", want: `requires the file "*.tar.gz"`},
		"no required member":      {policy: "require: {members: {'*': [a, b]}}", config: "require: {members: {'*': [a]}}", want: `the member "b"`},
		"more required":           {policy: "require: {files: [a]}", config: "require: {files: [b, a]}"},
		"an asset stands in":      {policy: "require: {files: [a]}", config: "require: {files: [a]}", edit: func(r *evidence.Predicate) { r.Files = []evidence.Distribution{{Name: "a", Asset: true}} }, want: "only an asset"},
		"the tag overridden":      {policy: "rules: {version-tag: error}", edit: func(r *evidence.Predicate) { r.Source.Tag, r.Expected.From = "v2", "release-version" }, want: "overrode"},
		"a stricter step":         {policy: step("level: warning, expect: ['true']"), config: step("expect: ['1 == 1', 'true'], repeat: 2, timeout: 1h")},
		"a step that only warns":  {policy: step(""), config: step("level: warning"), want: `level is "warning" in the record`},
		"a step that expects not": {policy: step("expect: ['true']"), config: step(""), want: "expect is not set"},
		"a step that may fail":    {policy: step(""), config: step("exit_codes: [0, 1]"), want: "exit_codes"},
		"a step with a variable":  {policy: step(""), config: step("env: {SKIP: '1'}"), want: "env.SKIP"},
		"a step with other files": {policy: step("permissions: {read: [a]}"), config: step("permissions: {read: [a]}"), want: "the repository's files"},
		"another interpreter": {
			policy: step("environment: e") + "environments: {e: {python: /a}}", config: step("environment: e") + "environments: {e: {python: /b}}", want: "environment.python",
		},
		"another image": {policy: step(""), config: step(""), edit: func(r *evidence.Predicate) { r.Config.Sandbox.Image, r.Steps[1].Sandbox.Backend = "own", "docker" }, want: `image "own"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := recordOf(parse(t, c.config).Config)
			if c.edit != nil {
				c.edit(r)
			}
			got := (&Policy{parse(t, c.policy), map[string]string{"s": "reviewed", "release-manifest": "reviewed"}}).Shortfalls(r)
			if len(got) != min(len(c.want), 1) || !strings.Contains(strings.Join(got, ""), c.want) {
				t.Errorf("want %q, got %q", c.want, got)
			}
		})
	}
}
