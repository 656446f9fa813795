package checks

func rebuildRules() []Rule { return nil }
