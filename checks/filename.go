package checks

func filenameRules() []Rule { return nil }
