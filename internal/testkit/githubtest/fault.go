package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How is a way to fail.
type How int

const (
	// Refuse does nothing and answers Status, 500 by default.
	Refuse How = iota
	// Lose does the work, then answers Status or, by default, drops the connection.
	Lose
	// RateLimit does nothing and answers Status, 403 by default or 429. With
	// RetryAfter it is a secondary limit; without, the hour's allowance is spent.
	RateLimit
	// Starter answers Status, 502 by default. An upload leaves an empty asset in the state "starter".
	Starter
	// Corrupt makes an upload store, or a download serve, other bytes of the
	// same length. It leaves other requests alone.
	Corrupt
	// Replace does nothing and answers 200 with Body, as a proxy might.
	Replace
)

func (h How) String() string {
	return [...]string{"Refuse", "Lose", "RateLimit", "Starter", "Corrupt", "Replace"}[h]
}

// Fault is a failure to come.
type Fault struct {
	Nth        int  // which request it affects: 1, or 0, is the next after Inject, on any host
	Onward     bool // and each one after that
	How        How
	Status     int
	RetryAfter time.Duration // the Retry-After header, rounded up to seconds
	Reset      time.Duration // how long until a spent allowance returns
	Body       string        // what Replace answers

	// When these are set, only requests that match them are counted and affected.
	Method string
	Path   string // a part of the decoded path and query, such as "name=gate.json"
}

type pendingFault struct {
	Fault
	seen int
}

// Inject adds a fault. Where several match one request, the first one added wins.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault.Nth = max(fault.Nth, 1)
	s.faults = append(s.faults, &pendingFault{Fault: fault})
}

// Heal removes every fault. What they left behind stays.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

func (s *Server) nextFault(c *call) *Fault {
	var first *Fault
	for _, f := range s.faults {
		if f.Method != "" && f.Method != c.Method || !strings.Contains(c.Path+"?"+unescape(c.Query), f.Path) {
			continue
		}
		f.seen++
		if first == nil && (f.seen == f.Nth || f.Onward && f.seen > f.Nth) {
			first = &f.Fault
		}
	}
	return first
}

func (s *Server) withFaults(c *call) reply {
	f := s.nextFault(c)
	if f == nil {
		return s.serve(c)
	}
	c.Faulted = f.How != Corrupt
	switch f.How {
	case Corrupt:
		c.damage = f
		return s.serve(c)
	case Replace:
		return reply{http.StatusOK, http.Header{"Content-Type": {http.DetectContentType([]byte(f.Body))}}, []byte(f.Body)}
	case Lose:
		s.serve(c)
		return f.failure(0)
	case RateLimit:
		return f.rateLimit(c)
	case Starter:
		if c.Host == Uploads {
			c.damage = f
			s.serve(c)
		}
		return f.failure(http.StatusBadGateway)
	default:
		return f.failure(http.StatusInternalServerError)
	}
}

func (f *Fault) failure(status int) reply {
	status = cmp.Or(f.Status, status)
	return f.withRetryAfter(failure(status, http.StatusText(status)))
}

func (f *Fault) rateLimit(c *call) reply {
	status := cmp.Or(f.Status, http.StatusForbidden)
	if f.RetryAfter > 0 {
		return f.withRetryAfter(jsonReply(status, object{
			"message":           "You have exceeded a secondary rate limit.",
			"documentation_url": documentation + "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		}))
	}
	answer := failure(status, "API rate limit exceeded")
	setAllowance(answer.header, c.hourlyLimit(), c.hourlyLimit(), f.Reset)
	return answer
}

func (f *Fault) withRetryAfter(answer reply) reply {
	if f.RetryAfter > 0 {
		answer.header.Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
	}
	return answer
}

// inTransit returns the bytes as they arrive at the other end.
func (c *call) inTransit(data []byte) []byte {
	data = slices.Clone(data)
	if c.damage != nil && c.damage.How == Corrupt && len(data) > 0 {
		data[len(data)/2] ^= 1
		c.Faulted = true
	}
	return data
}
