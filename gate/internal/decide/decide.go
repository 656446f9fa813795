// Package decide turns the results of the stages into a record. It is pure: it
// reads no file and no clock, and the same input gives the same record.
package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A record lists this many findings of one rule, and counts the rest.
const maxFindingsPerRule = 100

// Input is what the stages found. With nothing in it but a Config, the decision is Unverified.
type Input struct {
	Config *config.File
	// Now decides which waivers apply. With no time, none does.
	Now            time.Time
	GateVersion    string
	Source         evidence.Source
	ReleaseVersion string
	ReportOnly     bool
	// NoCandidate allows a pass with no archive, for the tests of a skill.
	NoCandidate bool

	Approval *evidence.Approval
	Manifest evidence.Manifest
	Archives []*dist.Archive
	Steps    []evidence.Step
	// Rules says which rules ran. It is nil if none did.
	Rules *checks.Outcome
	// Findings are those of every stage, before the config's levels and waivers apply.
	Findings []checks.Finding
}

// Record applies the config's levels and waivers to the findings, and decides.
func Record(in Input) evidence.Record {
	findings, stale := Apply(in.Config, in.Now, in.Findings)
	if in.Rules != nil { // or else a waiver had nothing to match
		findings = append(findings, stale...)
	}
	record := describe(in)
	p := &record.Predicate
	p.Decision = decision(in, findings)
	p.Findings, p.Omitted = condense(findings)
	return record
}

// decision is Accepted only if all the work was done and nothing blocks.
func decision(in Input, findings []checks.Finding) evidence.Decision {
	var blocked, unavailable, incomplete bool
	for _, f := range findings {
		switch {
		case f.Rule == ruleid.SandboxUnavailable:
			unavailable = true
		case f.Rule == ruleid.GateIncomplete:
			incomplete = true
		case f.Blocks():
			blocked = true
		}
	}
	passed := len(in.Steps) > 0 && !slices.ContainsFunc(in.Steps, func(step evidence.Step) bool { return step.Status != evidence.StepPassed })

	switch {
	case in.ReportOnly && incomplete:
		return evidence.Unverified
	case in.ReportOnly:
		return evidence.ReportOnly
	case blocked:
		return evidence.Blocked
	case unavailable || incomplete || !passed || len(in.Archives) == 0 && !in.NoCandidate:
		return evidence.Unverified
	}
	return evidence.Accepted
}

// Revoke adds errors that arose while a decision was being carried out. It can
// only take an acceptance away.
func Revoke(p *evidence.Predicate, findings ...checks.Finding) {
	for _, f := range findings {
		if f.Rule != ruleid.GateIncomplete {
			p.Decision = evidence.Blocked
		} else if p.Decision != evidence.Blocked {
			p.Decision = evidence.Unverified
		}
	}
	p.Findings, _ = condense(append(p.Findings, findings...))
}

// condense puts errors first, drops repeats, and counts what it leaves out.
func condense(findings []checks.Finding) (kept []checks.Finding, omitted map[string]int) {
	rank := map[checks.Severity]int{checks.Warning: 1, checks.Waived: 2}
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b checks.Finding) int { return cmp.Compare(rank[a.Severity], rank[b.Severity]) })

	kept, omitted = []checks.Finding{}, map[string]int{}
	seen, listed := map[checks.Finding]bool{}, map[string]int{}
	for _, f := range findings {
		if seen[f] {
			continue
		}
		seen[f] = true
		if listed[f.Rule]++; listed[f.Rule] > maxFindingsPerRule {
			omitted[f.Rule]++
		} else {
			f.Message, f.Member = string(secrets.Mask([]byte(f.Message))), string(secrets.Mask([]byte(f.Member)))
			kept = append(kept, f)
		}
	}
	return kept, omitted
}
