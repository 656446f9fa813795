package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestReplay(t *testing.T) {
	const waived = "waivers: [{rule: version-tag, reason: r, until: 2026-12-25}]"
	for name, c := range map[string]struct {
		settings string
		edit     func(*project, *evidence.Predicate)
		want     string
		runs     int
	}{
		"at the recorded time": {want: "accepted version-tag:waived", runs: 2},
		"a record that hid a fault": {
			edit: func(_ *project, r *evidence.Predicate) { r.Config.Waivers = nil },
			want: "blocked version-tag:error", runs: 2,
		},
		"a rule added since": {
			edit: func(_ *project, r *evidence.Predicate) {
				r.Config.Waivers, r.Rules.Ran = nil, slices.DeleteFunc(r.Rules.Ran, func(id string) bool { return id == "version-tag" })
			},
			want: "accepted version-tag:warning", runs: 2,
		},
		"a strict record that hid a warning": {
			edit: func(_ *project, r *evidence.Predicate) {
				r.Strict, r.Config.Waivers, r.Source.Tag = true, nil, "nightly"
			},
			want: "blocked version-tag:error", runs: 2,
		},
		"a rule added since a strict record": {
			edit: func(_ *project, r *evidence.Predicate) {
				r.Strict, r.Config.Strict = true, true
				r.Config.Waivers, r.Rules.Ran = nil, slices.DeleteFunc(r.Rules.Ran, func(id string) bool { return id == "version-tag" })
			},
			want: "accepted version-tag:warning", runs: 2,
		},
		"a strict record whose waiver only the check needed": {
			edit: func(_ *project, r *evidence.Predicate) {
				r.Strict, r.Source.Tag, r.Config.Waivers[0].Rule = true, "", "stray-file"
			},
			want: "accepted waiver-unused:warning", runs: 2,
		},
		"another skill": {
			edit: func(p *project, _ *evidence.Predicate) { p.write("ours/new.py", "") },
			want: "unverified gate-incomplete:error version-tag:waived", runs: 1,
		},
		"another bundled skill": {
			edit: func(_ *project, r *evidence.Predicate) { r.Steps[0].Skill.Digest += "0" },
			want: "unverified gate-incomplete:error version-tag:waived", runs: 1,
		},
		"no lock, and no need of one": {
			edit: func(p *project, _ *evidence.Predicate) { must(p.T, os.Remove(filepath.Join(p.dir, "skillgate.lock"))) },
			want: "accepted version-tag:waived", runs: 2,
		},
		"permissions that the checkout gives": {settings: ", permissions: {network: true}", want: "accepted version-tag:waived", runs: 2},
		"loopback that only the record gives": {
			edit: func(_ *project, r *evidence.Predicate) { r.Config.Steps[0].Permissions.Loopback = true },
			want: "unverified gate-incomplete:error version-tag:waived", runs: 1,
		},
		"permissions that only the record gives": {
			edit: func(_ *project, r *evidence.Predicate) { r.Config.Steps[0].Permissions.Network = true },
			want: "unverified gate-incomplete:error version-tag:waived", runs: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.check.Source.Tag = "v2"
			p.configure(c.settings, waived)
			first, err := gate.Check(p.ctx, p.check)
			must(t, err)
			record, err := evidence.Parse(first.JSON)
			must(t, err)
			if c.edit != nil {
				c.edit(p, &record.Predicate)
			}

			p.backend.runs = 0
			again, err := gate.Replay(p.ctx, gate.ReplayOptions{
				Dist: p.check.Dist, Evidence: p.check.Evidence, Record: record, Checkout: p.check.Config, Backends: p.check.Backends,
			})
			must(t, err)
			got := []string{string(again.Record.Predicate.Decision)}
			for _, f := range again.Record.Predicate.Findings {
				got = append(got, f.Rule+":"+string(f.Severity))
			}
			if strings.Join(got, " ") != c.want || p.backend.runs != c.runs {
				t.Errorf("got %q after %d runs, want %q after %d", got, p.backend.runs, c.want, c.runs)
			}
		})
	}
}

func TestReplayRefusesAConfigurationThatCouldNotHaveBeenWritten(t *testing.T) {
	p := newProject(t)
	first, err := gate.Check(p.ctx, p.check)
	must(t, err)
	first.Record.Predicate.Config.Steps[0].Cwd = "../../elsewhere"
	if _, err := gate.Replay(p.ctx, gate.ReplayOptions{Dist: p.check.Dist, Record: &first.Record}); err == nil || !strings.Contains(err.Error(), "leaves") {
		t.Errorf("got %v", err)
	}
}
