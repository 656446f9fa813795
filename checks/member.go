package checks

func memberRules() []Rule { return nil }
