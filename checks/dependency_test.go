package checks

import "strings"

func dependencyCases() []ruleCase {
	needs := func(all ...string) string { return "Requires-Dist: " + strings.Join(all, "\nRequires-Dist: ") + "\n" }
	one := func(meta string) files { return files{wheel{Meta: meta}} }
	pair := func(inWheel, inSdist string) files { return files{wheel{Meta: inWheel}, sdist{Meta: inSdist}} }
	withCore := func(version string, pins ...string) files {
		return append(pair(needs(pins...), needs(pins...)), wheel{Name: "demo-core", Version: version})
	}
	private := Input{PrivateIndex: true}
	return []ruleCase{
		{rule: "dependency-invalid", name: "valid", files: one(needs(`a[b] (>=1,<2) ; extra == "c"`) + "Provides-Extra: c\nRequires-Python: >=3.9, !=3.10.*\n")},
		{rule: "dependency-invalid", name: "a wildcard", files: pair(needs("a>=1.*"), needs("a>=1")), in: private, fires: fires(`METADATA:4: Requires-Dist is "a>=1.*"`)},
		{rule: "dependency-invalid", name: "no operator", files: one("Requires-Python: 3.9\n"), fires: fires("does not start with an operator")},
		{rule: "dependency-invalid", name: "empty", files: one(needs("") + "Requires-Python: \n"), fires: fires("Requires-Dist is empty"), also: []string{"requires-python"}},
		{rule: "dependency-invalid", name: "an extra", files: one("Provides-Extra: a b\n"), fires: fires("Provides-Extra is")},
		{rule: "dependency-invalid", name: "Provides-Dist", files: one("Provides-Dist: a (1.0)\n"), fires: fires("Provides-Dist is")},
		{rule: "dependency-invalid", name: "Provides-Dist in private", files: one("Provides-Dist: a (1.0)\n"), in: private},

		{rule: "dependency-url", name: "by name", files: one(needs(`a; platform_version == "@"`))},
		{rule: "dependency-url", name: "by URL", files: one(needs(`a @ git+https://example.org/a ; extra == "b"`)), fires: fires("gives a by a direct URL")},
		{rule: "dependency-url", name: "private", files: one(needs("a @ https://example.org/a.whl")), in: private, skipped: true},

		{rule: "dependency-mismatch", name: "other spellings", files: pair(
			needs(`A_b[Y,x] (<2.0,>=1.2)`, `c; (os_name == 'nt' or python_version <= '3.9') and extra == 'E_f'`, "d>=1", "d<3")+"Requires-Python: ~=3.9\n",
			needs("d>=1,<3", `c; extra == "e-f" and python_full_version < "3.10"`, `c; extra == "e-f" and "nt" == os.name`, `a-b[x,y]~=1.2`)+"Requires-Python: >=3.9.0,<4\n")},
		{rule: "dependency-mismatch", name: "dynamic", files: pair(needs("a"), "Dynamic: requires-dist\n")},
		{rule: "dependency-mismatch", name: "an old sdist", files: files{wheel{Meta: needs("a")}, sdist{Metadata: "Metadata-Version: 2.1\nName: demo\nVersion: 1.2.3\n"}}},
		{rule: "dependency-mismatch", name: "a bound", files: pair(needs("b", "a>=1"), needs("b", "a>=2")), fires: fires(`PKG-INFO:5: Requires-Dist differs: this file has "a>=2" where ` + demoWheel + ` has "a>=1"`)},
		{rule: "dependency-mismatch", name: "a marker", files: pair(needs(`a; os_name == "nt"`), needs("a")), fires: fires("Requires-Dist differs")},
		{rule: "dependency-mismatch", name: "Python", files: files{wheel{}, sdist{Metadata: "Metadata-Version: 2.4\nName: demo\nVersion: 1.2.3\nDynamic: requires-dist\n"}}, fires: fires("Requires-Python differs: this file has nothing")},
		{
			rule: "dependency-mismatch", name: "the odd wheel is named", fires: fires("error demo-1.2.3-py310-none-any.whl:"),
			files: files{wheel{Tag: "py310-none-any"}, wheel{Tag: "py311-none-any", Meta: needs("a")}, wheel{Tag: "py312-none-any", Meta: needs("a")}},
		},

		{rule: "dependency-sibling", name: "fits", files: withCore("2.0", "Demo_Core==2.0.0", "other==1")},
		{rule: "dependency-sibling", name: "a pre-release fits", files: withCore("2.0rc1", "demo-core>=1")},
		{rule: "dependency-sibling", name: "stale", files: withCore("2.0", "Demo_Core==1.9"), fires: fires(`METADATA:4: it requires "Demo_Core==1.9", but this release has demo-core 2.0`)},
		{rule: "dependency-sibling", name: "a pre-release is too early", files: withCore("2.0rc1", "demo-core>=2.0"), fires: fires("has demo-core 2.0rc1")},
		{rule: "dependency-sibling", name: "one stale extra", files: withCore("2.0", `demo-core==2; extra == "a"`, `demo-core==1; extra == "b"`), fires: fires("demo-core==1")},
		{
			rule: "dependency-sibling", name: "only for extras", files: withCore("2.0", `demo-core==1; os_name == "nt" and ("test" == extra or extra == "all")`),
			fires: fires("warning " + demoWheel + ":" + demoInfo + `METADATA:4: its extra "all", "test" requires "demo-core==1"`),
		},
		{rule: "dependency-sibling", name: "an extra hides no error", files: withCore("2.0", `demo-core==1; extra == "a"`, "demo-core==1"), fires: fires("warning", "error")},
		{
			rule: "dependency-sibling", name: "also without the extra", fires: fires("error", "error"),
			files: withCore("2.0", `demo-core==1; extra == "a" or os_name == "nt"`, `demo-core<2; extra != "a"`),
		},
		{rule: "dependency-sibling", name: "by Python", files: withCore("2.0", `demo-core<2; python_version < "3.9"`, `demo-core>=2; python_version >= "3.9"`)},
	}
}
