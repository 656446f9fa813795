package decide

import (
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestUnreadMembersDoNotPassAPolicy(t *testing.T) {
	for partial, want := range map[bool]evidence.Decision{false: evidence.Accepted, true: evidence.Unverified} {
		file := &config.File{}
		in := Input{Config: file, Repository: file, Policy: file, RulesOnly: true, Rules: &checks.Outcome{}, Archives: []*dist.Archive{{Partial: partial}}}
		if got := Record(in).Predicate.Decision; got != want {
			t.Errorf("partial: %v: got %s, want %s", partial, got, want)
		}
	}
}
