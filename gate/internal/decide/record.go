package decide

import (
	"maps"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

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
	for i, archive := range in.Archives {
		record.Subject = append(record.Subject, evidence.Subject{Name: archive.Name, Digest: evidence.Digest{SHA256: archive.SHA256}})
		file := evidence.Distribution{Name: archive.Name, Size: archive.Size}
		for _, pkg := range checks.Packages(in.Archives[i : i+1]) {
			file.Package, file.Version = pkg.Name, pkg.Version
		}
		p.Files = append(p.Files, file)
	}
	switch version := checks.ExpectedVersion(in.Source.Tag, in.ReleaseVersion, p.Packages); {
	case version == "":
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
