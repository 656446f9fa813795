package release

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// checkJudgement adds the checks helpers and exceptions, where the record calls for them.
func (a *audit) checkJudgement() {
	j := a.Judgement
	if j.RulesOnly {
		a.add("helpers", AuditSkipped, "no helper ran: the check was made with --rules-only")
	}
	var made []string
	if n := len(j.Lowered); n > 0 {
		made = append(made, words.Count(n, "rule")+" lowered or off")
	}
	if n := j.Waived(); n > 0 {
		made = append(made, words.Count(n, "finding")+" waived")
	}
	if n := len(each.Filter(j.Steps, func(s evidence.JudgedStep) bool { return s.Status == evidence.StepWarned })); n > 0 {
		made = append(made, words.Count(n, "failed step")+" that could only warn")
	}
	if len(made) > 0 {
		a.add("exceptions", AuditWarning, "it was accepted with %s", strings.Join(made, ", "))
	}
}

// checkPolicy adds the check policy.
func (a *audit) checkPolicy() {
	p := &a.record.Predicate
	passDetail := "by its record, the release was gated at least as strictly as the policy asks"
	if p.Policy != nil && p.Policy.SHA256 == a.policy.SHA256 {
		passDetail = "by its record, the release was gated under this policy"
	}
	a.addResult("policy", recordFindings(ruleid.EvidencePolicy, a.policy.Shortfalls(p)), nil, passDetail, "the release was gated less strictly than the policy asks")
}

// recordFindings makes a finding about the record of each message.
func recordFindings(rule string, messages []string) []checks.Finding {
	const limit = 100
	if more := len(messages) - limit; more > 0 {
		messages = append(messages[:limit:limit], fmt.Sprintf("and %d more", more))
	}
	return each.Map(messages, func(message string) checks.Finding { return auditFinding(rule, evidence.RecordName, "%s", message) })
}
