package actions

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func environment(vars map[string]string) func(string) string {
	return func(name string) string {
		if name == "GITHUB_ACTIONS" {
			return cmp.Or(vars[name], "true")
		}
		return vars[name]
	}
}

func TestOutsideActionsNothingHappens(t *testing.T) {
	var log strings.Builder
	path := filepath.Join(t.TempDir(), "file")
	r := New(environment(map[string]string{
		"GITHUB_ACTIONS": "false", "GITHUB_SHA": "abc", "GITHUB_OUTPUT": path, "GITHUB_STEP_SUMMARY": path,
	}), &log)
	if r != nil {
		t.Fatal("found a runner")
	}
	r.Annotate("error", "", "", 0, "x")
	if err := cmp.Or(r.SetOutput("a", "b"), r.Summary("x")); err != nil {
		t.Error(err)
	}
	if got := r.Tag() + r.SHA() + r.Repository() + r.RunURL() + r.Workspace() + log.String(); got != "" {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
}

func TestContext(t *testing.T) {
	vars := map[string]string{
		"GITHUB_REF": "refs/tags/demo/v1.0", "GITHUB_SHA": "abc", "GITHUB_REPOSITORY": "o/r", "GITHUB_WORKSPACE": "/w",
		"GITHUB_SERVER_URL": "https://example.com", "GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "2",
	}
	r := New(environment(vars), io.Discard)
	got := []string{r.Tag(), r.SHA(), r.Repository(), r.Workspace(), r.RunURL()}
	want := []string{"demo/v1.0", "abc", "o/r", "/w", "https://example.com/o/r/actions/runs/7/attempts/2"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	vars["GITHUB_REF"], vars["GITHUB_RUN_ID"] = "refs/heads/v1.0", ""
	if got := r.Tag() + r.RunURL(); got != "" {
		t.Errorf("on a branch, with no run: got %q", got)
	}
}

func TestAnnotate(t *testing.T) {
	workspace := t.TempDir()
	for _, c := range []struct{ level, title, file, message, want string }{
		{"error", "a:b,c%\n", "", "x%0A\r\n::y,z", "::error title=a%3Ab%2Cc%25%0A::x%250A%0D%0A::y,z"},
		{"warning", "", "./dist/a,b.csv", "m", "::warning file=dist/a%2Cb.csv,line=3::m"},
		{"notice", "", filepath.Join(workspace, "dist", "a"), "m", "::notice file=dist/a,line=3::m"},
		{"notice", "", filepath.Dir(workspace), "m", "::notice::m"},
		{"add-mask", "", "", "m", "::error::m"},
	} {
		var log strings.Builder
		New(environment(map[string]string{"GITHUB_WORKSPACE": workspace}), &log).Annotate(c.level, c.title, c.file, 3, c.message)
		if got := log.String(); got != c.want+"\n" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOutputsArriveUnchanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	r := New(environment(map[string]string{"GITHUB_OUTPUT": path}), io.Discard)
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]string{"a": hostile().Draw(t, "a"), "b": hostile().Draw(t, "b")}
		if err := cmp.Or(os.WriteFile(path, nil, 0o600), r.SetOutput("a", want["a"]), r.SetOutput("b", want["b"])); err != nil {
			t.Fatal(err)
		}
		file, _ := os.ReadFile(path)
		if got, _ := outputs(string(file)); !reflect.DeepEqual(got, want) {
			t.Fatalf("the runner reads %q in %q", got, file)
		}
	})
	if r.SetOutput("a=b\nc", "") == nil {
		t.Error("a name with a line break was taken")
	}
}

func TestAnUnwritableFileIsAnError(t *testing.T) {
	folder := t.TempDir()
	r := New(environment(map[string]string{"GITHUB_OUTPUT": folder, "GITHUB_STEP_SUMMARY": folder}), io.Discard)
	if r.SetOutput("a", "b") == nil || r.Summary("x") == nil {
		t.Error("no error")
	}
}

func TestSummaryStaysUnderTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	r := New(environment(map[string]string{"GITHUB_STEP_SUMMARY": path}), io.Discard)
	if err := cmp.Or(r.Summary("# First"), r.Summary(strings.Repeat("- `@one line`\n", 100_000))); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	got := string(data)
	if len(got) >= 1<<20 || !strings.HasPrefix(got, "# First\n- ") || !strings.HasSuffix(got, "line`\n\nThe rest did not fit.\n") {
		t.Errorf("%d bytes: %q ... %q", len(got), got[:20], got[len(got)-40:])
	}
	if r.Summary(strings.Repeat("more\n", 100)) == nil {
		t.Error("a full summary took more")
	}
}
