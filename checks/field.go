package checks

func fieldRules() []Rule { return nil }
