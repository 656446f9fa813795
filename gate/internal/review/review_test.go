package review

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/fsx"
)

// reviewed compares two gates of one step. A setting is one of the step's if it is indented.
func reviewed(t *testing.T, before, after, oldCode, newCode string) []Change {
	t.Helper()
	dir := fsx.Resolve(t.TempDir())
	sure := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sure(os.Mkdir(filepath.Join(dir, "s"), 0o755))
	_ = os.Symlink("..", filepath.Join(dir, "up")) // where there are links
	side := func(settings, code string) (*config.File, []reviewedStep) {
		sure(os.WriteFile(filepath.Join(dir, "s", "h.py"), []byte(code+"\n"), 0o644))
		file, err := config.Parse(filepath.Join(dir, "skillgate.yml"), []byte("version: 1\nsteps:\n- name: a\n  skill: s\n  run: [h.py, /opt/arg]\n"+settings+"\n"))
		sure(err)
		steps, err := plan.LoadSteps(file)
		sure(err)
		return file, workingSteps(steps)
	}
	base, was := side(before, oldCode)
	file, is := side(after, newCode)
	r := &reviewer{file: file, top: dir}
	r.steps(was, is)
	r.order(was, is)
	r.config(base.Config, file.Config)
	return r.finish()
}

func TestTighteningIsLowAndLooseningIsNot(t *testing.T) {
	waiver := func(rule, member, until string) string {
		return fmt.Sprintf("waivers: [{rule: %s, member: %q, reason: r, until: %s}]", rule, member, until)
	}
	for _, c := range []struct {
		strict, loose string
		risk          Risk
	}{
		{`  expect: ["report.a"]`, "", RiskHigh},
		{"  controls: [{manifest: m.csv}]", "", RiskHigh},
		{"", "  report: json", RiskHigh},
		{"  report: json", "  report: none", RiskHigh},
		{"  repeat: 2", "", RiskMedium},
		{"  timeout: 10s", "  timeout: 1m", RiskMedium},
		{"", "  memory: 1GiB", RiskMedium},
		{"", "  permissions: {network: true}", RiskHigh},
		{"", "  permissions: {network: loopback}", RiskMedium},
		{"  permissions: {network: loopback}", "  permissions: {network: true}", RiskHigh},
		{"  permissions: {read: [/opt/arg/x]}", "  permissions: {read: [/opt/arg]}", RiskMedium},
		{"  test: {run: [t]}", "", RiskMedium},
		{"  test: {run: [t]}", "  test: {run: [t], permissions: {env: [LANG]}}", RiskMedium},
		{"- {name: b, skill: 'builtin:install'}", "", RiskHigh},
		{"", "bundled: false", RiskHigh},
		{"", "index: private", RiskMedium},
		{"", "build_timeout: 1s", RiskHigh},
		{"build_timeout: 1h", "", RiskHigh},
		{"strict: true", "", RiskHigh},
		{"strict: true", "strict: false", RiskHigh},
		{"require: {files: [a, b]}", "require: {files: [a]}", RiskHigh},
		{"require: {members: {a.whl: [b]}}", "", RiskHigh},
		{"", "sandbox: {cpu: 2}", RiskMedium},
		{"", "rules: {version-tag: warning}", RiskHigh},
		{"rules: {skill-format: error}", "", RiskHigh},
		{"rules: {version-tag: warning}", "rules: {version-tag: 'off'}", RiskMedium},
		{"", waiver("secret-file", "k", "2030-01-01"), RiskHigh},
		{waiver("top-level-name", "k", "2030-01-01"), waiver("top-level-name", "k", "2031-01-01"), RiskMedium},
	} {
		if got := reviewed(t, c.strict, c.loose, "", ""); len(got) == 0 || got[0].Risk != c.risk {
			t.Errorf("from %q to %q: want %s, got %+v", c.strict, c.loose, c.risk, got)
		}
		if got := reviewed(t, c.loose, c.strict, "", ""); len(got) == 0 || got[0].Risk != RiskLow {
			t.Errorf("from %q to %q: want low, got %+v", c.loose, c.strict, got)
		}
	}
}

func TestChangesWithNoDirection(t *testing.T) {
	const b, c = "- {name: b, skill: s, run: [x]}\n", "- {name: c, skill: s, run: [x]}\n"
	for want, sides := range map[string][2]string{
		"steps reordered low":             {b + c, c + b},
		"c added medium":                  {b, b + c},
		"expect reordered low":            {`  expect: ["report.a", "report.b"]`, `  expect: ["report.b", "report.a"]`},
		"env.A added medium":              {"", `  env: {A: ""}`},
		"sandbox.image added high":        {"", "sandbox: {image: 'i@sha256:" + strings.Repeat("0", 64) + "'}"},
		"environments.e.python added low": {"", "environments: {e: {python: p}}"},
		"environment.python changed high": {"  environment: e\nenvironments: {e: {python: p}}", "  environment: e\nenvironments: {e: {python: q}}"},
	} {
		if got := reviewed(t, sides[0], sides[1], "", ""); len(got) != 1 || fmt.Sprint(got[0].Name, " ", got[0].Action, " ", got[0].Risk) != want {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}

func TestGrantsAreExplainedOrFlagged(t *testing.T) {
	for _, c := range []struct{ grant, code, want string }{
		{"read: [/opt/d/a.csv]", `open("/opt/d/a.csv")`, "s/h.py:1"},
		{"read: [/opt/d/a.csv]", `join(DATA, "a.csv")`, "s/h.py:1"},
		{"read: [/opt/arg]", "", "skillgate.yml:5"},
		{"read: [/opt/d]", `open(f"/opt/d/{name}")`, "s/h.py:1"},
		{"read: [/opt/d]", `open("/opt/d/a"), open("/opt/d/b")`, "s/h.py:1"},
		{"read: [/opt/d]", `open("/opt/d/a.csv")`, "names only /opt/d/a.csv; grant that s/h.py:1"},
		{"read: [/opt/d/]", `Path("/opt/d") / "a.csv"`, "names only /opt/d/a.csv; grant that s/h.py:1"},
		{"read: [/opt/d]", `open("/opt/data"), open("/x/opt/d")`, "to use it"},
		{"read: [/opt/d]", `# reads /opt/d`, "to use it"},
		{"read: [/opt/..]", `"/"`, "whole machine nothing"},
		{"read: [/home/me]", "", "home folder"},
		{"read: [.]", "", "whole repository"},
		{"read: [up]", "", "whole repository"},
		{"read: [/etc/]", "", "machine's configuration"},
		{"read: [/home/me/.aws/config]", "", "credentials"},
		{"read: [.git]", "", "credentials"},
		{"env: [LANG]", `os.environ["LANG"]`, "s/h.py:1"},
		{"env: [LANG]", `os.environ["LANGUAGE"]`, "to use it"},
		{"env: [TOKENIZERS_MONKEY]", `echo $TOKENIZERS_MONKEY`, "s/h.py:1"},
		{"env: [PYPI_TOKEN]", `getenv("PYPI_TOKEN")`, "of a credential s/h.py:1"},
		{"network: loopback", "\ns.bind(a)", "s/h.py:2"},
		{"network: true", "\nurlopen(u)", "s/h.py:2"},
		{"network: true, env: [API_KEY]", "urlopen(u)", "can send away API_KEY"},
	} {
		var said []string
		for _, change := range reviewed(t, "", "  permissions: {"+c.grant+"}", c.code, c.code) {
			for _, flag := range change.Flags {
				said = append(said, flag.Reason)
			}
			for _, line := range change.Code {
				said = append(said, fmt.Sprint(line.File, ":", line.Line))
			}
		}
		got, unflagged := strings.Join(said, " "), !strings.Contains(c.want, " ") && strings.Contains(c.want, ":")
		if !strings.Contains(got, c.want) || unflagged && got != c.want {
			t.Errorf("%s with %q: want %q, got %q", c.grant, c.code, c.want, got)
		}
	}
}

func TestAReviewMasksSecrets(t *testing.T) {
	token := "pypi-" + "AgEIcHlwaS5vcmc" + strings.Repeat("k3Jd8sLq0Zx7Vb2Nm5Rt", 5)
	// The second token straddles the place at which a line is cut.
	code := fmt.Sprintf("get('X', '%s')\n%s %s", token, strings.Repeat("x", 275), token)
	got := valueText(reviewed(t, "", "  env: {A: "+token+"}\n  permissions: {env: [X]}", "", code))
	if strings.Contains(got, token[:20]) || strings.Count(got, "[masked") != 4 {
		t.Error(got)
	}
}

func TestEveryFieldOfTheConfigIsReviewed(t *testing.T) {
	var whole config.Config
	compare := func(before config.Config) []Change {
		r := &reviewer{file: &config.File{Config: whole}}
		side := func(c config.Config) []reviewedStep {
			return workingSteps([]plan.Step{{Step: c.Steps[0]}})
		}
		r.steps(side(before), side(whole))
		r.config(before, whole)
		return r.finish()
	}
	var visit func(name string, v reflect.Value)
	visit = func(name string, v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				visit(name+"."+v.Type().Field(i).Name, v.Field(i))
			}
			return
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			visit(name, v.Elem())
			v.SetZero()
			return
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			visit(name, v.Index(0))
			v.SetZero()
			return
		case reflect.Map:
			v.Set(reflect.MakeMap(v.Type()))
			entry := reflect.New(v.Type().Elem()).Elem()
			fillForReview(entry)
			v.SetMapIndex(reflect.ValueOf("k"), entry)
		default:
			fillForReview(v)
		}
		if len(compare(config.Config{Steps: []config.Step{{}}})) == 0 && name != ".Version" {
			t.Errorf("a change in %s is not shown", name)
		}
		v.SetZero()
	}
	whole.Steps = []config.Step{{}}
	visit("step", reflect.ValueOf(&whole.Steps[0]).Elem())
	for i, v := 0, reflect.ValueOf(&whole).Elem(); i < v.NumField(); i++ {
		if name := v.Type().Field(i).Name; name != "Steps" {
			visit("."+name, v.Field(i))
		}
	}

	later := Change{Kind: "setting", Name: "later", Action: actionAdded}
	inStep, _ := rateStepSetting(later, config.Step{}, config.Step{})
	if inConfig, _ := rateConfigSetting(later, whole); inStep != RiskHigh || inConfig != RiskHigh {
		t.Errorf("a setting with no rating is %s in a step and %s in the config", inStep, inConfig)
	}
}

func fillForReview(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		fillForReview(v.Field(0))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillForReview(v.Index(0))
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(2).Convert(v.Type()))
	}
}
