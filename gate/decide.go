package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A record lists this many findings of one rule, and counts the rest.
const maxFindingsPerRule = 100

func newCheck(opts CheckOptions) *check {
	if opts.Config == nil {
		opts.Config = &config.File{Config: config.Config{Version: 1}}
	}
	opts.Source.Tag = cleanTag(opts.Source.Tag)
	c := &check{opts: opts, policy: newPolicy(opts.Config, opts.Now)}
	c.result.Output = map[string]string{}
	c.result.Record = evidence.Record{
		Type:          evidence.StatementType,
		PredicateType: evidence.PredicateType,
		Predicate: evidence.Predicate{
			Time:   opts.Now.UTC().Truncate(time.Second),
			Gate:   evidence.Gate{Version: opts.Version},
			Source: opts.Source,
			Config: opts.Config.Config,
			Steps:  []evidence.Step{},
		},
	}
	return c
}

// decision is Accepted only if all the work was done and nothing stands against it.
func (c *check) decision() evidence.Decision {
	var blocked, unavailable, incomplete bool
	for _, finding := range c.findings {
		switch {
		case finding.Rule == ruleid.SandboxUnavailable:
			unavailable = true
		case finding.Rule == ruleid.GateIncomplete:
			incomplete = true
		case finding.Blocks():
			blocked = true
		}
	}
	steps := c.result.Record.Predicate.Steps
	passed := len(steps) > 0 && len(steps) == len(c.steps) &&
		!slices.ContainsFunc(steps, func(step evidence.Step) bool { return step.Status != evidence.StepPassed })

	switch {
	case c.opts.ReportOnly && incomplete:
		return evidence.Unverified
	case c.opts.ReportOnly:
		return evidence.ReportOnly
	case blocked:
		return evidence.Blocked
	case unavailable || incomplete || !passed || len(c.archives) == 0 && !c.stepsOnly:
		return evidence.Unverified
	}
	return evidence.Accepted
}

// conclude fills in the record from the state of the run.
func (c *check) conclude() {
	record := &c.result.Record
	p := &record.Predicate
	p.Decision = c.decision()
	p.Findings, p.Omitted = condense(c.findings)
	p.Packages = append([]checks.Package{}, checks.Packages(c.archives)...)

	record.Subject, p.Files = []evidence.Subject{}, []evidence.Distribution{}
	for i, archive := range c.archives {
		record.Subject = append(record.Subject, evidence.Subject{Name: archive.Name, Digest: evidence.Digest{SHA256: archive.SHA256}})
		file := evidence.Distribution{Name: archive.Name, Size: archive.Size}
		for _, pkg := range checks.Packages(c.archives[i : i+1]) {
			file.Package, file.Version = pkg.Name, pkg.Version
		}
		p.Files = append(p.Files, file)
	}

	switch version := checks.ExpectedVersion(p.Source.Tag, c.opts.ReleaseVersion, p.Packages); {
	case version == "":
		p.Expected = evidence.Expected{From: "none"}
	case c.opts.ReleaseVersion != "":
		p.Expected = evidence.Expected{From: "release-version", Version: version}
	default:
		p.Expected = evidence.Expected{From: "tag", Version: version}
	}

	for _, step := range c.steps[len(p.Steps):] {
		p.Steps = append(p.Steps, step.skipped("the check ended before this step"))
	}
	if p.Rules.Ran == nil {
		p.Rules = evidence.Rules{Ran: []string{}, Skipped: map[string]string{}}
		for _, rule := range checks.Rules() {
			if !checks.Integrity(rule.ID) {
				p.Rules.Skipped[rule.ID] = "no distribution was read"
			}
		}
	}
}

// condense puts errors first, drops repeats, and counts what it leaves out.
func condense(findings []checks.Finding) (kept []checks.Finding, omitted map[string]int) {
	rank := map[checks.Severity]int{checks.Warning: 1, checks.Waived: 2}
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b checks.Finding) int { return cmp.Compare(rank[a.Severity], rank[b.Severity]) })

	kept, omitted = []checks.Finding{}, map[string]int{}
	seen, listed := map[checks.Finding]bool{}, map[string]int{}
	for _, finding := range findings {
		if seen[finding] {
			continue
		}
		seen[finding] = true
		if listed[finding.Rule]++; listed[finding.Rule] > maxFindingsPerRule {
			omitted[finding.Rule]++
		} else {
			finding.Message, finding.Member = masker{}.text(finding.Message), masker{}.text(finding.Member)
			kept = append(kept, finding)
		}
	}
	return kept, omitted
}
