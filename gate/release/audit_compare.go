package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/recorded"
	"github.com/skillgate/skillgate/internal/each"
)

// A comparison is the audit's own, of the files in dist with a commit of the checkout at top.
type comparison struct {
	top    string
	commit *recorded.Commit
	// tag, if set, must be at the commit if the checkout has it.
	tag        string
	dist, work string
	// settings are the release's, and now decides which of their waivers apply.
	settings config.Config
	now      time.Time
	// hadBaseline says that the check left files that went missing to the rule baseline-files.
	hadBaseline bool
}

// run applies the source rules. The settings can raise a warning, but lower and waive
// no error. What only their generated globs keep from being found is still shown.
func (c comparison) run(ctx context.Context) (AuditCheck, *evidence.Comparison) {
	generated := c.settings.Source.Generated
	p, err := c.runSourceRules(ctx, generated)
	whole := p
	if err == nil && len(generated) > 0 {
		whole, err = c.runSourceRules(ctx, nil)
	}
	if err != nil {
		return AuditCheck{Status: AuditUnverified, Detail: "not compared: " + err.Error()}, nil
	}

	row := AuditCheck{Status: AuditPassed, Detail: "in the checkout, " + p.Comparison.Summary() + leftOut(generated), Findings: p.Findings, Omitted: p.Omitted}
	doubt := c.doubt(p)
	if doubt == "" {
		row.Findings = each.Map(p.Findings, c.raised)
	}
	for _, f := range whole.Findings {
		if !slices.ContainsFunc(p.Findings, func(shown checks.Finding) bool { return shown.Rule == f.Rule && shown.Member == f.Member }) {
			f.Severity, f.Hint = checks.Waived, "source.generated says that the build writes it"
			row.Findings = append(row.Findings, f)
		}
	}
	switch {
	case slices.ContainsFunc(row.Findings, func(f checks.Finding) bool { return f.Blocks() && isSourceRule(f.Rule) }):
		row.Status = AuditFailed
	case doubt != "":
		row.Status, row.Detail = AuditUnverified, doubt
	case len(row.Findings)+p.Comparison.Differing+p.Comparison.Unknown > 0:
		row.Status = AuditWarning
	}
	return row, p.Comparison
}

// doubt says why the source rules may have missed a difference, or returns "".
func (c comparison) doubt(p *evidence.Predicate) string {
	switch submodule := c.commit.MissingSubmodule(); {
	case !p.Comparison.Compared:
		return p.Comparison.Summary()
	case slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return f.Blocks() && !isSourceRule(f.Rule) }):
		return "the files could not be compared whole"
	case p.Comparison.Unknown > 0 && submodule != "":
		return fmt.Sprintf("%s, and the checkout lacks the submodule %.200s; check out the commit, and run `git submodule update --init --recursive`", p.Comparison.Summary(), submodule)
	}
	return ""
}

// raised makes an error of a warning that would have blocked a check with the settings.
func (c comparison) raised(f checks.Finding) checks.Finding {
	if f.Severity != checks.Warning || !isSourceRule(f.Rule) || c.hadBaseline && f.Rule == "source-missing" {
		return f
	}
	judged, _ := decide.Apply(&config.File{Config: c.settings}, c.now, []checks.Finding{f})
	if c.settings.Strict {
		decide.BlockWarnings(judged)
	}
	if slices.ContainsFunc(judged, checks.Finding.Blocks) {
		f.Severity = checks.Error
	}
	return f
}

func leftOut(generated []string) string {
	if len(generated) == 0 {
		return ""
	}
	return fmt.Sprintf("; source.generated leaves out %.300s", strings.Join(generated, ", "))
}

func isSourceRule(id string) bool { return strings.HasPrefix(id, "source-") }

// runSourceRules keeps one other rule on: an archive that breaks it may have members that were not listed.
func (c comparison) runSourceRules(ctx context.Context, generated []string) (*evidence.Predicate, error) {
	only := config.Config{Version: 1, Rules: map[string]string{}, Source: config.Source{Generated: generated}}
	for _, rule := range checks.Rules() {
		if !isSourceRule(rule.ID) && !checks.Integrity(rule.ID) && rule.ID != "archive-structure" {
			only.Rules[rule.ID] = decide.LevelOff
		}
	}
	source := evidence.Source{Commit: c.commit.ID, Tag: c.tag}
	result, err := runRules(ctx, c.work, gate.CheckOptions{Dist: c.dist, Config: &config.File{Config: only}, Checkout: c.top, Source: source})
	if err != nil {
		return nil, err
	}
	return &result.Record.Predicate, nil
}

// runRules is a check that runs no helper, and whose evidence stays in work. The
// findings lose their hints, which are for whoever makes the release.
func runRules(ctx context.Context, work string, opts gate.CheckOptions) (*gate.Result, error) {
	opts.RulesOnly, opts.Evidence = true, filepath.Join(work, "rules")
	result, err := gate.Check(ctx, opts)
	if err != nil {
		return nil, err
	}
	findings := result.Record.Predicate.Findings
	for i := range findings {
		if findings[i].Severity != checks.Waived {
			findings[i].Hint = ""
		}
	}
	return result, nil
}
