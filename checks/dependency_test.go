package checks

func dependencyCases() []ruleCase { return nil }
