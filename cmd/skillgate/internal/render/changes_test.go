package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
)

func TestWhatChanged(t *testing.T) {
	p := checks.PackageChanges{
		Package: "demo", From: "1.0", To: "1.1", NotCompared: []string{"sdist files"},
		Changes: []checks.Change{
			{Topic: "wheel files", How: "added", Count: 7, Examples: []string{"a", "b"}},
			{Topic: "wheel files", How: "removed", Count: 1, Examples: []string{"c"}},
			{Topic: "licence", How: "changed", Count: 1, Examples: []string{"MIT -> ISC"}},
		},
		Sizes: []checks.SizeChange{{Kind: "wheel", Count: 60, From: 1000, To: 2000}, {Kind: "sdist", Count: 1, From: 3001, To: 3002}},
	}
	got := &text{}
	got.whatChanged([]checks.PackageChanges{p})
	same(t, got.String(), `what changed:
  demo from 1.0 to 1.1
    wheel files: 7 added (a, b, …); 1 removed (c)
    licence: 1 changed (MIT -> ISC)
    sizes: 60 wheels from 1.0 kB to 2.0 kB; 1 sdist still 3.0 kB
    not compared: sdist files
`)
	got.whatChanged(slices.Repeat([]checks.PackageChanges{p}, maxChangedPackages+2))
	if !strings.HasSuffix(got.String(), "\n  and 2 more packages in gate.json\n") {
		t.Errorf("no count of the rest in:\n%s", got)
	}
}
