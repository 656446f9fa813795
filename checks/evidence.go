package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// evidenceRules are raised when a record is verified.
func evidenceRules() []Rule {
	return []Rule{{
		ID: ruleid.EvidenceInvalid, Severity: Error,
		Summary: "The evidence is whole, and of a known type",
		Doc:     "`gate.json` is missing, unreadable, of an unknown type or inconsistent, or a file that it lists has changed or gone.",
		Fix:     "pass the evidence folder of the check as it was written, or check again",
	}, {
		ID: ruleid.EvidenceDecision, Severity: Error,
		Summary: "The record says accepted",
		Doc:     "The check was blocked, unverified or only a report.",
		Fix:     "fix the findings of the check, and check again",
	}, {
		ID: ruleid.EvidenceUntrusted, Severity: Error,
		Summary: "The record is the one that the check wrote",
		Doc:     "`gate.json` does not have the expected digest, or no signature by the expected key. It was edited, or is another run's.",
		Fix:     "take the evidence and the digest from the same run of the check; if they were, something changed the record",
	}, {
		ID: ruleid.EvidenceSource, Severity: Error,
		Summary: "The record is of this commit and this tag",
		Doc:     "The record names another commit or tag than the one being released.",
		Fix:     "build and check the commit that you mean to release",
	}}
}
