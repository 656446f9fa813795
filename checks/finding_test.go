package checks

import (
	"fmt"
	"strings"
	"testing"
)

// A waiver matches a finding by its member, so no member may go unnamed.
func TestEveryMemberIsNamedPastTheCap(t *testing.T) {
	const members = maxListed + 50
	token := "pypi-" + "AgEIcHlwaS5vcmc" + strings.Repeat("q8Zr3Lw9"+"Tb5mKd2V", 6)
	add := texts{}
	for i := range members {
		add[fmt.Sprintf("demo/m%d.py", i)] = fmt.Sprintf("import demo.a%d, demo.b%[1]d\n# %s\n# %[2]s\n", i, token)
	}
	named := map[string]map[string]bool{}
	for _, f := range Run(ruleCase{files: files{wheel{Add: add}}}.input(t)).Findings {
		if add[f.Member] == "" {
			t.Fatalf("no waiver by member can match %s", describe(f))
		}
		if named[f.Rule] == nil {
			named[f.Rule] = map[string]bool{}
		}
		named[f.Rule][f.Member] = true
	}
	for rule, got := range named {
		if len(got) != members {
			t.Errorf("%s names %d members, want %d", rule, len(got), members)
		}
	}
	if len(named) != 2 {
		t.Errorf("%d rules fired, want those for imports and tokens", len(named))
	}
}
