package checks

import "strings"

func placeholderCases() []ruleCase {
	const rule = "version-placeholder"
	zero, private := files{wheel{Version: "0.0.0"}, sdist{Version: "0.0.0"}}, Input{PrivateIndex: true}
	cases := []ruleCase{
		{rule: rule, name: "once a package", files: zero, fires: fires("error demo-0.0.0-py3-none-any.whl::0: demo 0.0.0 has")},
		{rule: rule, name: "tagged so", files: zero, in: Input{Tag: "v0.0.0"}},
		{rule: rule, name: "asked for", files: zero, in: Input{ReleaseVersion: "0.0.0"}},
		{rule: rule, name: "beside the tagged package", files: files{wheel{}, wheel{Name: "other", Version: "0"}}, in: Input{Tag: "v1.2.3"}, fires: fires("other 0 has")},
		{rule: rule, name: "no name", files: files{wheel{Name: "UNKNOWN"}}, fires: fires("the name is UNKNOWN")},
	}
	for v := range strings.FieldsSeq("0.0 0+unknown 0+untagged.1.gabc 0.0.0.dev0 0.0.0.post1.dev0+abc 0.1.dev1 0.1.dev52+g1a2b3c4") {
		cases = append(cases, ruleCase{rule: rule, name: v, files: files{wheel{Version: v}}, in: private, fires: fires("error ")})
	}
	for v := range strings.FieldsSeq("0.0.1 0.1 0.1.dev0 0.1.0.dev1 0.0.0a1 1.2.dev3+g1a2b3c4") {
		cases = append(cases, ruleCase{rule: rule, name: v, files: files{wheel{Version: v}}, in: private})
	}
	const untagged = "version-untagged"
	counted := files{wheel{Version: "0.1.dev57"}, sdist{Version: "0.1.dev57"}}
	return append(cases,
		ruleCase{rule: untagged, name: "a count", files: counted, fires: fires("warning demo-0.1.dev57-py3-none-any.whl")},
		ruleCase{rule: untagged, name: "tagged so", files: counted, in: Input{Tag: "v0.1.dev57"}},
		ruleCase{rule: untagged, name: "a trial", files: counted, in: Input{Trial: true}, skipped: true},
		ruleCase{rule: untagged, name: "after a tag", files: files{wheel{Version: "1.3.dev57"}}},
	)
}
