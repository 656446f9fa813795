package scaffold

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite testdata/*.want")

// A shape is a repository that publishes already. The .want file beside it has the notes and the changes.
type shape struct {
	path  string
	files files
}

func shapes(t testing.TB) (all []shape) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		s := shape{path, files{}}
		for _, file := range archive.Files {
			s.files[file.Name] = string(file.Data)
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		t.Fatal("no shapes")
	}
	return all
}

func TestChangeFitsTheWorkflow(t *testing.T) {
	for _, s := range shapes(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			t.Parallel()
			opts := Options{Action: action, Built: []string{"demo-1.tar.gz"}}
			p, after := propose(t, s.files, opts), maps.Clone(s.files)
			got := block(p.Notes).String()
			if p.Require == "" {
				got += "No require.files: " + p.InParts + "\n"
			}
			for _, change := range p.Changes {
				got += udiff.Unified(change.Path, change.Path, change.Old, change.New)
				if after[change.Path] = change.New; strings.HasPrefix(change.Path, ".github/workflows/") {
					lint(t, change.New)
					checkGates(t, change)
				}
			}
			got = strings.ReplaceAll(strings.TrimLeft(got, "\n"), "\n \n", "\n\n")
			path := strings.TrimSuffix(s.path, ".txtar") + ".want"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if want, _ := os.ReadFile(path); got != string(want) {
				t.Error(udiff.Unified(path, "got", string(want), got))
			}

			again := propose(t, after, opts)
			if len(again.Publishers) != len(p.Publishers) || slices.ContainsFunc(again.Publishers, func(p *Publisher) bool { return !p.Gated }) ||
				again.Changes != nil || (again.InParts == "") != (p.InParts == "") {
				t.Errorf("a second run finds %+v", again)
			}
		})
	}
}

// checkGates checks what every change must give, whatever its text.
func checkGates(t *testing.T, change Change) {
	t.Helper()
	before, _ := parseWorkflow(change.Path, change.Old)
	after, err := parseWorkflow(change.Path, change.New)
	if err != nil {
		t.Fatal(err)
	}
	checkouts := func(j *workflowJob) int { return strings.Count(j.lines().String(), "actions/checkout@") }
	for id, j := range after.Jobs {
		if old := before.Jobs[id]; old != nil && checkouts(j) > checkouts(old) {
			t.Errorf("%s has gained a checkout", id)
		} else if old == nil && (j.Permissions == nil || containsAny(j.lines().entry("permissions").String(), "write") || len(j.lines().entry("environment")) > 0) {
			t.Errorf("the new job %s may do more than read", id)
		}
		for _, s := range j.Steps {
			if s.With.get("command") != "verify" {
				continue
			}
			if gate := neededJob.FindStringSubmatch(s.With.get("digest"))[1]; !slices.Contains(names(j.Needs), gate) || checkouts(after.Jobs[gate]) != 1 {
				t.Errorf("%s does not wait for a gate with a checkout", id)
			}
		}
	}
}

func TestChangeKeepsHowTheFileWasSaved(t *testing.T) {
	for _, s := range shapes(t) {
		saved := func(text string) string {
			return "\ufeff" + strings.TrimSuffix(strings.ReplaceAll(text, "\n", "\r\n"), "\r\n")
		}
		windows := files{}
		for name, text := range s.files {
			windows[name] = saved(text)
		}
		want, got := propose(t, s.files, Options{Action: action}).Changes, propose(t, windows, Options{Action: action}).Changes
		if !slices.EqualFunc(want, got, func(a, b Change) bool { return saved(a.New) == b.New }) {
			t.Errorf("%s: got %q", s.path, got)
		}
	}
}

func FuzzChangeIsAWorkflowWithTheGate(f *testing.F) {
	for _, s := range shapes(f) {
		f.Add(s.files[workflowPath], s.files["Makefile"]+s.files["tox.ini"]+s.files["bin/ship"])
	}
	f.Add("on: &a [*a]\njobs: &j\n  a: &b\n    <<: *b\n    needs: *j\n    steps: &s\n    - run: uv publish\n    - *s\n", "")
	f.Add("jobs:\n  a: &a\n    steps:\n    - &b\n      run: uv build\n    - run: uv publish\n  b: *a\n  c:\n    steps:\n    - *b\n    - run: uv publish\n", "")
	f.Fuzz(func(t *testing.T, workflow, script string) {
		repository := fstest.MapFS{workflowPath: {Data: []byte(workflow)}}
		for _, name := range []string{"Makefile", "tox.ini", "noxfile.py", "bin/ship"} {
			repository[name] = &fstest.MapFile{Data: []byte(script)}
		}
		p, err := Propose(Options{Repository: repository, Action: action})
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range p.Changes {
			repository[change.Path].Data = []byte(change.New)
		}
		again, _ := Propose(Options{Repository: repository, Action: action})
		for _, publisher := range p.Publishers {
			if publisher.Obstacle == "" && !slices.ContainsFunc(again.Publishers, func(p *Publisher) bool { return p.Job == publisher.Job && p.Gated }) {
				t.Errorf("%s has no gate in:\n%s", publisher.Job, repository[workflowPath].Data)
			}
		}
	})
}
