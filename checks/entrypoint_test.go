package checks

import (
	"fmt"
	"slices"
	"strings"
)

func entryPointCases() []ruleCase {
	with := func(content, meta string, more ...testFile) files {
		return append(more, wheel{Info: texts{"entry_points.txt": content}, Meta: meta})
	}
	const (
		syntax, name, module = "entry-point-syntax", "entry-point-name", "entry-point-module"
		scripts, dependency  = "[console_scripts]\n", "Requires-Dist: other"
	)
	var flood strings.Builder
	for i := range maxListed + 2 {
		fmt.Fprintf(&flood, "a%d = 1 + 1\n", i)
	}
	return []ruleCase{
		{rule: syntax, name: "an error after many warnings", files: with("[a]\n"+flood.String()+scripts+"a = demo", ""),
			fires: append(slices.Repeat(fires("warning"), maxListed), "error", "warning "+demoWheel+":"+demoInfo+"entry_points.txt:0: 2 more")},
		{rule: module, name: "only the extension was packed", also: []string{"files-left-out", "native-module"}, fires: fires("though the sdist does"), files: files{sdist{Meta: dependency}, wheel{
			Tag: "cp39-abi3-manylinux_2_28_x86_64", Meta: dependency, Files: texts{"demo/_c.abi3.so": nativeELF}, Info: texts{"entry_points.txt": scripts + "a = demo.core:greet"},
		}}},
		{rule: module, name: "with src", files: with(scripts+"a = src.demo.core:greet", dependency), fires: fires(`did you mean "demo.core"`)},
		{rule: module, name: "left in the sdist", files: with(scripts+"a = main:run", dependency, sdist{Meta: dependency, Add: texts{"main.py": ""}}), fires: fires("error")},
		{rule: syntax, name: "not UTF-8", files: with("[a]\n\xe9 = demo", ""), fires: fires("not UTF-8")},
		{rule: syntax, name: "a byte order mark", files: with("\ufeff[a]\n", ""), fires: fires("must come first")},
		{rule: syntax, name: "a group twice", files: with("[a]\n[a]\n", ""), fires: fires(":2: ")},
		{rule: syntax, name: "a name twice", files: with("[a]\nb = demo\nb=demo\n", ""), fires: fires(":3: ")},
		{rule: syntax, name: "a colon", files: with("[a]\nb: demo\n", ""), fires: fires("not name = value")},
		{rule: syntax, name: "values", files: with(scripts+"a = demo.core\nb = demo/core.py:greet\n[c]\nd = 1 + 1", ""), fires: fires("error", "error", "warning")},
		{rule: syntax, name: "odd but valid", files: with("# a\r\n[a]\r\n  b = demo\r\n  B = demo.core : greet [x, y]\r\n; c\r\n", "")},
		{rule: name, name: "a space", files: with(scripts+"a b = demo:greet", ""), fires: fires(`"a b"`)},
		{rule: name, name: "inherited", files: with("[DEFAULT]\na+ = demo:greet\n"+scripts, ""), fires: fires(`"a+"`)},
		{rule: name, name: "a private index", in: Input{PrivateIndex: true}, files: with(scripts+"a+ = demo:greet\n../a = demo:greet", ""), fires: fires(`"../a"`)},
		{rule: name, name: "valid", files: with(scripts+"é.a-b_1 = demo:greet\n[other]\na b = demo", "")},
		{rule: module, name: "under its own package", files: with(scripts+"a = demo.cli:main", dependency), fires: fires("error")},
		{rule: module, name: "a plug-in in its own tests", files: with("[a]\nb = demo.tests.gone:c\nd = demo.tests:e", ""), fires: fires("warning", "warning")},
		{rule: module, name: "a command in its own tests", files: with(scripts+"a = demo.tests.gone:main", ""), fires: fires("error")},
		{rule: module, name: "a plug-in elsewhere", files: with("[a]\nb = demo.testing\nc = other.tests.d", ""), fires: fires("error", "error")},
		{rule: module, name: "no dependencies", files: with(scripts+"a = other:main", ""), fires: fires("error")},
		{rule: module, name: "a dependency", files: with(scripts+"a = other:main", dependency), fires: fires("warning")},
		{rule: module, name: "__init__ by name", files: with(scripts+"a = demo.__init__:greet", "")},
		{rule: module, name: "a sibling", files: with(scripts+"a = other.core:greet", "", wheel{Name: "other"})},
		{rule: module, name: "the standard library", files: with(scripts+"a = json.tool:main\nb = zoneinfo:main", "")},
	}
}
