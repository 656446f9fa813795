package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// approvalRules are raised by the gate under check --require-approval.
func approvalRules() []Rule {
	return []Rule{{
		ID: ruleid.SkillUnapproved, Severity: Error,
		Summary: "A second person approved the config and the lock",
		Doc: "With `--require-approval`: the config or the lock is not the source commit's, or did not last change in a merged pull request " +
			"whose final commit was approved by someone with write access other than its author. Deleting either is a change too. No step runs.",
		Fix: "change the file in a pull request that is up to date with its base, have a second maintainer approve its final commit, and release what was merged",
	}}
}
