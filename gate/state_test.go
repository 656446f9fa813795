package gate_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/internal/stage"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

func TestSecondCheckIsRefused(t *testing.T) {
	backend := passing()
	opts, _ := options(t, backend)
	second := opts
	second.Backends = append(second.Backends[:0:0], passing())
	backend.during = func() {
		if _, err := gate.Check(t.Context(), second); !fault.IsUsage(err) || fsx.Exists(opts.Stage) {
			t.Errorf("the second check was not refused: %v", err)
		}
	}
	result, err := gate.Check(t.Context(), opts)
	if must(t, err); result.Staged == "" || backend.runs != 1 {
		t.Errorf("the first check ended with %+v", result.Record.Predicate)
	}
}

func TestStageOfAKilledCheckIsReplacedUnlessChanged(t *testing.T) {
	for _, changed := range []bool{false, true} {
		opts, _ := options(t, passing())
		_, err := gate.Check(t.Context(), opts)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(opts.Evidence, ".skillgate-journal"), []byte("stage "+stage.Fingerprint(opts.Stage)+"\n"), 0o666))
		notes := filepath.Join(opts.Stage, "notes")
		if changed {
			must(t, os.WriteFile(notes, nil, 0o666))
		}
		if _, err = gate.Check(t.Context(), opts); (err != nil) != changed || fsx.Exists(notes) != changed {
			t.Errorf("changed = %v: %v", changed, err)
		}
	}
}
