package doctor

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/words"
)

//go:embed inspector.py
var inspector []byte

// An inspection is what inspector.py prints.
type inspection struct {
	Python  PythonState   `json:"python"`
	Volumes []VolumeState `json:"volumes"`
}

// inspect runs inspector.py with a spec's interpreter, image and volumes. A
// failure is the Problem of the result's Python.
func inspect(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec) inspection {
	var seen inspection
	output, err := runInspector(ctx, backend, spec)
	if err == nil && (json.Unmarshal([]byte(words.LastLine(output)), &seen) != nil || seen.Python.Version == "") {
		err = fmt.Errorf("it did not answer as Python 3 does, but with %.200q", words.LastLine(output))
	}
	if err != nil {
		return inspection{PythonState{Problem: problemText(err), Packages: []Installed{}}, []VolumeState{}}
	}
	return seen
}

func runInspector(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec) (stdout []byte, err error) {
	if backend == nil {
		return nil, errors.New("skipped: no sandbox is available")
	}
	work, err := os.MkdirTemp("", "skillgate-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(work)) }()
	spec.Host.Work = fsx.Resolve(work)
	spec.Limits = sandbox.Limits{Time: 30 * time.Second, Output: 8 << 20, Memory: 512 << 20, Processes: 64, Disk: 64 << 20}
	spec.Argv, spec.Stdin = []string{"python3", "-"}, inspector
	inside := backend.Inside(spec.Host).Volumes
	for _, name := range slices.Sorted(maps.Keys(inside)) {
		spec.Argv = append(spec.Argv, name+"="+inside[name])
	}

	done, err := backend.Run(ctx, spec)
	switch err = errors.Join(err, auto.CleanupError(done)); {
	case err != nil:
		return nil, err
	case done.Exceeded != "":
		return nil, fmt.Errorf("it was stopped at the %s limit", done.Exceeded)
	case done.ExitCode != 0:
		return nil, fmt.Errorf("it exited with %d: %.500s", done.ExitCode, words.LastLine(done.Stderr))
	}
	return done.Stdout, nil
}
