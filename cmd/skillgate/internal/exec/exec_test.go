package exec

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// An editor is a back end whose command changes the file "a", and ends with result.
type editor struct {
	sandbox.Backend
	result sandbox.Result
}

func (editor) Name() string { return "editor" }

func (editor) Inside(host sandbox.Dirs) sandbox.Dirs { return host }

func (e editor) Run(_ context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	return e.result, os.WriteFile(filepath.Join(spec.Host.Work, "a"), []byte("new"), 0o666)
}

func TestOnlyACleanRunExitsZeroAndWritesBack(t *testing.T) {
	gone := sandbox.Cleanup{Confirmed: true}
	for want, result := range map[int]sandbox.Result{
		0:                 {Cleanup: gone},
		7:                 {Cleanup: gone, ExitCode: 7},
		ExitTimeout:       {Cleanup: gone, Exceeded: sandbox.LimitTime},
		137:               {Cleanup: gone, Exceeded: sandbox.LimitDisk},
		ExitSandboxFailed: {},
	} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("a", []byte("old"), 0o666); err != nil {
			t.Fatal(err)
		}
		j := job{Options: Options{Command: []string{"edit"}, Files: []string{"a"}, WriteBack: true}, candidates: []sandbox.Backend{editor{result: result}}}
		got, err := j.run(t.Context())
		if content, _ := os.ReadFile("a"); err != nil || got.ExitCode != want || (string(content) == "new") != (want == 0) {
			t.Errorf("want exit %d: got %+v, %v, and the file holds %q", want, got, err, content)
		}
	}
}
