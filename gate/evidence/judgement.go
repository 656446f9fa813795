package evidence

import (
	"maps"
	"reflect"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/waiver"
)

// A Judgement is what a record says of how strictly its release was judged. All
// of it is the record's own word, and its text is not escaped.
type Judgement struct {
	// Gate is the version of skillgate that decided.
	Gate string `json:"gate"`
	// DefaultConfig says that the repository's configuration set nothing, as with --config none.
	DefaultConfig bool `json:"defaultConfig"`
	RulesOnly     bool `json:"rulesOnly"`
	Strict        bool `json:"strict"`
	// Policy is nil if there was none.
	Policy *Policy      `json:"policy"`
	Steps  []JudgedStep `json:"steps"`

	// RulesRan counts the built-in rules that were applied.
	RulesRan int `json:"rulesRan"`
	// Lowered maps each rule that was set below its own level to "warning" or "off".
	Lowered map[string]string `json:"lowered"`
	// PrivateIndex says that the rules that are only PyPI's policy were lifted.
	PrivateIndex bool `json:"privateIndex"`
	// Warnings counts, by rule, the warnings that the release was accepted with.
	Warnings map[string]int `json:"warnings"`
	Waivers  []JudgedWaiver `json:"waivers"`

	// Approval is nil unless the check required one.
	Approval *Approval `json:"approval"`
	// Comparison is what came of comparing the files with the commit. Generated
	// are the globs of the members that it left out.
	Comparison Comparison `json:"comparison"`
	Generated  []string   `json:"generated"`
	Expected   Expected   `json:"expected"`
	// Deep is nil unless the check was deep.
	Deep *Deep `json:"deep"`
	// Changes is nil if the record has no comparison with the last release.
	Changes []checks.PackageChanges `json:"changes"`
}

// A JudgedStep is a helper that ran.
type JudgedStep struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Skill  Skill  `json:"skill"`
	// Policy says that the step is the policy's.
	Policy bool `json:"policy"`
	// OnlyWarns says that the step could not block.
	OnlyWarns   bool               `json:"onlyWarns"`
	Permissions config.Permissions `json:"permissions"`
}

// A JudgedWaiver is a waiver, and the findings that it let through.
type JudgedWaiver struct {
	config.Waiver
	// Policy says that the waiver is the policy's.
	Policy bool             `json:"policy"`
	Waived []checks.Finding `json:"waived"`
	// Omitted counts the findings of the rule, waived or not, that the record does not list.
	Omitted int `json:"omitted,omitempty"`
}

// Judgement gathers how the release was judged.
func (p *Predicate) Judgement() *Judgement {
	var policy config.Config
	if p.Policy != nil {
		policy = p.Policy.Config
	}
	own := p.Config
	own.Version = 0
	j := &Judgement{
		Gate: p.Gate.Version, DefaultConfig: reflect.ValueOf(own).IsZero(), RulesOnly: p.RulesOnly, Strict: p.Strict, Policy: p.Policy,
		Steps: []JudgedStep{}, RulesRan: len(p.Rules.Ran), Lowered: map[string]string{}, Warnings: map[string]int{},
		PrivateIndex: own.Index == "private" || own.Index == "" && policy.Index == "private",
		Waivers:      p.judgedWaivers(policy.Waivers),
		Approval:     p.Approval, Expected: p.Expected, Deep: p.Deep, Changes: p.Changes,
		Comparison: Comparison{Reason: "the gate that made the record did not compare files with the commit"},
		Generated:  append(append([]string{}, policy.Source.Generated...), own.Source.Generated...),
	}
	slices.Sort(j.Generated)
	j.Generated = slices.Compact(j.Generated)
	if p.Comparison != nil {
		j.Comparison = *p.Comparison
	}
	for _, s := range p.Steps {
		onlyWarns := p.written(s).Level == string(checks.Warning)
		j.Steps = append(j.Steps, JudgedStep{s.Name, s.Status, s.Skill, s.Policy, onlyWarns, s.Permissions})
	}
	maps.Copy(j.Lowered, policy.Rules)
	maps.Copy(j.Lowered, own.Rules)
	maps.DeleteFunc(j.Lowered, func(id, level string) bool {
		rule, _ := checks.Find(id) // a step's rule, or a newer gate's, has no level here
		return level == string(checks.Error) || level == string(rule.Severity)
	})
	for _, f := range p.Findings {
		if f.Severity == checks.Warning {
			j.Warnings[f.Rule]++
		}
	}
	for rule := range j.Warnings {
		j.Warnings[rule] += max(p.Omitted[rule], 0)
	}
	return j
}

// judgedWaivers gives each waived finding to the waivers that cover it. One that
// none covers gets a waiver with no reason, so that it is shown all the same.
func (p *Predicate) judgedWaivers(ofPolicy []config.Waiver) []JudgedWaiver {
	all := []JudgedWaiver{}
	for i, w := range slices.Concat(p.Config.Waivers, ofPolicy) {
		all = append(all, JudgedWaiver{Waiver: w, Policy: i >= len(p.Config.Waivers), Waived: []checks.Finding{}})
	}
	for _, f := range p.Findings {
		if f.Severity != checks.Waived {
			continue
		}
		covered := false
		for i, w := range all {
			if (w.Until == "" || waiver.InForce(w.Waiver, p.Time)) && waiver.Covers(w.Waiver, f.Rule, f.File, f.Member) {
				all[i].Waived, all[i].Omitted, covered = append(all[i].Waived, f), max(p.Omitted[f.Rule], 0), true
			}
		}
		if !covered {
			all = append(all, JudgedWaiver{Waiver: config.Waiver{Rule: f.Rule}, Waived: []checks.Finding{f}})
		}
	}
	return all
}

// Waived counts the findings that the record lists as waived.
func (j *Judgement) Waived() int {
	distinct := map[checks.Finding]bool{}
	for _, w := range j.Waivers {
		for _, f := range w.Waived {
			distinct[f] = true
		}
	}
	return len(distinct)
}
