//go:build unix

package action

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// This file runs action.yml as the real runner does where act is more lenient:
// a step gets no INPUT_* variables, and artifacts lose their modes and hidden
// files. runner_linux_test.go adds how logs and job outputs are read.

type definition struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type step struct {
	ID, If, Run, Uses string
	Env               map[string]string
	With              map[string]any
}

// files maps paths, with slashes, to contents.
type files = map[string]string

type inputs = map[string]string

// A job is one runner's folders, and the artifacts of the run.
type job struct {
	pullRequestBase string // empty for any other event

	t                       *testing.T
	source, workspace, temp string
	env                     map[string]string
	artifacts               map[string]files
	setupGo                 func(version string)
}

// A result is what one use of the action did.
type result struct {
	exit    int // of the first step that failed
	log     string
	outputs map[string]string
	args    []string // what the stand-in was given; nil if it did not run
	env     string   // the stand-in's environment
}

// runToken is github.token.
const runToken = "token-of-the-run"

// standIn records its arguments and environment, and writes a record and outputs as the binary does.
// It leaves the action's own steps to the real binary, which runs it as the gate.
const standIn = `#!/usr/bin/env bash
[[ $1 != action ]] || exec "$REAL_BINARY" "$@"
printf '%s\0' "$@" >"$RUNNER_TEMP/args"
env >"$RUNNER_TEMP/env"
[[ $1 != audit && $1 != review ]] || exit 0
evidence=skillgate-evidence
for arg; do [[ $arg != --evidence=* ]] || evidence=${arg#*=}; done
[[ ${EXIT:=0} != 2 ]] || exit 2
if [[ $1 == check ]]; then
  mkdir -p "./$evidence"
  echo "{\"predicateType\": \"https://example.com/skillgate/gate/v1\", \"exit\": $EXIT}" >"./$evidence/gate.json"
  evidence=./$evidence
fi
sum=$({ sha256sum || shasum -a 256; } <"$evidence/gate.json") || exit 1
printf 'decision=exit-%s\ndigest=sha256:%s\nevidence=%s\npackages=[]\n' "$EXIT" "${sum%% *}" "$evidence" >>"$GITHUB_OUTPUT"
exit "$EXIT"
`

func newJob(t *testing.T) *job {
	t.Helper()
	need.Program(t, "bash")
	j := &job{t: t, source: must(filepath.Abs("..")), workspace: t.TempDir(), temp: t.TempDir(), artifacts: map[string]files{}}
	j.env = map[string]string{"PATH": os.Getenv("PATH"), "REAL_BINARY": built(t)}
	write(t, j.temp, files{"stand-in": standIn})
	return j
}

// next returns a later job of the same run.
func (j *job) next() *job {
	later := newJob(j.t)
	later.artifacts = j.artifacts
	return later
}

func load(t *testing.T) definition {
	t.Helper()
	var d definition
	if err := yaml.Unmarshal(must(os.ReadFile("../action.yml")), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// use runs the action. Unless with says otherwise, the binary is the stand-in.
func (j *job) use(with inputs) result {
	j.t.Helper()
	d := load(j.t)
	context := map[string]string{"github.token": runToken, "github.event.pull_request.base.sha": j.pullRequestBase}
	for name, input := range d.Inputs {
		context["inputs."+name] = expand(input.Default, context)
	}
	context["inputs.binary"] = filepath.Join(j.temp, "stand-in")
	for name, value := range with {
		if _, ok := d.Inputs[name]; !ok {
			j.t.Fatalf("action.yml has no input %s", name)
		}
		context["inputs."+name] = value
	}
	r := result{outputs: map[string]string{}}
	for _, s := range d.Runs.Steps {
		if !holds(s.If, context, r.exit != 0) {
			continue
		}
		var exit int
		if s.Uses != "" {
			exit = j.uses(s, context)
		} else {
			exit = j.run(s, context, &r)
		}
		r.exit = cmp.Or(r.exit, exit)
	}
	for name, output := range d.Outputs {
		r.outputs[name] = expand(output.Value, context)
	}
	r.env = j.take("env")
	if args := j.take("args"); args != "" {
		r.args = strings.Split(strings.TrimSuffix(args, "\x00"), "\x00")
	}
	return r
}

func (j *job) run(s step, context map[string]string, r *result) int {
	env := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": j.source, "RUNNER_TEMP": j.temp}
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH"} {
		env[name] = filepath.Join(j.temp, name)
	}
	maps.Copy(env, j.env)
	for name, value := range s.Env {
		env[name] = expand(value, context)
	}
	cmd := exec.Command("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", expand(s.Run, context))
	cmd.Dir = j.workspace
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log, err := cmd.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		j.t.Fatal(err)
	}
	r.log += string(log)
	for _, line := range lines(j.take("GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(line, "=")
		context["steps."+s.ID+".outputs."+name] = value
	}
	for _, line := range lines(j.take("GITHUB_ENV")) {
		name, value, _ := strings.Cut(line, "=")
		j.env[name] = value
	}
	for _, folder := range lines(j.take("GITHUB_PATH")) {
		j.env["PATH"] = folder + ":" + j.env["PATH"]
	}
	return cmd.ProcessState.ExitCode()
}

func (j *job) uses(s step, context map[string]string) int {
	with := func(name string) string {
		value, _ := s.With[name].(string)
		return expand(value, context)
	}
	switch name, _, _ := strings.Cut(s.Uses, "@"); name {
	case "actions/setup-go":
		j.setupGo(with("go-version"))
	case "actions/upload-artifact":
		if j.artifacts[with("name")] != nil && s.With["overwrite"] != true {
			return 1
		}
		tree := read(with("path"))
		if s.With["include-hidden-files"] != true {
			maps.DeleteFunc(tree, func(name, _ string) bool { return strings.Contains("/"+name, "/.") })
		}
		j.artifacts[with("name")] = tree
	case "actions/download-artifact":
		names := slices.DeleteFunc(slices.Collect(maps.Keys(j.artifacts)), func(name string) bool {
			return name != with("name") && !must(path.Match(with("pattern"), name))
		})
		if len(names) == 0 && with("name") != "" {
			return 1
		}
		for _, name := range names {
			folder := with("path")
			if len(names) > 1 {
				folder = filepath.Join(folder, name)
			}
			writeMode(j.t, folder, j.artifacts[name], 0o644)
		}
	default:
		j.t.Fatalf("no stand-in for %s", s.Uses)
	}
	return 0
}

// take returns a file of the temporary folder, and removes it.
func (j *job) take(name string) string {
	data, _ := os.ReadFile(filepath.Join(j.temp, name))
	_ = os.Remove(filepath.Join(j.temp, name))
	return string(data)
}

func (r result) passed(t *testing.T) result {
	t.Helper()
	if r.exit != 0 {
		t.Fatalf("exit %d:\n%s", r.exit, r.log)
	}
	return r
}

// refused checks that the binary never ran, and that the log is one annotation:
// one line of that form is one command, whatever its text holds.
func (r result) refused(t *testing.T, why string) {
	t.Helper()
	if r.exit == 0 || r.args != nil || r.outputs["decision"] != "" {
		t.Errorf("exit %d, arguments %q, outputs %q", r.exit, r.args, r.outputs)
	}
	if len(lines(r.log)) != 1 || !strings.HasPrefix(r.log, "::error title=skillgate::") || !strings.Contains(r.log, why) {
		t.Errorf("the log is %q, want one error that says %q", r.log, why)
	}
}

func lines(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == '\r' || r == '\n' })
}

func write(t *testing.T, root string, tree files) {
	t.Helper()
	writeMode(t, root, tree, 0o755)
}

func writeMode(t *testing.T, root string, tree files, mode fs.FileMode) {
	t.Helper()
	for name, content := range tree {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), mode)); err != nil {
			t.Fatal(err)
		}
	}
}

func read(root string) files {
	tree := files{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			tree[name] = string(must(os.ReadFile(filepath.Join(root, name))))
		}
		return err
	})
	return tree
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
