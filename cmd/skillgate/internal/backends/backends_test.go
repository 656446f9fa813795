package backends

import (
	"strings"
	"testing"
)

func TestCandidates(t *testing.T) {
	image := "python@sha256:" + strings.Repeat("0", 64)
	for _, name := range Names() {
		want := name // a named one never falls back
		if name == Auto {
			want = "native landlock bwrap docker" // and files leave this machine only when asked
		}
		candidates, err := Choice{Name: name, Image: image}.Candidates()
		var got []string
		for _, backend := range candidates {
			got = append(got, backend.Name())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, want)
		}
	}
}

func TestCandidatesRefuses(t *testing.T) {
	for _, c := range []Choice{{}, {Name: "none"}, {Name: "docker"}, {Name: "opensandbox"}, {Name: Auto, Image: "python:3"}} {
		if got, err := c.Candidates(); err == nil {
			t.Errorf("--sandbox %q --image %q gave %v", c.Name, c.Image, got)
		}
	}
}
