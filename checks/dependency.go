package checks

func dependencyRules() []Rule { return nil }
