package gate_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/gate"
)

func TestEveryLongTaskReportsProgressToItsEnd(t *testing.T) {
	p := newProject(t)
	finished := map[string]bool{}
	report := func(now gate.Progress) { finished[now.Task] = now.Done == now.Total && now.Total > 0 }
	p.check.Progress, p.check.Stage = report, filepath.Join(t.TempDir(), "staged")
	_, err := gate.Check(p.ctx, p.check)
	must(t, err)
	_, err = gate.Verify(p.ctx, gate.VerifyOptions{Dist: p.check.Dist, Evidence: p.check.Evidence, Progress: report})
	must(t, err)
	if want := map[string]bool{"reading archives": true, "staging": true, "verifying": true}; !maps.Equal(finished, want) {
		t.Errorf("finished = %v, want %v", finished, want)
	}
}
