package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestDeepShowsAFewChecksAndEveryFailure(t *testing.T) {
	deep := &evidence.Deep{}
	for i := range 20 {
		deep.Checks = append(deep.Checks, evidence.DeepCheck{Kind: "build", Name: fmt.Sprint("p", i), Status: evidence.StepPassed})
	}
	deep.Checks = append(deep.Checks, evidence.DeepCheck{Kind: "build", Name: "last", Status: evidence.StepFailed, Detail: "a\n::error::b"})
	r := &gate.Result{Output: map[string]string{"building last": "no such file\n"}}
	r.Record.Predicate.Deep = deep
	var text strings.Builder
	Text(&text, r, Options{})
	for _, shown := range []string{text.String(), Markdown(r)} {
		for _, want := range []string{"p3", "16 others", "failed", "building last", "no such file", "no index"} {
			if !strings.Contains(shown, want) || strings.Contains(shown, "p4") || strings.Contains(shown, "\n::") {
				t.Fatalf("want %q, no p4 and no command in:\n%s", want, shown)
			}
		}
	}
}
