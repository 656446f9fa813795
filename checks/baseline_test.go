package checks

import "strings"

func baselineCases() []ruleCase {
	old := files{wheel{Version: "1.2.2"}}
	tagged := func(version string, tags ...string) (list files) {
		for _, tag := range tags {
			list = append(list, wheel{Version: version, Tag: tag})
		}
		return list
	}
	matrix := tagged("1.0", "cp39-cp39-manylinux2014_x86_64", "cp312-cp312-macosx_10_9_x86_64", "cp312-cp312-macosx_11_0_arm64")
	padded := func(version string, kib int) files {
		return files{wheel{Version: version, Stored: true, Add: texts{"demo/data.txt": strings.Repeat("x", kib<<10)}}}
	}
	needs := func(version, dependency string) files {
		return files{wheel{Version: version, Meta: "Provides-Extra: x\nRequires-Dist: " + dependency}}
	}
	return append(baselineChangeCases(), []ruleCase{
		{rule: "baseline-unusable", name: "none", skipped: true},
		{rule: "baseline-unusable", name: "a new sibling", files: files{wheel{}, wheel{Name: "other"}}, baseline: old},
		{rule: "baseline-unusable", name: "empty", baseline: files{}, fires: fires("warning ::0: the baseline has no distributions")},
		{rule: "baseline-unusable", name: "a stranger", baseline: files{wheel{Name: "other"}}, fires: fires("it has other 1.2.3")},
		{rule: "baseline-unusable", name: "damaged", baseline: files{rawFile{"demo-1.0-py3-none-any.whl", []byte("x")}}, fires: fires("cannot be read")},

		{rule: "baseline-version", name: "after its candidate", baseline: files{wheel{Version: "1.2.3rc1"}}},
		{rule: "baseline-version", name: "the same", baseline: files{wheel{Version: "1.2.3.0"}}, fires: fires("error " + demoWheel)},
		{rule: "baseline-version", name: "lower than the highest", baseline: files{old[0], wheel{Version: "1.10"}}, fires: fires("the baseline's 1.10")},

		{rule: "baseline-platforms", name: "pure now", baseline: matrix},
		{rule: "baseline-platforms", name: "merged", files: tagged("", "cp39-abi3-manylinux_2_28_x86_64", "cp39-abi3-macosx_12_0_universal2"), baseline: matrix},
		{rule: "baseline-platforms", name: "lost", files: tagged("", "cp310-abi3-manylinux_2_28_x86_64", "cp312-cp312-macosx_11_0_arm64"), baseline: matrix, fires: fires("had: cp312-cp312-macosx_10_9_x86_64, cp39-cp39-manylinux2014_x86_64")},
		{rule: "baseline-platforms", name: "no sdist", baseline: files{sdist{Version: "1.0"}}, fires: fires("had: an sdist")},

		{rule: "baseline-modules", name: "a module became a package", baseline: files{wheel{Version: "1.0", Files: texts{"demo.py": "", "notes.txt": ""}}}},
		{rule: "baseline-modules", name: "lost", baseline: files{wheel{Version: "1.0", Add: texts{"cli/main.py": "", "_c.abi3.so": ""}}}, fires: fires("no longer installs _c, cli"), also: []string{"baseline-compiled"}},

		{rule: "baseline-dependencies", name: "respelled", files: needs("", "A_b>=2"), baseline: needs("1.0", "a-b>=1")},
		{rule: "baseline-dependencies", name: "added", files: needs("", "requests"), baseline: old, fires: fires("requires requests, which 1.2.2 did not")},
		{rule: "baseline-dependencies", name: "no longer optional", files: needs("", "rich"), baseline: needs("1.0", `rich; extra == "x"`), fires: fires("requires rich")},

		{rule: "baseline-size", name: "small either way", files: padded("", 50), baseline: old},
		{rule: "baseline-size", name: "grown", files: padded("", 200), baseline: old, fires: fires("has 201 KiB")},
		{rule: "baseline-size", name: "shrunk", baseline: padded("1.0", 200), fires: fires("had 201 KiB")},
	}...)
}
