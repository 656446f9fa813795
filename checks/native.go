package checks

import "github.com/skillgate/skillgate/checks/dist"

func nativeRules() []Rule { return nil }

type nativeFacts struct{}

func (*nativeFacts) inspect(*dist.Archive, *dist.Member) dist.Inspector { return nil }
