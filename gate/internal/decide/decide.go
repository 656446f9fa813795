// Package decide turns the results of the stages into a record. It is pure: it
// reads no file and no clock, and the same input gives the same record.
package decide

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/secrets"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

const (
	// A record lists this many findings of one rule, and counts the rest.
	maxFindingsPerRule = 100
	// A helper can make up any number of rules. Past this many findings, they share one for each severity.
	maxFindingsPerStep = 1000
)

// Input is what the stages found. With nothing in it but a Config, the decision is Unverified.
type Input struct {
	// Config has the settings in force. Under a Policy, it merges that with the Repository's.
	Config, Repository, Policy *config.File
	// Replay says that the files are not meant to be compared with the commit.
	Replay bool
	// Now decides which waivers apply. With no time, none does.
	Now            time.Time
	GateVersion    string
	Source         evidence.Source
	ReleaseVersion string
	ReportOnly     bool
	Trial          bool
	RulesOnly      bool
	// Strict makes warnings block, as the config's does, except those of the rules in NotStrict.
	Strict    bool
	NotStrict []string
	// NoCandidate allows a pass with no archive, for the tests of a skill.
	NoCandidate bool

	Approval *evidence.Approval
	Manifest evidence.Manifest
	Archives []*dist.Archive
	Assets   []asset.File
	Steps    []evidence.Step
	// Deep is nil unless the check was deep.
	Deep *evidence.Deep
	// Tree is the commit that the rules were given, if they ran.
	Tree *sourcetree.Tree
	// Rules says which rules ran. It is nil if none did.
	Rules *checks.Outcome
	// Findings are those of every stage, before the config's levels and waivers apply.
	Findings []checks.Finding
}

// Record applies the config's levels and waivers to the findings, and decides.
func Record(in Input) evidence.Record {
	var notJudged []string
	if in.Trial && in.Rules != nil { // the release itself may need their waivers
		notJudged = slices.Collect(maps.Keys(in.Rules.Skipped))
	}
	findings, stale := applyWithPolicy(in, notJudged)
	if in.Rules != nil { // or else a waiver had nothing to match
		findings = append(findings, stale...)
	}
	record := describe(in)
	p := &record.Predicate
	if p.Strict {
		BlockWarnings(findings, in.NotStrict...)
	}
	p.Decision = decision(in, findings)
	p.Findings, p.Omitted = condense(mergeAcrossFiles(findings, p.Files))
	return record
}

// decision is Accepted only if all the work was done and nothing blocks.
func decision(in Input, findings []checks.Finding) evidence.Decision {
	raised := func(rule string) bool {
		return slices.ContainsFunc(findings, func(f checks.Finding) bool { return f.Rule == rule })
	}
	unavailable, incomplete := raised(ruleid.SandboxUnavailable), raised(ruleid.GateIncomplete)
	blocked := slices.ContainsFunc(findings, func(f checks.Finding) bool {
		return f.Blocks() && f.Rule != ruleid.SandboxUnavailable && f.Rule != ruleid.GateIncomplete
	})
	passed := len(in.Steps) > 0 && !slices.ContainsFunc(in.Steps, func(step evidence.Step) bool {
		return step.Status != evidence.StepPassed && step.Status != evidence.StepWarned
	})
	if in.RulesOnly {
		passed = len(in.Steps) == 0 && in.Rules != nil
	}

	switch {
	case in.ReportOnly && incomplete:
		return evidence.Unverified
	case in.ReportOnly:
		return evidence.ReportOnly
	case blocked:
		return evidence.Blocked
	case unavailable || incomplete || !passed || len(in.Archives)+len(in.Assets) == 0 && !in.NoCandidate:
		return evidence.Unverified
	case in.Trial:
		return evidence.Trial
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
		if step := ruleid.StepOf(f.Rule); step != "" && listed[f.Rule] < maxFindingsPerRule {
			shared := step + "/(other-" + string(f.Severity) + ")" // no helper's rule has brackets
			if listed[step+"/"]++; listed[step+"/"] > maxFindingsPerStep && f.Rule != shared {
				f.Rule, f.Message = shared, f.Rule+": "+f.Message
			}
		}
		if listed[f.Rule]++; listed[f.Rule] > maxFindingsPerRule {
			omitted[f.Rule]++
		} else {
			f.Message, f.Member = string(secrets.Mask([]byte(f.Message))), string(secrets.Mask([]byte(f.Member)))
			kept = append(kept, f)
		}
	}
	return kept, omitted
}

// describe fills in all of a record but its findings and its decision.
func describe(in Input) evidence.Record {
	record := evidence.Record{Type: evidence.StatementType, PredicateType: evidence.PredicateType, Subject: []evidence.Subject{}}
	p := &record.Predicate
	*p = evidence.Predicate{
		Time:     in.Now.UTC().Truncate(time.Second),
		Gate:     evidence.Gate{Version: in.GateVersion},
		Source:   in.Source,
		Packages: checks.Packages(in.Archives),
		Files:    []evidence.Distribution{},
		Manifest: in.Manifest,
		Config:   in.Config.Config,
		Approval: in.Approval,
		Steps:    append([]evidence.Step{}, in.Steps...),
		Rules:    rulesRun(in.Config, in.Rules),
	}
	if in.Policy != nil {
		p.Config, p.Policy = in.Repository.Config, describePolicy(in.Policy)
	}
	p.Comparison, p.Deep = comparison(in.Tree, in.Rules), in.Deep
	p.Trial, p.Strict, p.RulesOnly = in.Trial, in.Strict || in.Config.Strict, in.RulesOnly
	if in.Rules != nil {
		p.Changes = in.Rules.Changes
	}
	for i, archive := range in.Archives {
		record.Subject = append(record.Subject, evidence.Subject{Name: archive.Name, Digest: evidence.Digest{SHA256: archive.SHA256}})
		file := evidence.Distribution{Name: archive.Name, Size: archive.Size}
		for _, pkg := range checks.Packages(in.Archives[i : i+1]) {
			file.Package, file.Version = pkg.Name, pkg.Version
		}
		p.Files = append(p.Files, file)
	}
	for _, a := range in.Assets {
		record.Subject = append(record.Subject, evidence.Subject{Name: a.Name, Digest: evidence.Digest{SHA256: a.SHA256}})
		p.Files = append(p.Files, evidence.Distribution{Name: a.Name, Size: a.Size, Asset: true, From: a.From})
	}
	switch version := checks.ExpectedVersion(in.Source.Tag, in.ReleaseVersion, p.Packages); {
	case version == "", in.Trial && in.ReleaseVersion == "":
		p.Expected = evidence.Expected{From: "none"}
	case in.ReleaseVersion != "":
		p.Expected = evidence.Expected{From: "release-version", Version: version}
	default:
		p.Expected = evidence.Expected{From: "tag", Version: version}
	}
	return record
}

// rulesRun says which rules counted in a run, and why the others did not.
func rulesRun(file *config.File, outcome *checks.Outcome) evidence.Rules {
	rules := evidence.Rules{Ran: []string{}, Skipped: map[string]string{}}
	if outcome == nil {
		for _, rule := range checks.Rules() {
			if !checks.Integrity(rule.ID) {
				rules.Skipped[rule.ID] = "no distribution was read"
			}
		}
		return rules
	}
	maps.Copy(rules.Skipped, outcome.Skipped)
	for _, id := range RulesOff(file) {
		rules.Skipped[id] = "the configuration turns it off"
	}
	for _, id := range outcome.Ran {
		if rules.Skipped[id] == "" {
			rules.Ran = append(rules.Ran, id)
		}
	}
	return rules
}
