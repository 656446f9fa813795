package checks

import (
	"io"
	"slices"

	"github.com/skillgate/skillgate/checks/dist"
)

// Contents gathers what the rules need from members' bytes, during the one
// time that they are inflated. Give its Inspect method to [dist.Read]. The zero
// value is ready to use.
type Contents struct {
	imports importFacts
	native  nativeFacts
	secrets secretFacts
	off     []string
}

// NewContents returns a Contents that gathers only what is needed by the rules
// that are not named in off. [Run] reports the named rules as skipped.
func NewContents(off ...string) *Contents { return &Contents{off: slices.Clone(off)} }

// Inspect is a [dist.Options] Inspect function.
func (c *Contents) Inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	all := []dist.Inspector{c.imports.inspect(a, m), c.native.inspect(a, m), c.secrets.inspect(a, m)}
	switch all = slices.DeleteFunc(all, func(i dist.Inspector) bool { return i == nil }); len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return &inspectors{all: all, wanting: slices.Clone(all)}
}

// inspectors shows a member to several, until each has declined the rest.
type inspectors struct{ all, wanting []dist.Inspector }

func (s *inspectors) Write(p []byte) (int, error) {
	s.wanting = slices.DeleteFunc(s.wanting, func(i dist.Inspector) bool {
		_, declined := i.Write(p)
		return declined != nil
	})
	if len(s.wanting) == 0 {
		return len(p), io.EOF
	}
	return len(p), nil
}

func (s *inspectors) Close() {
	for _, i := range s.all {
		i.Close()
	}
}

// withoutContents is the skip function of a rule that needs members' bytes.
func withoutContents(r *release) string {
	if r.Contents == nil {
		return "the members' contents were not inspected"
	}
	return ""
}
