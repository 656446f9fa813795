package gate_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

// approve answers that the project's files, as they are now, were approved.
func (p *project) approve() {
	p.check.Approval = &gate.Approval{Config: "skillgate.yml", Lock: "skillgate.lock"}
	for _, name := range []string{"skillgate.yml", "skillgate.lock"} {
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		must(p.T, err)
		blob := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "blob %d\x00%s", len(data), data)))
		p.check.Approval.Files = append(p.check.Approval.Files, gate.FileHistory{
			ApprovedFile: evidence.ApprovedFile{Path: name, Blob: blob, Commit: "c", PullRequest: 1, Approvers: []string{"ann"}},
		})
	}
}

func TestApprovalCoversWhatWasLoaded(t *testing.T) {
	for name, c := range map[string]struct {
		alter    func(*project)
		decision evidence.Decision
		message  string
	}{
		"approved":     {func(*project) {}, evidence.Accepted, ""},
		"other config": {func(p *project) { p.configure("", "index: private") }, evidence.Blocked, "differs from the source commit's"},
		"other lock": {func(p *project) {
			p.write("ours/new.py", "")
			p.configure("", "")
		}, evidence.Blocked, "differs from the source commit's"},
		"config put back after loading": {func(p *project) {
			loaded := p.check.Config
			p.configure("", "index: private")
			p.approve()
			p.check.Config = loaded
		}, evidence.Blocked, "changed after it was loaded"},
		"no config":      {func(p *project) { p.check.Config = nil }, evidence.Blocked, "did not load it"},
		"not committed":  {func(p *project) { p.check.Approval.Files[0].Blob = "" }, evidence.Blocked, "does not have it"},
		"no approver":    {func(p *project) { p.check.Approval.Files[1].Approvers = nil }, evidence.Blocked, "no approved pull request"},
		"lock not asked": {func(p *project) { p.check.Approval.Files = p.check.Approval.Files[:1] }, evidence.Blocked, "not looked up"},
		"no answer":      {func(p *project) { p.check.Approval.Err = errors.New("down") }, evidence.Unverified, "down"},
		"objection, then no answer": {func(p *project) {
			p.check.Approval.Files[0].Objection, p.check.Approval.Err = "pushed", errors.New("down")
		}, evidence.Blocked, "pushed"},
	} {
		t.Run(name, func(t *testing.T) {
			p, ran := newProject(t), false
			p.backend.during = func() { ran = true }
			p.approve()
			c.alter(p)
			result, err := gate.Check(p.ctx, p.check)
			must(t, err)
			got := result.Record.Predicate
			if got.Decision != c.decision || !strings.Contains(fmt.Sprint(got.Findings), c.message) || ran != (c.decision == evidence.Accepted) {
				t.Errorf("got %s, ran %v, %+v", got.Decision, ran, got.Findings)
			}
		})
	}
}

func TestNoHelperGetsTheApprovalToken(t *testing.T) {
	p := newProject(t)
	p.configure(", permissions: {env: [TOKEN, HEADER, REGION]}", "")
	p.approve()
	p.check.Approval.Token = "t0ken"
	p.check.Environ = []string{"TOKEN=t0ken", "HEADER=Bearer t0ken", "REGION=north"}
	if found := p.findings(); len(found) > 0 {
		t.Fatal(found)
	}
	if got := p.backend.spec.Env; !maps.Equal(got, map[string]string{"REGION": "north"}) {
		t.Errorf("the helper got %v", got)
	}
}
