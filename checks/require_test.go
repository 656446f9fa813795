package checks

func requireCases() []ruleCase { return nil }
