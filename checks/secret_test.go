package checks

func secretCases() []ruleCase { return nil }
