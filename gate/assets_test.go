package gate_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/stage"
	"github.com/skillgate/skillgate/internal/fsx"
)

func addAsset(t *testing.T, opts *gate.CheckOptions) {
	opts.Config = &config.File{Config: config.Config{Version: 1, Assets: []string{"*.json"}}}
	opts.StageAssets = filepath.Join(t.TempDir(), "assets")
	must(t, os.WriteFile(filepath.Join(opts.Dist, "sbom.json"), []byte("{}"), 0o644))
}

func TestAssetThatChangesOrAppearsIsBlocked(t *testing.T) {
	for _, c := range []struct{ name, when string }{{"sbom.json", "step"}, {"new.json", "step"}, {"sbom.json", "staging"}} {
		backend := passing()
		opts, _ := options(t, backend)
		addAsset(t, &opts)
		change := func() { must(t, os.WriteFile(filepath.Join(opts.Dist, c.name), []byte("[ ]"), 0o644)) }
		if c.when == "step" {
			backend.during = change
		} else {
			onceStaging(&opts, change)
		}
		if expect(t, opts, evidence.Blocked, "candidate-changed"); fsx.Exists(opts.Stage) || fsx.Exists(opts.StageAssets) {
			t.Errorf("%v: something was staged", c)
		}
	}
}

func TestAssetStageOfAKilledCheckIsReplaced(t *testing.T) {
	opts, _ := options(t, passing())
	addAsset(t, &opts)
	_, err := gate.Check(t.Context(), opts)
	must(t, err)
	journal := "stage " + stage.Fingerprint(opts.Stage) + "\nstage " + stage.Fingerprint(opts.StageAssets) + "\n"
	must(t, os.WriteFile(filepath.Join(opts.Evidence, ".skillgate-journal"), []byte(journal), 0o666))
	result, err := gate.Check(t.Context(), opts)
	if must(t, err); result.StagedAssets == "" || !fsx.Exists(filepath.Join(opts.StageAssets, "sbom.json")) {
		t.Errorf("the second check ended with %+v", result.Record.Predicate)
	}
}
