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

func TestOneFaultInManyBuildsIsOneFinding(t *testing.T) {
	in := Input{Config: new(config.File)}
	for _, name := range []string{"a", "b", "c"} {
		in.Archives = append(in.Archives, &dist.Archive{Name: name, Project: "p", Version: "1"})
	}
	for _, f := range [][3]string{
		{"a", "p/_c.cpython-311-x86_64-linux-gnu.so", "it needs x, but manylinux_2_17 has y"},
		{"a", "p/_c.cpython-311-x86_64-linux-gnu.so", "it needs x, but manylinux_2_24 has z"},
		{"b", "p/_c.cpython-312-aarch64-linux-gnu.so", "it needs x, but manylinux_2_28 has z"},
		{"b", "p/_d.abi3.so", "it needs x"},
		{"c", "p/_c.pyd", "it needs x"},
		{"c", "p/_d.pyd", "it is empty"},
	} {
		in.Findings = append(in.Findings, checks.Finding{Rule: "native-libc", Severity: checks.Error, File: f[0], Member: f[1], Message: f[2]})
	}
	var got []string
	for _, f := range Record(in).Predicate.Findings {
		got = append(got, f.Message)
	}
	want := []string{"it needs x, but manylinux_2_17 has y (also in 2 other files)", "it needs x, but manylinux_2_24 has z", "it needs x", "it is empty"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
