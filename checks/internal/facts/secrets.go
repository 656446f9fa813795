package facts

import (
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/secrets"
)

// Secrets is the tokens, keys and passwords in each member that has any.
var Secrets = &Stream[[]secrets.Hit]{
	Open: func(_ *dist.Archive, m *dist.Member) Scanner[[]secrets.Hit] {
		return secretScanner{secrets.NewScanner(m.Name)}
	},
	AnyWheel: true,
}

type secretScanner struct{ *secrets.Scanner }

func (s secretScanner) Result() ([]secrets.Hit, bool) {
	hits := s.Finish()
	return hits, hits != nil
}
