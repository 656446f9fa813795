package checks

func nativeCases() []ruleCase { return nil }
