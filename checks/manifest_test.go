package checks

func manifestCases() []ruleCase {
	const head = "package,version\n"
	return []ruleCase{
		{rule: "manifest-invalid", name: "none", skipped: true},
		{rule: "manifest-invalid", name: "valid", manifest: head + "demo,1.2.3\n"},
		{rule: "manifest-invalid", name: "no version", manifest: "Release\n\n" + head + "demo,\n", fires: fires("error m.csv::4: the row for demo has no version")},
		{rule: "manifest-invalid", name: "twice", manifest: head + "demo,1.2.3\nDEMO,2\n", fires: fires("m.csv::3: DEMO is already listed on line 2")},
		{rule: "manifest-invalid", name: "no header", manifest: "demo,1.2.3\n", fires: fires("m.csv::1: no line names the columns")},
		{rule: "manifest-invalid", name: "no rows", manifest: head, fires: fires("lists no package")},

		{rule: "manifest-mismatch", name: "unreadable", manifest: "x", also: []string{"manifest-invalid"}, skipped: true},
		{rule: "manifest-mismatch", name: "other spellings", files: files{wheel{Name: "a-b", Version: "1.0rc1"}}, manifest: head + "A_B,v1.0.0-RC.1\n"},
		{
			rule: "manifest-mismatch", name: "all at once", files: files{wheel{}, sdist{}, wheel{Name: "extra"}}, manifest: head + "demo,1.2.4\n\nghost,1\n",
			fires: fires("m.csv::2: demo is listed as 1.2.4, but was built as 1.2.3", "m.csv::4: ghost is listed, but", "m.csv::0: extra 1.2.3 was built, but is not listed"),
		},
	}
}
