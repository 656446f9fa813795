package scaffold

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const (
	action  = "example/skillgate@0123456789abcdef0123456789abcdef01234567"
	pure    = "[project]\nname = 'demo'\n"
	rust    = pure + "requires-python = '>= 3.13'\n[build-system]\nbuild-backend = 'maturin'\n"
	strange = "a\": $(b) ${{ secrets.X }}\n#"
)

type files = map[string]string

func propose(t testing.TB, content files, opts Options) *Proposal {
	t.Helper()
	repository := fstest.MapFS{}
	for name, text := range content {
		repository[name] = &fstest.MapFile{Data: []byte(text)}
	}
	opts.Repository = repository
	p, err := Propose(opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWorkflowFitsTheRepository(t *testing.T) {
	for name, c := range map[string]struct {
		files          files
		projects, text string
	}{
		"nothing":   {nil, ".=build", "python -m build --outdir"},
		"pure":      {files{"pyproject.toml": "\ufeff" + pure, "tools/x/pyproject.toml": pure}, ".=build", "needs: [build]"},
		"uv":        {files{"pyproject.toml": pure + "[tool.hatch.version]\nsource = 'vcs'", "uv.lock": ""}, ".=uv", "fetch-depth: 0"},
		"extension": {files{"setup.py": "setup(ext_modules=[x])"}, ".=cibuildwheel", "needs: [build, wheels]"},
		"comment":   {files{"setup.py": "setup() # no ext_modules"}, ".=build", "needs: [build]"},
		"cibw":      {files{"pyproject.toml": rust + "[tool.cibuildwheel.linux]\narchs = ['auto']"}, ".=cibuildwheel", "--sdist"},
		"pyo3":      {files{"pyproject.toml": rust, "Cargo.toml": "pyo3 = '1'"}, ".=maturin", `python: ["3.13", "3.14"]`},
		"abi3":      {files{"pyproject.toml": rust, "Cargo.toml": "pyo3 = {features = ['abi3']}"}, ".=maturin", "needs: [build, wheels]"},
		"workspace": {files{
			"pyproject.toml":        pure + "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/c']",
			"libs/a/pyproject.toml": pure, "libs/b/pyproject.toml": rust, "libs/c/pyproject.toml": pure,
			"libs/d/pyproject.toml": pure + "classifiers = ['Private :: Do Not Upload']",
		}, "libs/a=uv libs/b=maturin", `PROJECT: "./libs/b"`},
		"several": {
			files{"pyproject.toml": "[tool.ruff]", "a/setup.py": "setup()", "b/pyproject.toml": pure, "tests/c/pyproject.toml": pure},
			"a=build b=build", `PROJECT: "./a"`,
		},
		"strange": {files{strange + "/pyproject.toml": pure}, strange + "=build", `"./a\": $(b) ${{ '${{' }} secrets.X }}\n#"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := propose(t, c.files, Options{Action: action})
			var projects []string
			for _, project := range p.Projects {
				projects = append(projects, project.Dir+"="+project.Tool)
			}
			if got := strings.Join(projects, " "); got != c.projects || !strings.Contains(p.Workflow, c.text) {
				t.Errorf("got %q, want %q, and %q in:\n%s", got, c.projects, c.text, p.Workflow)
			}
			checkWorkflow(t, p.Workflow)
			lint(t, p.Workflow)
		})
	}
}

// checkWorkflow checks what every workflow must have.
func checkWorkflow(t *testing.T, text string) {
	t.Helper()
	var w struct {
		Jobs map[string]struct {
			Needs       any
			Permissions map[string]string
			Steps       []struct{ Uses string }
		}
	}
	if err := yaml.Unmarshal([]byte(text), &w); err != nil {
		t.Fatal(err)
	}
	pinned := regexp.MustCompile(`^$|@[0-9a-f]{40}$`)
	gated, _ := w.Jobs["check"].Needs.([]any)
	for name, job := range w.Jobs {
		want := "map[contents:read]"
		if name == "publish" {
			want = "map[id-token:write]"
		} else if name != "check" && !slices.Contains(gated, any(name)) {
			t.Errorf("the gate does not wait for %s", name)
		}
		if fmt.Sprint(job.Permissions) != want {
			t.Errorf("%s may %v", name, job.Permissions)
		}
		for _, step := range job.Steps {
			if !pinned.MatchString(step.Uses) {
				t.Errorf("%s is not pinned", step.Uses)
			}
		}
	}
	if w.Jobs["publish"].Needs != "check" {
		t.Error("publish does not wait for the gate")
	}
}

func lint(t *testing.T, text string) {
	t.Helper()
	actionlint := need.Tool(t, "actionlint")
	cmd := exec.Command(actionlint, "-shellcheck", filepath.Join(filepath.Dir(actionlint), "shellcheck"), "-")
	cmd.Stdin, cmd.Dir = strings.NewReader(text), t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

func TestUnknownActionIsMarked(t *testing.T) {
	text := propose(t, nil, Options{}).Workflow
	if strings.Count(text, UnknownAction+" # FILL IN") != 2 {
		t.Errorf("want two marked lines in:\n%s", text)
	}
	lint(t, text)
}

func TestPureWheelBesideCompiledOnesIsBuilt(t *testing.T) {
	const compiled, both = pure + "[tool.cibuildwheel]\nskip = 'pp*'\n", `python -m build --outdir dist "$PROJECT"`
	wheels := []string{"demo-1.tar.gz", "demo-1-cp313-cp313-win_amd64.whl"}
	for _, c := range []struct {
		pyproject string
		built     []string
		want      bool
	}{
		{compiled, wheels, false},
		{compiled, append(wheels, "demo-1-py3-none-any.whl"), true},
		{compiled + "[tool.hatch.build.targets.wheel.hooks.mypyc]\nenable-by-default = false\n", nil, true},
	} {
		p := propose(t, files{"pyproject.toml": c.pyproject}, Options{Action: action, Built: c.built})
		if strings.Contains(p.Workflow, both) != c.want || strings.Contains(p.Workflow, "--sdist") == c.want || !strings.Contains(p.Workflow, "-m cibuildwheel") {
			t.Errorf("with %q:\n%s", c.built, p.Workflow)
		}
	}
}

func required(t *testing.T, built []string) []string {
	t.Helper()
	file, err := config.Parse("skillgate.yml", []byte(propose(t, nil, Options{Built: built}).Config))
	if err != nil {
		t.Fatal(err)
	}
	return file.Require.Files
}

func satisfied(globs, names []string) bool {
	return !slices.ContainsFunc(globs, func(glob string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(glob, name) })
	})
}

func TestEveryFileIsRequired(t *testing.T) {
	built := strings.Fields(`demo-1.0.tar.gz demo-extra-1.0.tar.gz demo_extra-1.0-py2.py3-none-any.whl
		demo-1.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl
		demo-1.0-cp313-cp313-manylinux1_i686.whl demo-1.0-cp313-cp313t-manylinux1_i686.whl demo-1.0-cp313-cp313-musllinux_1_2_i686.whl
		demo-1.0-7-cp39-abi3-macosx_10_9_x86_64.macosx_11_0_arm64.macosx_10_9_universal2.whl demo-1.0-cp39-abi3-macosx_11_0_arm64.whl
		demo-1.0-cp39-abi3-win32.whl demo-1.0-cp39-abi3-win_amd64.whl d[e"{mo*-1.0.tar.gz`)
	globs := required(t, built)
	next := strings.Fields(strings.NewReplacer("-1.0", "-2!3.1rc1+x", "macosx_11_0", "macosx_14_0", "manylinux1", "manylinux_2_34").Replace(strings.Join(built, " ")))
	if !satisfied(globs, built) || !satisfied(globs, next) {
		t.Errorf("%q do not match today's and the next release", globs)
	}
	for i, name := range built {
		if satisfied(globs, slices.Delete(slices.Clone(built), i, i+1)) {
			t.Errorf("nothing requires %s", name)
		}
	}
}

func TestNotesOnABuildUnlikeARelease(t *testing.T) {
	p := propose(t, files{"pyproject.toml": pure}, Options{Built: []string{"demo-1.tar.gz", "demo-2-py3-none-linux_x86_64.whl"}})
	if len(p.Notes) != 2 || !strings.Contains(p.Notes[0], "local build") || !strings.Contains(p.Notes[1], "demo 1 and 2") {
		t.Errorf("got %q", p.Notes)
	}
}

func TestLocalBuildRequiresOnlySomeWheel(t *testing.T) {
	globs := required(t, []string{"demo-1.tar.gz", "demo-1-cp312-cp312-linux_x86_64.whl"})
	if !satisfied(globs, []string{"demo-2.tar.gz", "demo-2-cp313-cp313-manylinux_2_28_x86_64.whl"}) || satisfied(globs, []string{"demo-2.tar.gz"}) {
		t.Errorf("got %q", globs)
	}
}

func FuzzGlobMatchesItsFile(f *testing.F) {
	f.Add("demo-1.0-cp39-abi3-macosx_11_0_arm64.whl")
	f.Add("a{b-v1---manylinux.whl")
	f.Fuzz(func(t *testing.T, name string) {
		if strings.Contains(name, "/") || strings.ToValidUTF8(name, "") != name {
			t.Skip("not a file's name")
		}
		if glob := globFor(name, []string{name}); !satisfied([]string{glob}, []string{name}) {
			t.Errorf("%q does not match %q", glob, name)
		}
	})
}
