package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// comparison says what the gate saw of the commit. No level or waiver changes
// it, so a record that names a commit also says how the files differ from it.
func comparison(tree *sourcetree.Tree, rules *checks.Outcome) *evidence.Comparison {
	if tree == nil || rules == nil {
		return &evidence.Comparison{Reason: "no distribution was read"}
	}
	c, result := &evidence.Comparison{Commit: tree.Commit, Claimed: tree.Claimed}, rules.Source
	if tree.TagCommit != tree.Commit {
		c.TagCommit = tree.TagCommit
	}
	if c.Compared = result.Compared && tree.NotCompared == ""; c.Compared {
		c.Same, c.Generated, c.Differing, c.Unknown = result.Same, result.Generated, result.Differing, result.Unknown
	} else {
		c.Reason = cmp.Or(tree.NotCompared, result.Reason, "the source rules did not run")
	}
	return c
}

// DropComparison takes back what the source rules made of a commit that git failed to read.
func DropComparison(outcome *checks.Outcome) {
	const reason = "git failed while reading the commit"
	isSource := func(id string) bool { return strings.HasPrefix(id, "source-") }
	for _, id := range outcome.Ran {
		if isSource(id) {
			outcome.Skipped[id] = reason
		}
	}
	outcome.Ran = slices.DeleteFunc(outcome.Ran, isSource)
	outcome.Findings = slices.DeleteFunc(outcome.Findings, func(f checks.Finding) bool { return isSource(f.Rule) })
	outcome.Source = sourcetree.Result{Reason: reason}
}
