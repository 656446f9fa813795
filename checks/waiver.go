package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// waiverRules are raised by the gate as it applies the configuration.
func waiverRules() []Rule {
	return []Rule{{
		ID: ruleid.WaiverExpired, Severity: Warning,
		Summary: "No waiver is past its end",
		Doc:     "A waiver's `until` day has passed, in UTC. It no longer applies, so what it covered counts again.",
		Fix:     "fix what it covered and remove it, or give it a new end date",
	}, {
		ID: ruleid.WaiverUnused, Severity: Warning,
		Summary: "Every waiver covers something",
		Doc:     "A waiver matches no finding. Its fault is gone, or its `file` or `member` is wrong. Left in place, it could hide a new fault.",
		Fix:     "remove the waiver, or correct its globs",
	}}
}
