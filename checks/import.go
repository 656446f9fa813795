package checks

import "github.com/skillgate/skillgate/checks/dist"

func importRules() []Rule { return nil }

type importFacts struct{}

func (*importFacts) inspect(*dist.Archive, *dist.Member) dist.Inspector { return nil }
