package decide

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/waiver"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// LevelOff is the level of a rule that does not run.
const LevelOff = "off"

// RulesOff lists the rules that the config turns off.
func RulesOff(file *config.File) (ids []string) {
	for id, level := range file.Rules {
		if level == LevelOff && !checks.Integrity(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Apply gives each finding the severity that the config's levels and waivers
// ask for. It also returns a finding for each waiver that did nothing, though a
// waiver of a rule in notJudged is not taken to be unused.
func Apply(file *config.File, now time.Time, findings []checks.Finding, notJudged ...string) (kept, stale []checks.Finding) {
	used := make([]bool, len(file.Waivers))
	for _, f := range findings {
		f, on := leveled(file, f)
		if !on {
			continue
		}
		for i, w := range file.Waivers {
			if waiver.Covers(w, f.Rule, f.File, f.Member) && !checks.Integrity(f.Rule) && waiver.InForce(w, now) {
				used[i] = true
				f.Severity, f.Hint = checks.Waived, fmt.Sprintf("waived until %s: %s", w.Until, w.Reason)
			}
		}
		kept = append(kept, f)
	}

	for i, w := range file.Waivers {
		rule, why := ruleid.WaiverExpired, "ended on "+w.Until
		switch {
		case used[i], waiver.InForce(w, now) && slices.Contains(notJudged, w.Rule):
			continue
		case now.IsZero():
			why = "does not apply, because the check was given no time"
		case waiver.InForce(w, now):
			rule, why = ruleid.WaiverUnused, "matches no finding"
		}
		f := finding.Newf(rule, "", "the waiver of %s (%q) %s", w.Rule, w.Reason, why)
		if file.Path != "" {
			f.File, f.Line = filepath.Base(file.Path), file.Line(fmt.Sprintf("waivers[%d]", i))
		}
		if f, on := leveled(file, f); on {
			stale = append(stale, f)
		}
	}
	return kept, stale
}

// BlockWarnings turns the warnings into errors, except those of the named rules.
func BlockWarnings(findings []checks.Finding, except ...string) {
	for i, f := range findings {
		if f.Severity == checks.Warning && !slices.Contains(except, f.Rule) {
			findings[i].Severity = checks.Error
		}
	}
}

// leveled returns a finding at its rule's configured level, and whether the rule is on.
func leveled(file *config.File, f checks.Finding) (_ checks.Finding, on bool) {
	switch level := file.Rules[f.Rule]; {
	case level == string(checks.Error):
		f.Severity = checks.Error
	case checks.Integrity(f.Rule):
	case level == string(checks.Warning):
		f.Severity = checks.Warning
	case level == LevelOff:
		return f, false
	}
	return f, true
}
