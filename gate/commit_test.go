package gate_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// onceStaging calls change when the first bytes have been copied to the stage.
func onceStaging(opts *gate.CheckOptions, change func()) {
	change = sync.OnceFunc(change)
	opts.Progress = func(now gate.Progress) {
		if now.Task == "staging" {
			change()
		}
	}
}

// largeWheel writes a wheel that takes several reads to copy, and returns a
// function that changes its last byte.
func largeWheel(t *testing.T, dir string) (change func()) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	wheel, err := disttest.Wheel{Add: map[string]string{"demo/noise.bin": string(noise)}}.Write(dir)
	must(t, err)
	return func() {
		data, err := os.ReadFile(wheel)
		must(t, err)
		data[len(data)-1]++
		must(t, os.WriteFile(wheel, data, 0o644))
	}
}

func TestFileThatChangesWhileItIsStagedIsBlocked(t *testing.T) {
	opts, _ := options(t, passing())
	onceStaging(&opts, largeWheel(t, opts.Dist))
	expect(t, opts, evidence.Blocked, "candidate-changed")
}

func TestVerifyStagesNothingThatChangesMeanwhile(t *testing.T) {
	opts, _ := options(t, passing())
	change := sync.OnceFunc(largeWheel(t, opts.Dist))
	expect(t, opts, evidence.Accepted, "")
	stage := filepath.Join(t.TempDir(), "staged")
	v, err := gate.Verify(t.Context(), gate.VerifyOptions{Dist: opts.Dist, Evidence: opts.Evidence, Stage: stage, Progress: func(gate.Progress) { change() }})
	if must(t, err); v.Proof != "" || fsx.Exists(stage) {
		t.Errorf("proof %q, staged %v", v.Proof, fsx.Exists(stage))
	}
}

func TestStageIsWithdrawnIfTheRecordCannotBeWritten(t *testing.T) {
	opts, _ := options(t, passing())
	onceStaging(&opts, func() { must(t, os.WriteFile(filepath.Join(opts.Evidence, "attest"), nil, 0o644)) })
	result, err := gate.Check(t.Context(), opts)
	if err == nil || result.Record.Predicate.Decision != evidence.Unverified || result.Digest != "" || result.Staged != "" {
		t.Fatalf("got %+v, %v", result, err)
	}
	if left, _ := os.ReadDir(filepath.Dir(opts.Stage)); len(left) != 2 { // DIST and the evidence
		t.Errorf("left behind: %v", left)
	}
}

func TestStageThatCannotAppearIsNoPass(t *testing.T) {
	opts, _ := options(t, passing())
	onceStaging(&opts, func() { must(t, os.WriteFile(opts.Stage, nil, 0o644)) })
	result, err := gate.Check(t.Context(), opts)
	if must(t, err); result.Record.Predicate.Decision != evidence.Unverified || result.Staged != "" {
		t.Errorf("got %+v", result)
	}
}

func TestRecordDoesNotListAFileThatWasInTheWay(t *testing.T) {
	backend := passing()
	opts, _ := options(t, backend)
	users := filepath.Join(opts.Evidence, evidence.ManifestName)
	backend.during = func() { must(t, os.WriteFile(users, []byte("mine"), 0o644)) }
	expect(t, opts, evidence.Unverified, "gate-incomplete")
	backend.during = nil
	expect(t, opts, evidence.Unverified, "gate-incomplete")
	if data, _ := os.ReadFile(users); string(data) != "mine" {
		t.Errorf("the user's file now has %q", data)
	}
}

func TestFailedPrepareLeavesNoEarlierRecord(t *testing.T) {
	opts, _ := options(t, passing())
	expect(t, opts, evidence.Accepted, "")
	record, refusal := filepath.Join(opts.Evidence, evidence.RecordName), errors.New("no")
	opts.Prepare = func(context.Context, *gate.CheckOptions) error {
		if fsx.Exists(record) {
			t.Error("the earlier record is still there")
		}
		return refusal
	}
	if result, err := gate.Check(t.Context(), opts); result != nil || !errors.Is(err, refusal) {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestOnlyAnAcceptedRecordCanBeAttested(t *testing.T) {
	opts, _ := options(t, passing())
	opts.Source.Tag = "v2"
	expect(t, opts, evidence.Blocked, "version-tag")
	if fsx.Exists(filepath.Join(opts.Evidence, evidence.PredicateName)) {
		t.Error("a blocked record has an attestation's inputs")
	}
}

func TestTheWholeRecordIsMasked(t *testing.T) {
	token := "ghp_" + "R7mQ2xLp9ZkT4vBn8WcY3sHd6FgJ1aUe5NoX"
	opts, _ := options(t, passing())
	opts.Source.Run = "https://example.com/?" + token
	result, err := gate.Check(t.Context(), opts)
	if must(t, err); bytes.Contains(result.JSON, []byte(token)) || !bytes.Contains(result.JSON, []byte("[masked")) {
		t.Errorf("got %s", result.JSON)
	}
}
