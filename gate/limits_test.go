package gate_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func TestDefaultTimeoutGrowsWithMembers(t *testing.T) {
	members := map[string]string{}
	for i := range 20_000 {
		members[fmt.Sprintf("data/%d.txt", i)] = ""
	}
	many := string(disttest.Sdist{Add: members}.Bytes())
	few := string(disttest.Sdist{}.Bytes())
	for name, c := range map[string]struct {
		sdist, settings string
		needs           time.Duration
		given           []time.Duration
		want            evidence.Decision
	}{
		"quick":       {many, "", 1, []time.Duration{30, 40}, evidence.Accepted},
		"slow":        {many, "", 35, []time.Duration{30, 40, 40}, evidence.Accepted},
		"stuck":       {many, "", 99, []time.Duration{30, 40, 40}, evidence.Blocked},
		"few members": {few, "", 35, []time.Duration{30, 30}, evidence.Blocked},
		"own timeout": {many, ", timeout: 5s", 35, []time.Duration{30, 40, 5}, evidence.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("dist/demo-1.2.3.tar.gz", c.sdist)
			p.configure(c.settings, "")
			var given []time.Duration // in seconds, to the bundled step and then to ours
			p.backend.during = func() {
				given = append(given, p.backend.spec.Limits.Time/time.Second)
				if p.backend.result.Exceeded = ""; given[len(given)-1] < c.needs {
					p.backend.result.Exceeded = sandbox.LimitTime
				}
			}
			result, err := gate.Check(t.Context(), p.check)
			must(t, err)
			record := result.Record.Predicate
			if record.Decision != c.want || !slices.Equal(given, c.given) || record.Steps[0].Sandbox.Limits.TimeMS != int64(given[len(given)-2])*1000 {
				t.Errorf("given %d, want %d; got %s with %+v and %+v", given, c.given, record.Decision, record.Findings, record.Steps[0].Sandbox.Limits)
			}
		})
	}
}

func TestFindingAboutALimitGivesItsNumber(t *testing.T) {
	for limit, want := range map[sandbox.Limit]string{
		sandbox.LimitTime: "30s", sandbox.LimitOutput: "16MiB", sandbox.LimitMemory: "512MiB of memory",
		sandbox.LimitProcesses: "256 processes", sandbox.LimitDisk: `\d+(Ki|Mi)?B of disk`,
	} {
		p := newProject(t)
		p.backend.result.Exceeded = limit
		if found := p.findings(); len(found) == 0 || !regexp.MustCompile(want).MatchString(found[0].Message) {
			t.Errorf("%s: want %s in %+v", limit, want, found)
		}
	}
}
