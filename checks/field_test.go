package checks

import "strings"

func fieldCases() []ruleCase {
	meta := func(lines ...string) files { return files{wheel{Meta: strings.Join(lines, "\n") + "\n"}} }
	versioned := func(v, lines string) files {
		return files{wheel{Metadata: "Metadata-Version: " + v + "\nName: demo\nVersion: 1.2.3\n" + lines}}
	}
	private := Input{PrivateIndex: true}
	const licensed = "License-File: legal/LICENSE\n"
	return []ruleCase{
		{rule: "field-version", name: "setuptools' License-File in 2.1", files: versioned("2.1", licensed+"License-File: NOTICE\n"), fires: fires("warning " + demoWheel + ":" + demoInfo + "METADATA:4: License-File needs")},
		{rule: "field-version", name: "License-File in 2.1, in private", files: versioned("2.1", licensed), in: Input{PrivateIndex: true}},
		{rule: "field-version", name: "absent values", files: versioned("1.0", "Download-URL: UNKNOWN\nMaintainer: \n")},
		{rule: "field-version", name: "2.0", files: versioned("2.0", ""), fires: fires(`METADATA:1: Metadata-Version is "2.0"`)},
		{rule: "field-version", name: "2.0 in private", files: versioned("2.0", ""), in: private},
		{rule: "field-version", name: "three numbers", files: versioned("2.6.0", ""), fires: fires("error ")},
		{rule: "field-version", name: "later", files: versioned("2.10", ""), fires: fires("warning ")},
		{rule: "field-version", name: "none", files: versioned("", ""), fires: fires("no Metadata-Version")},
		{rule: "field-version", name: "a newer field", files: versioned("2.1", "Dynamic: author\ndynamic: summary\n"), fires: fires("METADATA:4: Dynamic needs Metadata-Version 2.2")},

		{rule: "field-invalid", name: "valid", files: versioned("2.5", "Description-Content-Type: text/markdown; charset=utf-8; variant=GFM\nDynamic: license-file\nImport-Name: demo ; private\n")},
		{rule: "field-invalid", name: "twice", files: meta("Author: a", "AUTHOR: b"), fires: fires("METADATA:5: Author is given more than once")},
		{rule: "field-invalid", name: "two descriptions", files: meta("Description: a", "", "b"), fires: fires("both as a field and after")},
		{rule: "field-invalid", name: "one label twice", files: meta("Project-URL: A, https://a.org", "Project-URL: A ,https://b.org"), fires: fires(`the label "A"`)},
		{rule: "field-invalid", name: "a folded summary", files: files{sdist{Meta: "Summary: a\n b\n"}}, fires: fires("PKG-INFO:4: Summary")},
		{rule: "field-invalid", name: "content type", files: meta("Description-Content-Type: text/md"), fires: fires("expected text/markdown")},
		{rule: "field-invalid", name: "Dynamic", files: meta("Dynamic: version", "Dynamic: dependencies"), fires: fires("a build may change", "error ")},
		{rule: "field-invalid", name: "a keyword", files: versioned("2.5", "Import-Name: demo.class\n"), fires: fires("keyword")},
		{rule: "field-invalid", name: "misspelt and new", files: meta("Require-Dist: a", "Sbom-File: b"), fires: fires("did you mean Requires-Dist?", "warning ")},
		{rule: "field-invalid", name: "a later standard", files: versioned("2.6", "Import-Names: a\nDynamic: sbom\n"), fires: fires("warning ", "warning "), also: []string{"field-version"}},

		{rule: "field-policy", name: "at the limits", files: meta("Summary: "+strings.Repeat("é", 512), "Project-URL: "+strings.Repeat("é", 32)+", https://a.org",
			"Home-page: UNKNOWN", "Author-email: A <a@a.org>, B <b@b.org>", "License: UNKNOWN", "License-Expression: MIT")},
		{rule: "field-policy", name: "summary", files: meta("Summary: " + strings.Repeat("x", 513)), fires: fires("has 513 characters")},
		{rule: "field-policy", name: "private", files: meta("Summary: " + strings.Repeat("x", 513)), in: private, skipped: true},
		{rule: "field-policy", name: "address", files: meta("Maintainer-email: A <a@localhost>"), fires: fires("expected an address")},
		{
			rule: "field-policy", name: "links", fires: fires("starts with https", "starts with https", "a label, a comma", "32 characters"),
			files: meta("Home-page: a.org", "Project-URL: Git, git@a.org:b", "Project-URL: https://a.org", "Project-URL: "+strings.Repeat("x", 33)+", https://a.org"),
		},
		{rule: "field-policy", name: "two licences", files: meta("License: MIT", "License-Expression: MIT"), fires: fires("both given")},

		{rule: "version-local", name: "public"},
		{rule: "version-local", name: "local", files: files{wheel{Version: "1.2.3+cpu"}}, fires: fires("METADATA:3: version 1.2.3+cpu has a local part")},
		{rule: "version-local", name: "private", files: files{wheel{Version: "1.2.3+cpu"}}, in: private, skipped: true},

		{rule: "field-classifier", name: "known", files: meta("Classifier: Typing :: Typed")},
		{rule: "field-classifier", name: "a typo", files: meta("Classifier: Programming Language :: Pyhton :: 3"), fires: fires(`did you mean "Programming Language :: Python :: 3"?`)},
		{rule: "field-classifier", name: "new", files: meta("Classifier: Programming Language :: Python :: 3.19"), fires: fires("warning ")},
		{rule: "field-classifier", name: "refused", files: meta("Classifier: Framework :: Django CMS :: 4.2", "Classifier: Private :: Do Not Upload"), fires: fires("deprecated", "error ")},
		{rule: "field-classifier", name: "private", files: meta("Classifier: Private :: Do Not Upload"), in: private, skipped: true},

		{rule: "license-expression", name: "valid", files: meta("License-Expression: mit OR (Apache-2.0 WITH LLVM-exception AND LicenseRef-Ours)")},
		{rule: "license-expression", name: "a typo", files: meta("License-Expression: Apache 2.0"), fires: fires("did you mean Apache-2.0?")},
		{rule: "license-expression", name: "new", files: meta("License-Expression: Apache-3.0"), fires: fires("warning ")},

		{rule: "license-file", name: "present", files: files{
			wheel{Meta: licensed, Info: texts{"licenses/legal/LICENSE": "terms"}}, sdist{Meta: licensed, Add: texts{"legal/LICENSE": "terms"}},
		}},
		{rule: "license-file", name: "misplaced", files: files{wheel{Meta: licensed, Info: texts{"legal/LICENSE": "terms"}}}, fires: fires("METADATA:4: License-File")},
		{rule: "license-file", name: "not in the sdist", files: files{sdist{Meta: licensed}}, fires: fires(`the sdist has no "demo-1.2.3/legal/LICENSE"`)},
		{rule: "license-file", name: "outside", files: meta("License-File: ../LICENSE"), fires: fires("a plain relative path")},
	}
}
