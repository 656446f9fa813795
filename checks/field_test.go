package checks

func fieldCases() []ruleCase { return nil }
