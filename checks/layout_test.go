package checks

func layoutCases() []ruleCase { return nil }
