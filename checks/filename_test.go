package checks

func filenameCases() []ruleCase { return nil }
