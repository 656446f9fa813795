package checks

import (
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
)

// Contents gathers what the rules need from members' bytes, during the one
// time that they are inflated. Give its Inspect method to [dist.Read]. The zero
// value gathers for every rule.
type Contents struct {
	off   []string
	once  sync.Once
	store *facts.Store
}

// NewContents returns a Contents that gathers only what is needed by the rules
// that are not named in off. [Run] reports the named rules as skipped. An
// [Integrity] rule cannot be turned off.
func NewContents(off ...string) *Contents { return &Contents{off: slices.Clone(off)} }

// Inspect is a [dist.Options] Inspect function.
func (c *Contents) Inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	return c.facts().Inspect(a, m)
}

func (c *Contents) isOff(id string) bool {
	return c != nil && slices.Contains(c.off, id) && !Integrity(id)
}

func (c *Contents) facts() *facts.Store {
	c.once.Do(func() {
		var needed []facts.Fact
		for _, rule := range table().rules {
			if !c.isOff(rule.ID) {
				needed = append(needed, rule.needs...)
			}
		}
		c.store = facts.NewStore(needed)
	})
	return c.store
}

// withoutContents is the skip function of a rule that needs members' bytes.
func withoutContents(r *release) string {
	return skipIf(r.Contents == nil, "the members' contents were not inspected")
}
