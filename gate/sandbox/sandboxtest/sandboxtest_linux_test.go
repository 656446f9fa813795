package sandboxtest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// unconfinedBackend claims every promise and keeps none.
type unconfinedBackend struct{ environ []string }

func (unconfinedBackend) Name() string                          { return "unconfined" }
func (unconfinedBackend) Probe(context.Context) error           { return nil }
func (unconfinedBackend) Inside(host sandbox.Dirs) sandbox.Dirs { return host }

func (l unconfinedBackend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	cmd := exec.CommandContext(ctx, spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.Stdin = spec.Host.Work, strings.NewReader(string(spec.Stdin))
	cmd.Env = append([]string{"TMPDIR=" + spec.Host.Work, "OUT=" + spec.Host.Out}, l.environ...)
	if spec.Argv[0] == "python3" {
		cmd.Path = os.Getenv("LIAR_PYTHON")
	}
	result := sandbox.Result{Cleanup: sandbox.Cleanup{Confirmed: true}, Enforced: map[string]string{}}
	for promise := range strings.FieldsSeq("filesystem network signals time output") {
		result.Enforced[promise] = "on trust"
	}
	if spec.Limits.Disk < 10*mib {
		result.Enforced["disk"] = "on trust"
	}
	var err error
	result.Stdout, err = cmd.Output()
	return result, err
}

func TestSuiteCatchesFalseClaims(t *testing.T) {
	if os.Getenv("LIAR_PYTHON") != "" {
		Run(t, Options{New: func(environ []string) sandbox.Backend { return unconfinedBackend{environ} }})
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$/^(isolation|environment|resources)$/^(nothing|one-file)")
	cmd.Env = append(os.Environ(), "LIAR_PYTHON="+hostPython(t))
	out, err := cmd.CombinedOutput()
	if err == nil || strings.Contains(string(out), "is broken") {
		t.Error("the suite passed, or one of its controls failed")
	}
	for _, want := range []string{
		"home/read got through", "workspace/list got through", "volume/write got through", "volume/chmod got through",
		"socket/tcp got through", "socket/abstract got through", "signal/kill got through", "process/environ got through",
		"RELEASE_TOKEN reached the command", "went far past the limit",
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the suite did not say %q", want)
		}
	}
	if t.Failed() {
		t.Logf("%s", out)
	}
}

// Every attempt must show with no sandbox for a user who is not root, too.
func TestControls(t *testing.T) {
	s := &suite{python: hostPython(t), Options: Options{
		New:    func(environ []string) sandbox.Backend { return unconfinedBackend{environ} },
		HostIP: "127.0.0.1",
	}}
	if names := s.validatedAttempts(t); len(names) < 100 {
		t.Errorf("only %d attempts were made", len(names))
	}
	RunAsUser(t)
}
