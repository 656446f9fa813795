package checks

func importCases() []ruleCase { return nil }
