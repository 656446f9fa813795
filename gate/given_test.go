package gate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// commitAll commits the project's skill and NEWS.md, and returns the commit.
func (p *project) commitAll(news string) string {
	need.Program(p.T, "git")
	p.write("NEWS.md", news)
	cmd := exec.Command("sh", "-ec", "git init -q; git add ours NEWS.md; git -c user.name=t -c user.email=t@example.org commit -qm x; git rev-parse HEAD")
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.Output()
	must(p.T, err)
	return strings.TrimSpace(string(out))
}

func TestReplayGivesTheRecordedSource(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*project, *evidence.Given)
		want string // in the finding, if there must be one
	}{
		"after a later commit": {edit: func(p *project, _ *evidence.Given) { p.commitAll("later") }},
		"without the commit": {
			edit: func(p *project, _ *evidence.Given) {
				must(p.T, os.RemoveAll(filepath.Join(p.dir, ".git")))
				p.commitAll("other")
			},
			want: "step ours cannot be replayed here: {source} has no value: the checkout lacks the commit",
		},
		"other files":     {edit: func(_ *project, g *evidence.Given) { g.Source.Digest += "0" }, want: "{source} is not as recorded"},
		"another version": {edit: func(_ *project, g *evidence.Given) { g.Version = "9" }, want: "{version} is not as recorded"},
		"without a granted file": {
			edit: func(p *project, _ *evidence.Given) { must(p.T, os.Remove(filepath.Join(p.dir, "NEWS.md"))) },
			want: "cannot be replayed here: `permissions.read`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.configure(", env: {A: '{source} {version}'}, permissions: {read: [NEWS.md]}", "")
			commit := p.commitAll("first")
			p.check.Checkout = p.dir
			first, err := gate.Check(p.ctx, p.check)
			must(t, err)
			record, err := evidence.Parse(first.JSON)
			must(t, err)
			given := &record.Predicate.Steps[1].Given
			if given.Commit != commit || given.Source.Files != 2 {
				t.Fatalf("the record says %+v, want the 2 files of %s", given, commit)
			}
			c.edit(p, given)

			again, err := gate.Replay(p.ctx, gate.ReplayOptions{
				Dist: p.check.Dist, Evidence: p.check.Evidence, Record: record, Checkout: p.check.Config, Backends: p.check.Backends,
			})
			must(t, err)
			got := again.Record.Predicate
			if c.want == "" && (got.Decision != evidence.Accepted || got.Steps[1].Given != *given) ||
				c.want != "" && (got.Decision != evidence.Unverified || !strings.Contains(got.Findings[0].Message, c.want)) {
				t.Errorf("got %s with %+v, want %q", got.Decision, got.Findings, c.want)
			}
		})
	}
}

func TestSeveralVersionsGiveNoVersion(t *testing.T) {
	p := newProject(t)
	p.configure(", env: {A: '{version}'}", "")
	_, err := disttest.Wheel{Name: "other", Version: "7.0"}.Write(p.check.Dist)
	must(t, err)
	for _, f := range p.findings() {
		if f.Rule == "helper-input" && strings.Contains(f.Message, "1.2.3, 7.0") {
			return
		}
	}
	t.Error("no helper-input finding names both versions")
}
