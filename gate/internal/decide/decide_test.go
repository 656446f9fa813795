package decide

import (
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestDecision(t *testing.T) {
	raise := func(rule string) func(*Input) {
		return func(in *Input) { in.Findings = append(in.Findings, checks.New(rule, "x")) }
	}
	step := func(status evidence.Status) func(*Input) {
		return func(in *Input) { in.Steps = append(in.Steps, evidence.Step{Status: status}) }
	}
	level := func(rule, level string) func(*Input) {
		return func(in *Input) { in.Config.Rules = map[string]string{rule: level} }
	}
	waive := func(rule string) func(*Input) {
		return func(in *Input) { in.Config.Waivers = []config.Waiver{{Rule: rule, Until: "2999-01-01"}} }
	}
	noArchive := func(in *Input) { in.Archives = nil }
	reportOnly := func(in *Input) { in.ReportOnly = true }
	type edits []func(*Input)
	for name, c := range map[string]struct {
		edits edits
		want  evidence.Decision
	}{
		"all is well":                 {nil, evidence.Accepted},
		"a warning":                   {edits{raise("stray-file")}, evidence.Accepted},
		"a warning raised to error":   {edits{raise("stray-file"), level("stray-file", "error")}, evidence.Blocked},
		"an error":                    {edits{raise("version-tag")}, evidence.Blocked},
		"an error lowered":            {edits{raise("version-tag"), level("version-tag", "warning")}, evidence.Accepted},
		"an error waived":             {edits{raise("version-tag"), waive("version-tag")}, evidence.Accepted},
		"an unknown rule":             {edits{raise("other")}, evidence.Blocked},
		"an integrity rule off":       {edits{raise("helper-exit"), level("helper-exit", "off")}, evidence.Blocked},
		"an integrity rule waived":    {edits{raise("helper-exit"), waive("helper-exit")}, evidence.Blocked},
		"no step":                     {edits{func(in *Input) { in.Steps = nil }}, evidence.Unverified},
		"a skipped step":              {edits{step(evidence.StepSkipped)}, evidence.Unverified},
		"a failed step":               {edits{step(evidence.StepFailed)}, evidence.Unverified},
		"a step with no status":       {edits{step("")}, evidence.Unverified},
		"no archive":                  {edits{noArchive}, evidence.Unverified},
		"no archive, and none needed": {edits{noArchive, func(in *Input) { in.NoCandidate = true }}, evidence.Accepted},
		"no sandbox":                  {edits{raise("sandbox-unavailable")}, evidence.Unverified},
		"incomplete":                  {edits{raise("gate-incomplete")}, evidence.Unverified},
		"incomplete, and an error":    {edits{raise("gate-incomplete"), raise("version-tag")}, evidence.Blocked},
		"report only":                 {edits{reportOnly}, evidence.ReportOnly},
		"report only, an error":       {edits{reportOnly, raise("version-tag")}, evidence.ReportOnly},
		"report only, incomplete":     {edits{reportOnly, raise("gate-incomplete")}, evidence.Unverified},
	} {
		in := Input{Config: &config.File{}, Now: time.Unix(1e9, 0), Archives: []*dist.Archive{{}}, Steps: []evidence.Step{{Status: evidence.StepPassed}}}
		for _, edit := range c.edits {
			edit(&in)
		}
		if got := Record(in).Predicate.Decision; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRevoke(t *testing.T) {
	for _, c := range []struct {
		before evidence.Decision
		rule   string
		after  evidence.Decision
	}{
		{evidence.Accepted, "gate-incomplete", evidence.Unverified},
		{evidence.Accepted, "candidate-changed", evidence.Blocked},
		{evidence.Blocked, "gate-incomplete", evidence.Blocked},
		{evidence.ReportOnly, "gate-incomplete", evidence.Unverified},
	} {
		p := evidence.Predicate{Decision: c.before, Findings: []checks.Finding{checks.New("stray-file", "x")}}
		if Revoke(&p, checks.New(c.rule, "x")); p.Decision != c.after || p.Findings[0].Rule != c.rule {
			t.Errorf("%v: got %s, %+v", c, p.Decision, p.Findings)
		}
	}
}
