package checks

func layoutRules() []Rule { return nil }
