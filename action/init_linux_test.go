package action

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/indextest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// This file runs under act the workflows that init writes or changes.

const (
	anyCommit = "0123456789abcdef0123456789abcdef01234567"
	shipPath  = ".github/workflows/ship.yml"
)

var demoFiles = []string{"skillgate_demo-0.1.0-py3-none-any.whl", "skillgate_demo-0.1.0.tar.gz"}

// An adopter is the demo project, in which init has run.
type adopter struct {
	repository
	action string
	env    []string
}

func (r repository) shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	cmd := r.command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// adopt runs init, and applies what it prints. The one edit is the address of an index that the test serves.
func adopt(t *testing.T, binary string, tree files) adopter {
	t.Helper()
	need.Program(t, "git")
	project := read("../testdata/demo")
	for name, text := range tree {
		project[name] = strings.ReplaceAll(withPins(text), "@PIN", "@"+anyCommit)
	}
	a := adopter{repository: newRepository(t, project), action: t.TempDir()}
	a.shell(t, `"$1" init --action "$2" >"$HOME/printed"; git apply --allow-empty "$HOME/printed"`, binary, "example/skillgate@"+anyCommit)

	index := indextest.Start(indextest.Options{Dir: need.Wheelhouse(t)})
	t.Cleanup(index.Close)
	for name, text := range read(a.folder + "/.github/workflows") {
		write(t, a.folder+"/.github/workflows", files{name: regexp.MustCompile(`( +)deep: true`).ReplaceAllString(text, "${1}index-url: "+index.URL+"\n$0")})
	}
	a.commit = a.shell(t, "git add .; git commit -qm adopt; git rev-parse HEAD")

	definition := strings.Replace(string(must(os.ReadFile("../action.yml"))), "  binary: {", "  binary: {default: "+binary+", ", 1)
	write(t, a.action, files{"action.yml": definition})
	write(t, a.action+"/action", unpinned())
	write(t, a.home+"/bin", files{
		"twine": "#!/bin/sh\nshift; mkdir -p \"$STORE/published\"; cp \"$@\" \"$STORE/published\"\n",
		"gh":    "#!/bin/sh\n[ \"$2\" = \"repos/$GITHUB_REPOSITORY/actions/runs/7\" ] && printenv RUN_7 | jq -r \"$4\"\n",
	})
	python := filepath.Dir(need.Tool(t, "python"))
	a.env = []string{
		"PATH=" + a.home + "/bin:" + python + ":" + os.Getenv("PATH"), "PYTHON_BIN=" + python, "ORIGIN=" + a.folder,
		"PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + need.Wheelhouse(t),
	}
	return a
}

func (a adopter) start(t *testing.T, event string, payload map[string]any, env ...string) workflowRun {
	t.Helper()
	return a.run(t, trigger{event: event, payload: payload, action: a.action, env: slices.Concat(a.env, env)})
}

// ended checks the jobs that ran, the record's decision, and that only accepted files were published.
func (r workflowRun) ended(t *testing.T, decision string, jobs map[string]string) record {
	t.Helper()
	equal(t, "jobs", r.jobs, jobs)
	_, record := r.record(t)
	equal(t, "decision", record.Predicate.Decision, decision)
	equal(t, "compared with the commit", record.Predicate.Comparison.Compared, true)
	var want []string
	if decision == "accepted" {
		want = demoFiles
	}
	equal(t, "published", slices.Sorted(maps.Keys(read(r.store+"/published"))), want)
	return record
}

func TestWorkflowThatInitWroteUnderAct(t *testing.T) {
	isolated(t, func(binary string) {
		a := adopt(t, binary, nil)
		a.start(t, "push", map[string]any{"ref": "refs/tags/v0.1.0"}).
			ended(t, "accepted", map[string]string{"build": "success", "check": "success", "publish": "success"})
		a.start(t, "pull_request", map[string]any{"number": 1, "pull_request": map[string]any{"head": inputs{"ref": "topic"}, "base": inputs{"ref": "main"}}}).
			ended(t, "trial", map[string]string{"build": "success", "check": "success"})
	})
}

func TestJobThatInitSplitUnderAct(t *testing.T) {
	isolated(t, func(binary string) {
		a := adopt(t, binary, files{
			shipPath: `on:
  workflow_dispatch:
    inputs: {version: {required: true}}
jobs:
  ship:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@PIN
      - run: sh ship.sh
`,
			"ship.sh": "rm -rf dist\npython -m build --no-isolation\ntwine upload dist/*\n",
		})
		dispatch := func(version string) workflowRun {
			return a.start(t, "workflow_dispatch", map[string]any{"ref": "refs/heads/main", "inputs": inputs{"version": version}})
		}
		run := dispatch("0.1.0")
		run.ended(t, "accepted", map[string]string{"build": "success", "gate": "success", "ship": "success"})
		equal(t, "the bytes are those that were built", maps.Equal(read(run.store+"/published"), read(run.store+"/build-dist")), true)
		dispatch("0.2.0").ended(t, "blocked", map[string]string{"build": "success", "gate": "failure"})
	})
}

func TestAnotherRunsArtifactsUnderAct(t *testing.T) {
	need.Program(t, "jq")
	isolated(t, func(binary string) {
		a := adopt(t, binary, files{shipPath: `on: repository_dispatch
jobs:
  ship:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@PIN
        with: {run-id: 7, github-token: "${{ github.token }}", pattern: "leg-*", path: dist}
      - uses: pypa/gh-action-pypi-publish@PIN
`})
		runs := t.TempDir()
		a.shell(t, `"$1" -m build --no-isolation --outdir "$2/7/leg-1"`, need.Tool(t, "python"), runs)
		later := a.shell(t, `echo 'later = 1' >>src/skillgate_demo/cli.py; git commit -qam later; git rev-parse HEAD`)
		dispatch := func(commit, repository string) workflowRun {
			return a.start(t, "repository_dispatch", map[string]any{"ref": "refs/heads/main"}, "OTHER_RUNS="+runs,
				`RUN_7={"event": "push", "head_sha": "`+commit+`", "repository": {"id": 1}, "head_repository": {"id": `+repository+`}}`)
		}
		record := dispatch(a.commit, "1").ended(t, "accepted", map[string]string{"gate": "success", "ship": "success"})
		equal(t, "commit", record.Predicate.Source.Commit, a.commit)
		dispatch(later, "1").ended(t, "blocked", map[string]string{"gate": "failure"})
		fork := dispatch(a.commit, "2")
		equal(t, "jobs", fork.jobs, map[string]string{"gate": "failure"})
		equal(t, "a fork's run is refused", strings.Contains(fork.log, "commit: that run is of a fork"), true)
	})
}
