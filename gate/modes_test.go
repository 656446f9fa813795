package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestWithNoSandboxOnlyRulesOnlyAccepts(t *testing.T) {
	opts, _ := options(t, passing())
	opts.Backends = nil
	result, err := gate.Check(t.Context(), opts)
	must(t, err)
	namesTheFlag := func(f checks.Finding) bool { return strings.Contains(f.Hint, "--rules-only") }
	if p := result.Record.Predicate; p.Decision != evidence.Unverified || !slices.ContainsFunc(p.Findings, namesTheFlag) {
		t.Errorf("got %s with %+v", p.Decision, p.Findings)
	}

	opts.RulesOnly = true
	result, err = gate.Check(t.Context(), opts)
	must(t, err)
	if p := result.Record.Predicate; p.Decision != evidence.Accepted || !p.RulesOnly {
		t.Errorf("got %s with %+v", p.Decision, p.Findings)
	}
}
