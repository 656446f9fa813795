package gate

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
)

const levelOff = "off"

// A policy is the config's rule levels and waivers, as of one day.
type policy struct {
	file  *config.File
	today string       // in UTC, spelled as a waiver's end is, so that the two compare
	used  map[int]bool // by waiver
	// known, in a replay, lists the rules that the recorded check had.
	known []string
}

func newPolicy(file *config.File, now time.Time) *policy {
	return &policy{file: file, today: now.UTC().Format(time.DateOnly), used: map[int]bool{}}
}

// validate refuses levels and waivers that name no rule, or that would weaken
// the gate itself.
func (p *policy) validate() error {
	var faults []error
	for _, id := range slices.Sorted(maps.Keys(p.file.Rules)) {
		rule, err := checks.Find(id)
		if level := p.file.Rules[id]; err == nil && checks.Integrity(id) && level != string(checks.Error) && level != string(rule.Severity) {
			err = fmt.Errorf("%s guards the gate itself, so it cannot be lowered", id)
		}
		if err != nil {
			faults = append(faults, p.file.Errorf("rules."+id, "%v", err))
		}
	}
	for i, w := range p.file.Waivers {
		_, err := checks.Find(w.Rule)
		switch {
		case err != nil:
		case checks.Integrity(w.Rule) || strings.HasPrefix(w.Rule, "waiver-"):
			err = fmt.Errorf("%s guards the gate itself, so it cannot be waived", w.Rule)
		case strings.HasPrefix(w.Rule, "secret-") && strings.Trim(w.Member, "*?/.") == "":
			err = errors.New("a waiver for a secret must name its member, or it would hide the next secret too")
		}
		if err != nil {
			faults = append(faults, p.file.Errorf(fmt.Sprintf("waivers[%d].rule", i), "%v", err))
		}
	}
	if len(faults) > 0 {
		return &UsageError{Err: errors.Join(faults...)}
	}
	return nil
}

// apply gives each finding the severity that the config asks for.
func (p *policy) apply(findings []checks.Finding) []checks.Finding {
	var kept []checks.Finding
	for _, f := range findings {
		switch level := p.file.Rules[f.Rule]; {
		case level == string(checks.Error):
			f.Severity = checks.Error
		case checks.Integrity(f.Rule):
		case level == string(checks.Warning):
			f.Severity = checks.Warning
		case level == levelOff:
			continue
		}
		kept = append(kept, p.waive(f))
	}
	return kept
}

func (p *policy) waive(f checks.Finding) checks.Finding {
	for i, w := range p.file.Waivers {
		if w.Rule == f.Rule && !checks.Integrity(f.Rule) && w.Until >= p.today && matches(w.File, f.File) && matches(w.Member, f.Member) {
			p.used[i] = true
			f.Severity, f.Hint = checks.Waived, fmt.Sprintf("waived until %s: %s", w.Until, w.Reason)
		}
	}
	return f
}

// matches reports whether a waiver's glob covers a name. No glob covers all.
func matches(glob, name string) bool {
	return glob == "" || glob == name || name != "" && doublestar.MatchUnvalidated(glob, name)
}

// stale reports the waivers that did nothing in this run.
func (p *policy) stale() []checks.Finding {
	var findings []checks.Finding
	for i, w := range p.file.Waivers {
		var f checks.Finding
		switch {
		case w.Until < p.today:
			f = findingf(ruleid.WaiverExpired, p.name(), "the waiver of %s (%q) ended on %s", w.Rule, w.Reason, w.Until)
		case !p.used[i]:
			f = findingf(ruleid.WaiverUnused, p.name(), "the waiver of %s (%q) matches no finding", w.Rule, w.Reason)
		default:
			continue
		}
		f.Line = p.file.Line(fmt.Sprintf("waivers[%d]", i))
		findings = append(findings, f)
	}
	return findings
}

// soften turns the findings of rules that a replayed check did not have into warnings.
func (p *policy) soften(findings []checks.Finding) []checks.Finding {
	for i, f := range findings {
		if p.known != nil && !slices.Contains(p.known, f.Rule) {
			findings[i].Severity, findings[i].Hint = checks.Warning, "this rule is newer than the record"
		}
	}
	return findings
}

// name is what findings call the config.
func (p *policy) name() string {
	if p.file.Path == "" {
		return ""
	}
	return filepath.Base(p.file.Path)
}

// account says which rules counted in a run.
func (p *policy) account(outcome checks.Outcome) evidence.Rules {
	rules := evidence.Rules{Ran: []string{}, Skipped: outcome.Skipped}
	for id, level := range p.file.Rules {
		if level == levelOff {
			rules.Skipped[id] = "the configuration turns it off"
		}
	}
	for _, id := range outcome.Ran {
		if rules.Skipped[id] == "" {
			rules.Ran = append(rules.Ran, id)
		}
	}
	return rules
}
