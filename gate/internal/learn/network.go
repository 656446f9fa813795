package learn

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/trace"
)

// loopback is the Name of a network candidate that needs no more than that.
const loopback = "loopback"

func (s *study) proposeNetwork() {
	u := s.network[""]
	if u == nil {
		return
	}
	// Libraries bind a socket, and no more, to see whether there is IPv6.
	firm := slices.ContainsFunc(slices.Collect(maps.Keys(u.access)), func(how string) bool { return !isBind(how) })
	c := s.candidate("network", "", u, s.skill.find(usesNetwork), firm)
	grants := s.grants(c.Class)
	if c.Granted = grants.Network; s.loopbackIsEnough(u) {
		c.Name, c.Granted = loopback, grants.Network || grants.Loopback
	}
	s.propose(c, u)
}

func isBind(how string) bool { return strings.HasPrefix(how, "bind ") }

// loopbackIsEnough reports whether the run talked only to itself. A server that
// the tests start is not the helper's own: in a check it is not there.
func (s *study) loopbackIsEnough(u *use) bool {
	for _, p := range s.Run.Processes {
		for _, access := range p.Accesses {
			if access.Kind != trace.Network || !u.access[access.Name] {
				continue
			}
			address, err := netip.ParseAddrPort(access.Name[strings.LastIndex(access.Name, " ")+1:])
			if ip := address.Addr().Unmap(); err != nil || !ip.IsLoopback() && !ip.IsUnspecified() {
				return false
			}
			serves := func(q *trace.Process) bool { return q.Ports[address.Port()] && (s.helpers[q] || !s.helpers[p]) }
			// The C library connects to port 0 to sort a name's addresses.
			if !isBind(access.Name) && address.Port() != 0 && !slices.ContainsFunc(s.Run.Processes, serves) {
				return false
			}
		}
	}
	return true
}
