package scaffold

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const workflowPath = ".github/workflows/ship.yml"

func withStep(step string) string {
	return "on: push\njobs:\n  ship:\n    runs-on: ubuntu-24.04\n    steps:\n      - " + step + "\n"
}

func TestPublisherIsNoticed(t *testing.T) {
	scripts := files{
		"bin/ship":      "#!/bin/sh\nset -e\n./bin/inner\n",
		"bin/inner":     "${VENV}twine \\\n  upload dist/*\n",
		"bin/loop":      "bin/loop\necho then twine upload\n# uv publish\n",
		"tools/ship.py": "import subprocess\nsubprocess.run(\n    [sys.executable, '-m', 'twine',\n     'upload', *files])\n",
		"Makefile":      "all: test\ntest:\n\tpytest\nship: test send\nsend:\n\t@$(TWINE) upload dist/*\nlint: lint\n",
		"pkg/Makefile":  "out:\n\t$(MAKE) inner\ninner:\n\tuv publish\n",
		"justfile":      "ship version:\n    hatch publish\ntest:\n    pytest\n",
		"tox.ini":       "[testenv]\ncommands =\n  nightly: flit publish\n  pytest\n[testenv:{pack,ship}]\ncommands = python -m twine upload dist/*\n[testenv:docs]\ncommands = mkdocs\n",
		"tox.toml":      "[env.send]\ncommands = [['twine', 'upload', 'dist/*']]\n",
		"noxfile.py": "@nox.session\ndef tests(session):\n    session.run('pytest')\n@nox.session\ndef ship_it(session):\n    session.run('twine', 'upload', 'dist/*')\n" +
			"@nox.session(name='send')\ndef other(session):\n    session.run('uv', 'publish')\n",
		"tasks.py":                        "@task\ndef ship(c):\n    c.run('poetry publish')\n",
		".github/actions/ship/action.yml": "runs:\n  using: composite\n  steps:\n    - uses: pypa/gh-action-pypi-publish@v1\n",
	}
	const direct, none = "", "none"
	cases := map[string]string{
		"uses: pypa/gh-action-pypi-publish@release/v1":                  direct,
		"{uses: PyO3/maturin-action@v1, with: {command: 'upload'}}":     direct,
		"{uses: PyO3/maturin-action@v1, with: {command: build}}":        none,
		"uses: ./.github/actions/ship":                                  ".github/actions/ship/action.yml",
		"{run: ./closed-tool, env: {KEY: '${{ secrets.PYPI_TOKEN }}'}}": direct,
		"{run: make out, working-directory: pkg}":                       "pkg/Makefile",
	}
	for run, through := range map[string]string{
		"uv  publish": direct, "uvx twine@6 upload dist/*": direct, "poetry -n publish": direct,
		"twine check dist/* # not twine upload": none, "uv publish --dry-run": none, "echo 'now: twine upload'": none,
		"bin/ship": "bin/inner", "sh -e ./bin/ship": "bin/inner", "shellcheck bin/ship": none, "bin/loop": none, "../outside": none,
		"uv run --group ci python tools/ship.py": "tools/ship.py", "python -m tools.ship": "tools/ship.py", "ruff check tools/ship.py": none,
		"make ship": "Makefile", "make test lint": none, "make -C pkg out": "pkg/Makefile", "just ship 1.0": "justfile", "just test": none,
		"tox -e docs,ship": "tox.ini", "python -m tox run -enightly": "tox.ini", "tox -e send": "tox.toml", "tox -e docs": none, "tox": none,
		"pipx run nox -s tests ship-it": "noxfile.py", "nox --session send": "noxfile.py", "nox -s tests": none, "inv ship": "tasks.py",
	} {
		cases["run: "+strconv.Quote(run)] = through
	}
	for step, want := range cases {
		scripts[workflowPath] = withStep(step)
		p, got := propose(t, scripts, Options{Action: action}), none
		if len(p.Publishers) > 0 {
			got = p.Publishers[0].Through
		}
		if got != want || (p.Workflow == "") != (want != none) {
			t.Errorf("%s: publishes through %q, want %q", step, got, want)
		}
	}
}

func TestUploadedFolder(t *testing.T) {
	for line, want := range map[string]string{
		"twine upload -r pypi -u me --skip-existing ./out/*.whl": "out", "cd a && uv publish": "a/dist", "uv publish 'out/**/*'": "out",
		"poetry -C a publish": "a/dist", "uv publish --directory=a": "a/dist", "hatch publish out": "out",
	} {
		commands := splitCommands(block{line}, 0, 1, "", ".")
		if got := commands[len(commands)-1].uploadFolders(); len(got) != 1 || got[0] != want {
			t.Errorf("%s uploads %q, want %s", line, got, want)
		}
	}
}

func TestOnlyAStepThatBlocksIsTheGate(t *testing.T) {
	for with, want := range map[string]bool{"stage: staged": true, "command: verify": true, "command: audit": false, "report-only: true": false} {
		text := withStep("{uses: " + action + ", with: {" + with + "}}\n      - run: uv publish")
		if got := propose(t, files{workflowPath: text}, Options{}).Publishers[0].Gated; got != want {
			t.Errorf("with %s: gated is %v", with, got)
		}
	}
}

func TestAnotherRepositorysWorkflowMayPublish(t *testing.T) {
	for name, want := range map[string]bool{"pypi.yml": true, "python-release.yaml": true, "tests.yml": false, "deploy-docs.yml": false} {
		p := propose(t, files{workflowPath: "on: push\njobs:\n  call:\n    uses: org/ci/.github/workflows/" + name + "@v1\n"}, Options{Action: action})
		if (p.Workflow == "") != want || want && !strings.Contains(p.Publishers[0].Obstacle, "another repository") {
			t.Errorf("%s: %+v", name, p.Publishers)
		}
	}
}

// No change is better than one that lets unverified files through, or breaks the workflow.
func TestNoChangeIsGuessed(t *testing.T) {
	const download, publish = "uses: actions/download-artifact@v8\n        with: {name: a, path: dist}\n      - ", "uses: pypa/gh-action-pypi-publish@v1"
	for text, want := range map[string]string{
		"jobs: [uv publish": "not a valid workflow: line 1",
		withStep("if: github.ref_type == 'tag'\n        run: uv build\n      - if: github.ref_type == 'tag'\n        " + publish): "only in some runs",
		"jobs: {up: {steps: [{run: uv publish}]}}":                                                          "plain list",
		withStep("run: uv publish"):                                                                         "no step was found",
		withStep("run: flit publish"):                                                                       "builds as it uploads",
		withStep("run: make ship"):                                                                          "Makefile builds as it uploads",
		withStep("run: uv build && uv publish"):                                                             "builds as it uploads",
		withStep(`run: sh -c "uv build; uv publish"`):                                                       "builds as it uploads",
		withStep(download + "run: twine upload $OUT/*"):                                                     "plain name",
		withStep(download + "run: twine upload dist/* more/*"):                                              "but dist and more",
		withStep(download + publish + "\n      - run: uv build\n      - " + publish):                        "between one upload and the next",
		withStep(download+publish) + "    strategy: {matrix: {a: [1]}}\n":                                   "matrix",
		withStep("run: git push --tags\n      - run: uv build\n      - " + publish):                         "before it builds",
		withStep("run: gh run download 7 -D dist\n      - " + publish):                                      "from another run",
		withStep("{id: b, run: uv build}\n      - run: twine upload dist/* -u ${{ steps.b.outputs.user }}"): "outputs of its step b",
		withStep(download + "run: ls dist\n      - if: github.ref_type == 'tag'\n        " + publish):       "runs that upload nothing",
	} {
		p := propose(t, files{workflowPath: text, "Makefile": "ship: pack\n\ttwine upload dist/*\npack:\n\tpython -m build\n"}, Options{Action: action})
		if len(p.Publishers) != 1 || !strings.Contains(p.Publishers[0].Obstacle, want) || p.Workflow != "" || p.Changes != nil {
			t.Errorf("want %q and no change for:\n%s\ngot %+v", want, text, p.Publishers)
		}
	}
}

func TestAdviceIsAWorkflow(t *testing.T) {
	const build = "on: push\njobs:\n  build:\n    runs-on: ubuntu-24.04\n    steps: [{run: make}]\n"
	lint(t, build+advice("ship", action)+"    runs-on: ubuntu-24.04\n")
}

func TestOversizedYAMLIsRefused(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, text := range []string{aliases + "on: *a40\n", strings.Repeat("[", 100_000), strings.Repeat("- ", 100), strings.Repeat("- a\n", maxTokens)} {
		if _, err := parseWorkflow("a.yml", text); err == nil || !strings.Contains(err.Error(), "it has over") {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}
