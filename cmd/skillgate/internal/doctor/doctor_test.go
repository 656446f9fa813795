package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// A fakeBackend gives fixed answers.
type fakeBackend struct {
	result  sandbox.Result
	name    string
	problem error
	asked   bool
}

func (p *fakeBackend) Name() string { return p.name }

func (*fakeBackend) Inside(host sandbox.Dirs) sandbox.Dirs { return host }

func (p *fakeBackend) Run(context.Context, sandbox.Spec) (sandbox.Result, error) {
	return p.result, nil
}

func (p *fakeBackend) Probe(context.Context) error {
	p.asked = true
	return p.problem
}

func TestDoctorContactsNothingWithoutAnImage(t *testing.T) {
	for _, name := range []string{"docker", "opensandbox"} {
		for image, want := range map[string]string{"": NotConfigured, "python@sha256:0": Works} {
			backend := &fakeBackend{name: name}
			state := describeBackend(name, probe(t.Context(), []sandbox.Backend{backend}, backends.Choice{Image: image}.HasImage())[name])
			if state.Status != want || backend.asked != (image != "") {
				t.Errorf("%s with the image %q: %+v, asked %v", name, image, state, backend.asked)
			}
		}
	}
}

func TestDoctorChoosesAsACheckDoes(t *testing.T) {
	candidates := []sandbox.Backend{&fakeBackend{name: "first"}, &fakeBackend{name: "second"}}
	refused := fmt.Errorf("%w: no namespaces", sandbox.ErrUnsupported)
	for _, c := range []struct {
		first, second error
		want          sandbox.Backend
	}{
		{nil, nil, candidates[0]},
		{refused, nil, candidates[1]},
		{refused, refused, nil},
		{errors.New("disk full"), nil, nil},
	} {
		if got := selectBackend(candidates, map[string]error{"first": c.first, "second": c.second}); got != c.want {
			t.Errorf("after %v and %v: got %v, want %v", c.first, c.second, got, c.want)
		}
	}
}

func TestDoctorWithoutASandbox(t *testing.T) {
	var report Report
	report.inspectInterpreters(t.Context(), nil, &config.File{}, nil)
	if report.Ready || report.Python.Problem != "skipped: no sandbox is available" {
		t.Errorf("report = %+v", report)
	}
}

func TestPythonCountsOnlyAfterACleanRun(t *testing.T) {
	answer, gone := []byte(`{"python": {"version": "3.12.0"}}`), sandbox.Cleanup{Confirmed: true}
	for problem, result := range map[string]sandbox.Result{
		"":               {Stdout: answer, Cleanup: gone},
		"not confirmed":  {Stdout: answer},
		"memory limit":   {Stdout: answer, Cleanup: gone, Exceeded: sandbox.LimitMemory},
		"exited with 1":  {Stdout: answer, Cleanup: gone, ExitCode: 1},
		"did not answer": {Stdout: []byte("{}"), Cleanup: gone},
	} {
		var report Report
		report.inspectInterpreters(t.Context(), &fakeBackend{result: result}, &config.File{}, nil)
		if report.Ready != (problem == "") || !strings.Contains(report.Python.Problem, problem) {
			t.Errorf("want the problem %q: %+v", problem, report)
		}
	}
}
