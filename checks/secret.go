package checks

import "github.com/skillgate/skillgate/checks/dist"

func secretRules() []Rule { return nil }

type secretFacts struct{}

func (*secretFacts) inspect(*dist.Archive, *dist.Member) dist.Inspector { return nil }
