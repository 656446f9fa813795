package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestReplayHonoursThePolicy(t *testing.T) {
	backend := passing()
	opts, _ := options(t, backend)
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "notes"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "notes", "SKILL.md"), []byte("---\nname: notes\ndescription: Checks notes.\n---\n"), 0o644))
	var err error
	opts.Policy, err = config.Parse(filepath.Join(dir, "policy.yml"), []byte("version: 1\nsteps: [{name: notes, skill: notes, run: [sh]}]"))
	must(t, err)
	result, err := gate.Check(t.Context(), opts)
	must(t, err)
	record := &result.Record
	if policy := record.Predicate.Policy; policy.Name != "policy.yml" || len(record.Predicate.Config.Steps) > 0 {
		t.Errorf("the record has %+v and %+v", policy, record.Predicate.Config)
	}

	replay := func(policy *config.File, want evidence.Decision, text string) {
		t.Helper()
		again, err := gate.Replay(t.Context(), gate.ReplayOptions{Dist: opts.Dist, Evidence: opts.Evidence, Record: record, Backends: opts.Backends, Policy: policy})
		must(t, err)
		p := again.Record.Predicate
		if p.Decision != want || text != "" && !slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return strings.Contains(f.Message, text) }) {
			t.Errorf("want %s with %q; got %s with %+v", want, text, p.Decision, p.Findings)
		}
	}
	backend.runs = 0
	if replay(opts.Policy, evidence.Accepted, ""); backend.runs != 2 {
		t.Errorf("%d helpers ran, want the bundled one and the policy's", backend.runs)
	}
	replay(nil, evidence.Unverified, "the policy policy.yml, whose skills are not at hand")
	record.Predicate.Policy.Config.Require.Files = []string{"*.tar.gz"}
	replay(opts.Policy, evidence.Blocked, "no file matches")
}

func TestRecordThatIgnoresItsPolicyIsRefused(t *testing.T) {
	opts, _ := options(t, passing())
	opts.Policy = &config.File{Config: config.Config{Version: 1}}
	result, err := gate.Check(t.Context(), opts)
	must(t, err)
	must(t, result.Record.Contradiction())
	for _, policy := range []config.Config{{Strict: true}, {Steps: []config.Step{{Name: "notes"}}}} {
		if result.Record.Predicate.Policy.Config = policy; result.Record.Contradiction() == nil {
			t.Errorf("the record is taken to follow %+v", policy)
		}
	}
}
