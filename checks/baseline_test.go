package checks

func baselineCases() []ruleCase { return nil }
