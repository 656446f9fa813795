package main

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestRulesOnlyNeedsNoProgram(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.env = append(a.env, "PATH="+t.TempDir())
	mustContain(t, a.run(0, "check", "--rules-only"), "no helper ran")
}

func TestModesReachTheAudit(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.checkAndPublish([]string{"--rules-only", "--strict"})
	mustContain(t, a.read("check-summary"), "no helper ran")
	mustContain(t, a.audit(0, "helpers=skipped replay=passed", "--replay", "--no-install"), "no helper ran", `"strict": true`)

	record := a.assets()["gate.json"]
	a.put("gate.json", strings.Replace(record, `"rulesOnly": true`, `"rulesOnly": false`, 1))
	mustContain(t, a.audit(1, "record=failed", "--no-install"), "lists no steps")

	a.run(0, "check", "--rules-only", "--trial", "--tag", a.tag, "--source-sha", auditedCommit)
	mustContain(t, a.run(1, "publish", "--repo", githubtest.Repo, "--tag", a.tag), `the decision is "trial"`)
	a.put("gate.json", a.read("skillgate-evidence/gate.json"))
	mustContain(t, a.audit(1, "record=failed", "--no-install"), "trial")
}
