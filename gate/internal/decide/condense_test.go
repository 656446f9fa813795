package decide

import (
	"fmt"
	"testing"

	"github.com/skillgate/skillgate/checks"
)

func TestAHelpersManyRulesAreCappedAndCounted(t *testing.T) {
	const warnings = 5000
	var findings []checks.Finding
	for i := range warnings {
		findings = append(findings, checks.Finding{Rule: fmt.Sprintf("lint/r%d", i), Severity: checks.Warning, Message: "m"})
	}
	last := checks.Finding{Rule: "lint/last", Severity: checks.Error, Message: "m"}
	kept, omitted := condense(append(findings, last))
	if kept[0] != last || len(kept) != maxFindingsPerStep+maxFindingsPerRule || len(kept)+omitted["lint/(other-warning)"] != warnings+1 {
		t.Errorf("kept %d, first %+v, omitted %v", len(kept), kept[0], omitted)
	}
	if again, more := condense(kept); len(again) != len(kept) || len(more) > 0 {
		t.Errorf("a second pass kept %d of %d", len(again), len(kept))
	}
}
