package checks

func requireRules() []Rule { return nil }
