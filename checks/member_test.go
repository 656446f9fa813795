package checks

func memberCases() []ruleCase { return nil }
