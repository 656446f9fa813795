package checks

import (
	"fmt"
	"strings"
	"testing"
)

func TestChanges(t *testing.T) {
	const linux, windows = "cp312-cp312-manylinux_2_17_x86_64", "cp312-cp312-win_amd64"
	commands := func(lines string) texts { return texts{"entry_points.txt": "[console_scripts]\n" + lines} }
	metadata := func(version, more string) string {
		return "Metadata-Version: " + version + "\nName: demo\nVersion: 1.0\n" + more
	}
	token := "ghp_" + "R7mQ2xLp9ZkT4vBn8WcY3sHd6FgJ1aUe5NoX"
	const noWheel = "not compared: wheel files, dependencies, commands, platforms, Python tags, Requires-Python, licence"
	for name, c := range map[string]struct {
		before, now files
		want        string
	}{
		"only the version": {
			files{wheel{Version: "1.0", Add: texts{"demo-1.0.data/data/a": ""}, Info: texts{"LICENSE": "a"}, Meta: "Requires-Dist: A_b>=1,<2\n"}},
			files{wheel{Add: texts{"demo-1.2.3.data/data/a": ""}, Info: texts{"LICENSE": "a"}, Meta: "Requires-Dist: a-b <2, >=1\n"}}, "",
		},
		"files": {
			files{wheel{Version: "1.0", Add: texts{"demo/a": "", "demo/b": ""}}}, files{wheel{Add: texts{"demo/b": "x", "demo/c": ""}}},
			"wheel files added 1 [demo/c]|wheel files removed 1 [demo/a]|wheel files changed 1 [demo/b]|",
		},
		"metadata": {
			files{wheel{Version: "1.0", Metadata: metadata("2.4", "Requires-Dist: a>=1\nRequires-Dist: b\nRequires-Python: >=3.9\nLicense: MIT\n"), Info: commands("x = a:b\ny = a:b\n")}},
			files{wheel{Metadata: metadata("2.4", "Requires-Dist: a>=2\nRequires-Dist: c @ https://me:pw@example.com/c?key=1\nRequires-Python: >=3.10\nLicense-Expression: ISC\n"), Info: commands("x = a:c\n")}},
			"wheel files changed 1 [.dist-info/entry_points.txt]|dependencies added 1 [c @ https://example.com/c]|dependencies removed 1 [b]|dependencies changed 1 [a>=1 -> a>=2]|" +
				"commands removed 1 [y]|commands changed 1 [x]|Requires-Python changed 1 [>=3.9 -> >=3.10]|licence changed 1 [MIT -> ISC]|",
		},
		"some of the wheels": {
			files{wheel{Version: "1.0", Tag: linux}}, files{wheel{Tag: linux}, wheel{Tag: windows, Add: texts{"demo/a.dll": ""}}},
			"platforms not in the baseline 1 [win_amd64]|",
		},
		"a newer glibc": {
			files{wheel{Version: "1.0", Tag: linux}}, files{wheel{Tag: "cp312-cp312-manylinux_2_28_x86_64"}},
			"platforms not in the baseline 1 [manylinux_2_28_x86_64]|platforms removed 1 [manylinux_2_17_x86_64]|",
		},
		"an old sdist": {
			files{sdist{Version: "1.0", Metadata: metadata("2.1", "")}}, files{wheel{}, sdist{Meta: "Requires-Dist: a\nLicense: MIT\n", Add: texts{"new": ""}}},
			"sdist files added 1 [new]|sdist files changed 1 [pyproject.toml]|" + noWheel,
		},
		"a dynamic sdist": {
			files{sdist{Version: "1.0", Metadata: metadata("2.4", "Dynamic: Requires-Dist\nDynamic: license\nDynamic: requires-python\n")}}, files{wheel{Meta: "Requires-Dist: a\n"}}, noWheel,
		},
		"a static sdist": {
			files{sdist{Version: "1.0"}}, files{wheel{Meta: "Requires-Dist: a\n"}},
			"dependencies added 1 [a]|not compared: wheel files, commands, platforms, Python tags",
		},
		"damaged": {
			files{rawFile{"demo-1.0-py3-none-any.whl", []byte("x")}}, files{wheel{}},
			"not compared: wheel files, dependencies, commands, Requires-Python, licence",
		},
		"many": {
			files{wheel{Version: "1.0"}}, files{wheel{Add: texts{"a": "", "b": "", "c": "", "d": "", "e": "", "f": ""}}}, "wheel files added 6 [a b c d e]|",
		},
		"a token at the cut": {
			files{wheel{Version: "1.0"}}, files{wheel{Add: texts{strings.Repeat("a", 179) + "/" + token + "/" + strings.Repeat("b", 99): ""}}},
			"wheel files added 1 [" + strings.Repeat("a", 179) + "/" + (changeText(token) + "/" + strings.Repeat("b", 99))[:20] + "…]|",
		},
	} {
		all := changesSinceBaseline(newRelease(Input{Archives: read(t, c.now...), Baseline: &Reference{Archives: read(t, c.before...)}}))
		if len(all) != 1 {
			t.Fatalf("%s: got %+v; want one package", name, all)
		}
		var got strings.Builder
		for _, change := range all[0].Changes {
			fmt.Fprintf(&got, "%s %s %d %s|", change.Topic, change.How, change.Count, change.Examples)
		}
		if len(all[0].NotCompared) > 0 {
			got.WriteString("not compared: " + strings.Join(all[0].NotCompared, ", "))
		}
		if got.String() != c.want || strings.Contains(got.String(), token[:12]) {
			t.Errorf("%s:\n got %s\nwant %s", name, &got, c.want)
		}
	}
}

func TestSizesCoverOnlyCounterparts(t *testing.T) {
	before, now := read(t, wheel{Version: "1.0"}), read(t, wheel{Tag: "cp312-cp312-win_amd64"}, wheel{Stored: true}, sdist{})
	sizes := Run(Input{Archives: now, Baseline: &Reference{Archives: before}}).Changes[0].Sizes
	if want := (SizeChange{"wheel", 1, before[0].Size, now[1].Size}); len(sizes) != 1 || sizes[0] != want {
		t.Errorf("got %+v; want %+v", sizes, want)
	}
}
