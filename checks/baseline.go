package checks

func baselineRules() []Rule { return nil }
