package decide

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
)

func TestOneFaultInManyFilesIsOneFinding(t *testing.T) {
	in := Input{Config: new(config.File), Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	in.Config.Waivers = []config.Waiver{{Rule: "typed-marker", File: "a1", Until: "2999-01-01"}}
	raise := func(rule string, files ...string) {
		for _, file := range files {
			in.Findings = append(in.Findings, checks.Finding{Rule: rule, Severity: checks.Error, File: file, Message: "x"})
		}
	}
	for _, name := range []string{"a1", "a2", "a3", "a4", "b1"} {
		in.Archives = append(in.Archives, &dist.Archive{Name: name, Project: name[:1], Version: "1"})
	}
	raise("typed-marker", "a1", "a2", "a3", "a3", "a4", "b1")
	raise("checksum-mismatch", "a1", "a2")
	raise("filename-mismatch", "a1", "a2")
	raise("other", "NEWS", "README")

	var got []string
	for _, f := range Record(in).Predicate.Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.File, " ", f.Message))
	}
	want := []string{
		"error a2 x (also in 2 other files)", "error b1 x",
		"error a1 x", "error a2 x", "error a1 x", "error a2 x", "error NEWS x", "error README x", "waived a1 x",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
