//go:build linux && (amd64 || arm64)

package launch

import (
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// With Landlock only the child's report shows that the command's processes are
// gone, and in every back end only the report gives the exit code.
func TestAChildThatSendsNoReportIsNoSuccess(t *testing.T) {
	for _, reported := range []bool{true, false} {
		end := childExit{planned: true, reported: reported}
		cleanup, err := end.cleanup(&child.Plan{LandlockABI: oldestABI}), Launcher{}.failure(t.Context(), end)
		if cleanup.Confirmed != reported || (err == nil) != reported {
			t.Errorf("reported %v: cleanup %+v, error %v", reported, cleanup, err)
		}
	}
}
