package gate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// A project has a valid release and a locked step, which a case then breaks.
type project struct {
	*testing.T
	ctx     context.Context
	dir     string
	backend *fakeBackend
	check   gate.CheckOptions
	verify  gate.VerifyOptions
	between func() // runs after the check, and makes the case one for Verify
}

func newProject(t *testing.T) *project {
	p := &project{T: t, ctx: t.Context(), backend: passing()}
	p.check, _ = options(t, p.backend)
	p.check.Stage, p.dir = "", filepath.Dir(p.check.Dist)
	p.verify = gate.VerifyOptions{Dist: p.check.Dist, Evidence: p.check.Evidence}
	p.write("ours/SKILL.md", "---\nname: ours\ndescription: A helper.\n---\n")
	p.configure("", "")
	return p
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	must(p.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
}

// configure adds settings to the step and lines to the config, and locks.
func (p *project) configure(settings, lines string) {
	p.write("skillgate.yml", "version: 1\nsteps: [{name: ours, skill: ours, run: [x]"+settings+"}]\n"+lines)
	file, err := config.Load(filepath.Join(p.dir, "skillgate.yml"))
	must(p.T, err)
	proposal, err := gate.ProposeLock(p.ctx, file)
	must(p.T, err)
	must(p.T, proposal.Lock.Write(file.LockPath()))
	p.check.Config = file
}

func (p *project) findings() []checks.Finding {
	result, err := gate.Check(p.ctx, p.check)
	must(p.T, err)
	if p.between == nil {
		return result.Record.Predicate.Findings
	}
	p.between()
	v, err := gate.Verify(p.ctx, p.verify)
	must(p.T, err)
	return v.Findings
}

// raised has a case for each rule that the gate raises itself.
func raised() map[string]func(*project) {
	exceeding := func(limit sandbox.Limit) func(*project) {
		return func(p *project) { p.backend.result.Exceeded = limit }
	}
	waiving := func(until string) func(*project) {
		return func(p *project) { p.configure("", "waivers: [{rule: stray-file, reason: r, until: "+until+"}]") }
	}
	return map[string]func(*project){
		"candidate-empty":       func(p *project) { must(p.T, os.RemoveAll(p.check.Dist)) },
		"candidate-duplicate":   func(p *project) { p.write("dist/leg/"+disttest.Wheel{}.FileName(), "other") },
		"candidate-unreadable":  func(p *project) { must(p.T, os.Symlink("gone", filepath.Join(p.check.Dist, "x.whl"))) },
		"candidate-unsupported": func(p *project) { p.write("dist/demo-1.2.3.zip", "") },
		"candidate-changed":     func(p *project) { p.backend.during = func() { p.write("dist/late-1.tar.gz", "") } },
		"candidate-limit": func(p *project) {
			for i := range 5000 {
				p.write(fmt.Sprintf("dist/p%d-1.tar.gz", i), "")
			}
		},
		"stray-file":       func(p *project) { p.write("dist/notes.txt", "") },
		"waiver-expired":   waiving("2026-12-24"),
		"waiver-unused":    waiving("2026-12-25"),
		"skill-unreviewed": func(p *project) { p.write("ours/new.py", "") },
		"skill-unapproved": func(p *project) { p.check.Approval = &gate.Approval{} },
		"skill-invalid":    func(p *project) { must(p.T, os.Symlink("..", filepath.Join(p.dir, "ours/up"))) },
		"skill-format": func(p *project) {
			p.write("ours/SKILL.md", "no front matter")
			p.configure("", "")
		},
		"helper-input":    func(p *project) { p.configure(`, stdin: "{skill}/absent"`, "") },
		"helper-exit":     func(p *project) { p.backend.result.ExitCode = 1 },
		"helper-timeout":  exceeding(sandbox.LimitTime),
		"helper-output":   exceeding(sandbox.LimitOutput),
		"helper-limit":    exceeding(sandbox.LimitMemory),
		"report-invalid":  func(p *project) { p.backend.result.Stdout = []byte("ok") },
		"report-mismatch": func(p *project) { p.backend.result.Stdout = []byte(strings.Replace(goodReport, "1,", "2,", 1)) },
		"helper-unstable": func(p *project) {
			p.configure(", repeat: 2", "")
			p.backend.during = func() { p.backend.result.Stdout = append(p.backend.result.Stdout, ' ') }
		},
		"helper-control": func(p *project) {
			p.write("bad.csv", "package,version\ndemo,\n")
			p.configure(", controls: [{manifest: bad.csv}]", "")
		},
		"install-skipped": func(p *project) {
			p.configure("}, {name: install, skill: builtin:install", "")
			p.backend.result.Stdout = []byte(strings.Replace(goodReport, "{", `{"skipped": [{"what": "demo", "reason": "r"}], `, 1))
		},
		"sandbox-cleanup":     func(p *project) { p.backend.result.Cleanup.Confirmed = false },
		"sandbox-unavailable": func(p *project) { p.backend.err = sandbox.ErrUnsupported },
		"gate-incomplete": func(p *project) {
			ctx, cancel := context.WithCancel(p.ctx)
			p.ctx, p.backend.during = ctx, cancel
		},
		"evidence-invalid":   func(p *project) { p.between = func() { p.write("evidence/"+evidence.RecordName, "{}") } },
		"evidence-decision":  func(p *project) { p.check.ReportOnly, p.between = true, func() {} },
		"evidence-untrusted": func(p *project) { p.between = func() { p.verify.Digest = evidence.DigestOf(nil) } },
		"evidence-source":    func(p *project) { p.between = func() { p.verify.Commit = strings.Repeat("a", 40) } },
	}
}

func TestRaisedRulesFire(t *testing.T) {
	cases, pure := raised(), checks.Run(checks.Input{})
	for _, rule := range checks.Rules() {
		if strings.HasPrefix(rule.ID, "description-") {
			continue // package deep tests these
		}
		if slices.Contains(pure.Ran, rule.ID) || pure.Skipped[rule.ID] != "" {
			continue // package checks tests these
		}
		if strings.HasPrefix(rule.ID, "sdist-") {
			continue // they need real builds: see deep_build.txtar
		}
		if strings.HasPrefix(rule.ID, "index-") {
			continue // they need an index: see internal/deep/index_test.go
		}
		if rule.ID == "evidence-config" || rule.ID == "evidence-policy" {
			continue // only an audit raises them: see audit_questions_test.go
		}
		if rule.ID == "install-failed" {
			continue // it needs a real install: see deep_install.txtar
		}
		t.Run(rule.ID, func(t *testing.T) {
			setUp := cases[rule.ID]
			if setUp == nil {
				t.Fatal("the rule has no case")
			}
			p := newProject(t)
			setUp(p)
			found := p.findings()
			if len(found) == 0 || slices.ContainsFunc(found, func(f checks.Finding) bool { return f.Rule != rule.ID || f.Hint == "" }) {
				t.Errorf("want this rule alone, with a hint; got %+v", found)
			}
		})
	}
}

func TestRaisedRulesKeepQuietOnAValidRelease(t *testing.T) {
	p := newProject(t)
	p.write("dist/leg/"+disttest.Wheel{}.FileName(), string(disttest.Wheel{}.Bytes()))
	p.write("dist/.gitignore", "*")
	p.configure(`, stdin: "{skill}/SKILL.md"`, "")
	checked := p.findings()
	p.between = func() {}
	if found := slices.Concat(checked, p.findings()); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestWaiverHoldsThroughItsLastDay(t *testing.T) {
	for until, want := range map[string]string{"2026-12-25": "version-tag waived", "2026-12-24": "version-tag error, waiver-expired warning"} {
		p := newProject(t)
		p.check.Source.Tag = "v2"
		p.configure("", "waivers: [{rule: version-tag, reason: r, until: "+until+"}]")
		var got []string
		for _, f := range p.findings() {
			got = append(got, f.Rule+" "+string(f.Severity))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("until %s: got %q, want %s", until, got, want)
		}
	}
}

func TestNoWaiverAppliesWithoutATime(t *testing.T) {
	for _, until := range []string{"2020-01-01", "2999-01-01"} {
		p := newProject(t)
		p.check.Source.Tag, p.check.Now = "v2", time.Time{}
		p.configure("", "waivers: [{rule: version-tag, reason: r, until: "+until+"}]")
		found := p.findings()
		if len(found) != 2 || !found[0].Blocks() || !strings.Contains(found[1].Message, "no time") {
			t.Errorf("until %s: got %+v", until, found)
		}
	}
}

func TestJSONReportMustBeReadable(t *testing.T) {
	for stdout, want := range map[string]string{`{"any": 1}`: "", "ok": "report-invalid", "": "report-invalid"} {
		p := newProject(t)
		p.configure(", report: json", "bundled: false")
		p.backend.result.Stdout = []byte(stdout)
		var got []string
		for _, f := range p.findings() {
			got = append(got, f.Rule)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("report %q: got %q, want %q", stdout, got, want)
		}
	}
}

func TestReplayOfARecordThatListsNoRulesStillBlocks(t *testing.T) {
	opts, _ := options(t, passing())
	result, err := gate.Check(t.Context(), opts)
	must(t, err)
	record := &result.Record
	record.Predicate.Source.Tag, record.Predicate.Rules = "v2", evidence.Rules{}
	again, err := gate.Replay(t.Context(), gate.ReplayOptions{Dist: opts.Dist, Evidence: opts.Evidence, Record: record, Backends: opts.Backends})
	must(t, err)
	if p := again.Record.Predicate; p.Decision != evidence.Blocked {
		t.Errorf("got %s with %+v", p.Decision, p.Findings)
	}
}
