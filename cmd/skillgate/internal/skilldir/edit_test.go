package skilldir

import (
	"strings"
	"testing"
)

var testStep = []string{"name: b", "skill: builtin:install"}

// In each case, the text between « and » is what must be added.
var editCases = []string{
	"version: 1\n«steps:\n  - name: b\n    skill: builtin:install\n»",
	"# ours\nversion: 1«\nsteps:\n  - name: b\n    skill: builtin:install\n»",
	"\ufeffversion: 1\r\nrequire:\r\n    files: [a]\r\n«steps:\r\n    - name: b\r\n      skill: builtin:install\r\n»",
	"---\n  version: 1\n«  steps:\n    - name: b\n      skill: builtin:install\n»...\n",
	"steps: # none\n«  - name: b\n    skill: builtin:install\n»\n# format\nversion: 1\n",
	"steps:\r- name: a\r# why\r  skill: builtin:install\r«- name: b\r  skill: builtin:install\r»\r# format\rversion: 1\r",
	"version: 1\nsteps:\n    -   name: a\n        skill: s\n        run:\n        - |\n          x\n\n          # y\n«    -   name: b\n        skill: builtin:install\n»",
	"version: 1\nsteps: [{name: a, skill: s, run: [x]}«, {name: b, skill: builtin:install}»] # [one]\n",
	"{\"version\": 1«, steps: [{name: b, skill: builtin:install}]»\n}\n",
	"{version: 1, steps: [«{name: b, skill: builtin:install}»]}",
}

func beforeAndAfter(c string) (before, after string) {
	head, rest, _ := strings.Cut(c, "«")
	added, tail, _ := strings.Cut(rest, "»")
	return head + tail, head + added + tail
}

func TestAddStepOnlyInserts(t *testing.T) {
	for _, c := range editCases {
		before, want := beforeAndAfter(c)
		for _, encoding := range []string{"v", "v\x00", "\x00v"} {
			got, err := addStep("skillgate.yml", encodeLike([]byte(encoding), before), testStep)
			if err != nil || string(got) != string(encodeLike([]byte(encoding), want)) {
				t.Errorf("%q\n got %q, %v\nwant %q", before, got, err, want)
			}
		}
	}
}

func TestAddStepFillsAnEmptyList(t *testing.T) {
	const want = "version: 1\nsteps: # later\n  - name: b\n    skill: builtin:install\n"
	if got, err := addStep("", []byte("version: 1\nsteps: [] # later\n"), testStep); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzAddStep(f *testing.F) {
	for _, c := range editCases {
		before, _ := beforeAndAfter(c)
		f.Add([]byte(before))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		edited, err := addStep("", data, testStep)
		if err != nil {
			return
		}
		if _, err := addStep("", edited, testStep); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("%q lacks the step: %v", edited, err)
		}
	})
}
