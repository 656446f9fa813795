package checks

func rebuildCases() []ruleCase { return nil }
