package deep

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/docker"
	"github.com/skillgate/skillgate/gate/sandbox/opensandbox"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
	"github.com/skillgate/skillgate/internal/testkit/need"
	"github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func renderStatuses(r Results) string {
	return fmt.Sprint(each.Map(r.Checks, func(c evidence.DeepCheck) evidence.Status { return c.Status }))
}

func TestRenderGivesTheLine(t *testing.T) {
	t.Parallel()
	// Four lines of headers come before these.
	const role = "Description-Content-Type: text/x-rst; charset=UTF-8\n\nTitle\n=====\n\nSee :func:`main`.\n"
	s, archives := toolsStage(t, Options{Wheelhouse: need.Wheelhouse(t)},
		disttest.Wheel{Name: "a", Meta: role}, disttest.Sdist{Name: "a", Meta: role + "\n"},
		disttest.Wheel{Name: "b", Meta: "\nText\n\n```python\nimport demo\n\ndemo.main()\n```\n"},
		disttest.Wheel{Name: "c", Meta: "Requires-Python: >=3\nDescription: Text\n        \n        *open\nSummary: s"},
		disttest.Wheel{Name: "d", Meta: "\nOnly a title\n============\n"},
		disttest.Wheel{Name: "e", Meta: "Description: Title\n        =====\n       |\n        .. code:: python\n        \n           import é"},
	)
	results := s.render(t.Context(), archives)
	if got := renderStatuses(results); results.Err != nil || got != "[failed failed failed failed passed]" {
		t.Fatalf("got %+v", results)
	}
	for i, want := range []struct {
		line          int
		message, hint string
	}{
		{10, `at its line 4, "Unknown interpreted text role`, "Sphinx"},
		{8, `at its line 3, "Inline literal start-string`, "text/markdown"},
		{7, `at its line 3, "Inline emphasis`, ""},
		{6, "No content rendered", ""},
	} {
		f := results.Findings[i]
		if f.Rule != "description-render" || !f.Blocks() || !strings.HasSuffix(f.Member, "/METADATA") || f.Line != want.line ||
			!strings.Contains(f.Message, want.message) || !strings.Contains(f.Hint, want.hint) {
			t.Errorf("got %+v, want %+v", f, want)
		}
	}
}

func TestRenderOnlyWarnsOnAPrivateIndex(t *testing.T) {
	t.Parallel()
	private := &config.File{}
	private.Index = "private"
	s, archives := toolsStage(t, Options{Wheelhouse: need.Wheelhouse(t), Config: private}, disttest.Sdist{Meta: "\n*open\n"})
	if r := s.render(t.Context(), archives); renderStatuses(r) != "[warned]" || r.Findings[0].Blocks() || r.Findings[0].Line != 6 {
		t.Errorf("got %+v", r)
	}
}

// The docker image has no pip, so the wheelhouse supplies it.
func TestRenderInContainers(t *testing.T) {
	t.Parallel()
	for name, backend := range map[string]func(*testing.T) sandbox.Backend{
		"docker": func(t *testing.T) sandbox.Backend {
			environ, image := need.Docker(t)
			return docker.New(docker.Options{Environ: environ, Image: image})
		},
		"opensandbox": func(t *testing.T) sandbox.Backend {
			server := opensandboxtest.Start(t, opensandboxtest.Options{OtherUsers: true})
			return opensandbox.New(opensandbox.Options{Environ: server.Environ(), Image: opensandboxtest.Image})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, archives := toolsStage(t, Options{
				Backends: []sandbox.Backend{backend(t)}, Wheelhouse: filepath.Dir(need.DebianWheels(t)[0]),
				IndexURL: listening(t, indextest.Options{Dir: need.Wheelhouse(t)}).URL,
			}, disttest.Wheel{Meta: "\n*open\n"})
			if r := s.render(t.Context(), archives); renderStatuses(r) != "[failed]" {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestRenderSaysOnceThatTheRendererIsMissing(t *testing.T) {
	t.Parallel()
	s, archives := toolsStage(t, Options{}, disttest.Wheel{Meta: "\nOne.\n"}, disttest.Sdist{Meta: "\nTwo.\n"})
	r := s.render(t.Context(), archives)
	if renderStatuses(r) != "[skipped skipped]" || r.Err != nil || len(r.Findings) != 1 || r.Findings[0].Rule != "description-skipped" {
		t.Errorf("got %+v", r)
	}
}

func TestRenderFetchesNothingForTextThatCannotFail(t *testing.T) {
	t.Parallel()
	var tasks []string
	s, archives := toolsStage(t, Options{Progress: func(task string) { tasks = append(tasks, task) }},
		disttest.Wheel{Name: "a", Meta: "Description-Content-Type: Text/Markdown; variant=GFM\n\n*open\n"},
		disttest.Wheel{Name: "b", Meta: "Description-Content-Type: text/plain\n\n*open\n"},
		disttest.Wheel{Name: "c", Meta: "\nUNKNOWN\n\n"}, disttest.Wheel{Name: "d"})
	r := s.render(t.Context(), archives)
	if renderStatuses(r) != "[passed passed]" || len(r.Findings) > 0 || slices.Contains(tasks, "fetching readme_renderer") {
		t.Errorf("got %+v after %q", r, tasks)
	}
}
