package checks

import (
	"slices"
	"testing"

	"github.com/skillgate/skillgate/internal/sourcetree"
)

func baselineChangeCases() []ruleCase {
	return slices.Concat(lostFileCases(), lostCodeCases(), droppedDependencyCases(), baselineWarningCases())
}

// lastWheel is the patch release before the default wheel.
func lastWheel(w wheel) files {
	w.Version = "1.2.2"
	return files{w}
}

func lostFileCases() []ruleCase {
	const rule = "baseline-files"
	page := texts{"demo/templates/a.html": "<p>"}
	had := lastWheel(wheel{Add: page})
	lost := func(name string, add texts, want ...string) ruleCase {
		return ruleCase{rule: rule, name: name, files: files{wheel{}, sdist{Add: add}}, baseline: lastWheel(wheel{Add: add}), fires: want}
	}
	leftOut := func(c ruleCase) ruleCase { return allowing([]ruleCase{c}, "files-left-out", "module-not-in-sdist")[0] }
	const linux, windows = "py3-none-manylinux_2_28_x86_64", "py3-none-win_amd64"
	return []ruleCase{
		lost("a template", page, `error `+demoWheel+`::0: the wheel lacks files that 1.2.2 had and the sdist still has: "demo/templates/a.html"`),
		lost("a template with a document's name", texts{"demo/templates/setup.html": "1", "demo/templates/changes.html": "2"}, `changes.html", "demo/templates/setup.html"`),
		lost("a library", texts{"demo/libx.so.1": "x"}, "error"),
		lost("tests and docs", texts{"demo/tests/a.json": "1", "demo/docs/a.html": "1", "demo/README.md": "1", "demo/a.c": "1", "tests/a.json": "1"}),
		leftOut(lost("build inputs", texts{"demo/static/a.scss": "1", "demo/static/a.js.map": "1", "demo/package.json": "1", "demo/LICENSE.txt": "1"})),
		leftOut(lost("with its package", texts{"demo/old/__init__.py": "a = 1", "demo/old/a.json": "1"})),
		{rule: rule, name: "not compiled", files: files{wheel{}, sdist{Add: texts{"demo/de/LC_MESSAGES/a.po": "1"}}}, baseline: lastWheel(wheel{Add: texts{"demo/de/LC_MESSAGES/a.mo": "2"}}), fires: fires("a.mo")},
		{rule: rule, name: "deleted from the source", files: files{wheel{}, sdist{}}, baseline: had},
		{rule: rule, name: "only a test's copy is left", files: files{wheel{}, sdist{Add: texts{"tests/demo/templates/a.html": "<p>"}}}, baseline: had},
		leftOut(ruleCase{rule: rule, name: "renamed", files: files{wheel{Add: texts{"demo/b.htm": "<p>"}}, sdist{Add: page}}, baseline: had}),
		leftOut(ruleCase{rule: rule, name: "moved and compressed", files: files{wheel{Add: texts{"demo/a.html.gz": "z"}}, sdist{Add: page}}, baseline: had}),
		{rule: rule, name: "in a sibling", files: files{wheel{}, sdist{Add: page}, wheel{Name: "other", Add: page}}, baseline: had},
		{rule: rule, name: "in a new dependency", files: files{wheel{Meta: "Requires-Dist: demo-data"}, sdist{Add: page, Meta: "Requires-Dist: demo-data"}}, baseline: had, fires: fires("warning"), also: []string{"baseline-dependencies"}},
		leftOut(ruleCase{rule: rule, name: "an sdist alone", files: files{wheel{}, sdist{Add: page}}, baseline: files{sdist{Version: "1.2.2", Add: page}}, skipped: true}),
		{rule: rule, name: "a built library", baseline: lastWheel(wheel{Add: texts{"demo/libx.so": "x", "demo.libs/liby-0a.so.1": "y"}}), fires: fires(`warning ` + demoWheel + `::0: the wheel lacks libraries that 1.2.2 had: "demo/libx.so" `), also: []string{"baseline-modules"}},
		leftOut(ruleCase{rule: rule, name: "another platform's", files: files{wheel{Tag: linux}, sdist{Add: texts{"demo/x.dll": "x"}}}, baseline: lastWheel(wheel{Tag: windows, Add: texts{"demo/x.dll": "x"}}), also: []string{"baseline-platforms"}}),
	}
}

func TestBaselineFilesInTheCommit(t *testing.T) {
	c := ruleCase{baseline: lastWheel(wheel{Add: texts{"demo/a.css": "a", "demo/b.css": "b"}})}
	c.in.Source = sourcetree.Memory{Committed: texts{"py/src/demo/core.py": "", "py/src/demo/a.css": "a", "old/demo/b.css": "b"}}.Tree()
	got := slices.DeleteFunc(Run(c.input(t)).Findings, func(f Finding) bool { return f.Rule != "baseline-files" })
	expectFindings(t, got, fires(`the commit still has: "demo/a.css" [`))
}

func lostCodeCases() []ruleCase {
	const rule = "baseline-code"
	bare := func(meta string) files { return files{wheel{Files: texts{}, Meta: meta}} }
	const helper = "Requires-Dist: helper\n"
	had := lastWheel(wheel{Meta: helper})
	return []ruleCase{
		{rule: rule, name: "gone", files: bare(helper), baseline: had, fires: fires("error " + demoWheel + "::0: demo 1.2.3 has no code")},
		{rule: rule, name: "sdists alone", files: files{sdist{Files: texts{"setup.py": ""}, Meta: helper}}, baseline: files{sdist{Version: "1.0", Meta: helper}}, fires: fires("error")},
		{rule: rule, name: "moved to a new dependency", files: bare(helper + "Requires-Dist: other"), baseline: had, also: []string{"baseline-modules", "baseline-dependencies"}},
		{rule: rule, name: "always a metapackage", files: bare(helper), baseline: lastWheel(wheel{Files: texts{}, Meta: helper})},
		{rule: rule, name: "left to wheel-empty", files: bare(""), baseline: lastWheel(wheel{}), also: []string{"wheel-empty"}, defers: true},
	}
}

func droppedDependencyCases() []ruleCase {
	const rule = "baseline-dependency-dropped"
	with := func(code, meta string) files {
		return files{wheel{Add: texts{"demo/core.py": code + "\ngreet = 1\n"}, Meta: meta}}
	}
	had := lastWheel(wheel{Meta: "Requires-Dist: PyYAML"})
	added := []string{"baseline-dependencies"}
	return []ruleCase{
		{rule: rule, name: "still imported", files: with("import yaml", ""), baseline: had, fires: fires("error " + demoWheel + ":demo/core.py:1: ")},
		{rule: rule, name: "by an sdist's word", files: with("import yaml", ""), baseline: files{sdist{Version: "1.0", Meta: "Requires-Dist: PyYAML"}}, fires: fires("error"), also: []string{"baseline-platforms"}},
		{rule: rule, name: "no longer imported", baseline: had},
		{rule: rule, name: "guarded", files: with("try:\n import yaml\nexcept ImportError:\n pass", ""), baseline: had},
		{rule: rule, name: "never declared", files: with("import numpy", ""), baseline: had, also: []string{"import-undeclared"}},
		{rule: rule, name: "another build of it", files: with("import yaml", "Requires-Dist: pyyaml-ft"), baseline: had, also: added},
		{rule: rule, name: "perhaps replaced", files: with("import yaml", "Requires-Dist: parsers"), baseline: had, fires: fires("warning"), also: added},
		{rule: rule, name: "now optional", files: with("import yaml", "Provides-Extra: x\nRequires-Dist: PyYAML; extra == 'x'"), baseline: had, fires: fires("now only an extra's")},
	}
}

func baselineWarningCases() []ruleCase {
	change := func(rule, name string, before, now wheel, want ...string) ruleCase {
		return ruleCase{rule: "baseline-" + rule, name: name, files: files{now}, baseline: lastWheel(before), fires: want}
	}
	points := func(ini string) wheel { return wheel{Add: texts{demoInfo + "entry_points.txt": ini}} }
	oldPoints := func(ini string) wheel { return wheel{Add: texts{"demo-1.2.2.dist-info/entry_points.txt": ini}} }
	meta := func(lines string) wheel { return wheel{Meta: lines} }
	file := func(name, content string) wheel { return wheel{Add: texts{name: content}} }
	top := func(code string) wheel { return file("demo/__init__.py", code) }
	const command, spdx, classifier = "[console_scripts]\ndemo = demo:greet\n", "License-Expression: ", "Classifier: License :: OSI Approved :: "
	return []ruleCase{
		change("entry-points", "renamed", oldPoints(command+"[x]\ny = demo\n"), points("[console_scripts]\ndemo3 = demo:greet\n"), `had: the command "demo", the plug-in "y" of "x"`),
		change("entry-points", "a script became an entry point", file("demo-1.2.2.data/scripts/demo", "#!python"), points(command)),

		change("compiled", "pure now", wheel{Tag: "cp39-abi3-manylinux_2_28_x86_64", Add: texts{"demo/_c.abi3.so": "x"}}, wheel{}, `had "demo/_c.abi3.so"`),
		change("compiled", "always pure", wheel{}, wheel{}),

		change("license", "changed", meta(spdx+"MIT"), meta(spdx+"BUSL-1.1"), `"BUSL-1.1", where 1.2.2 had "MIT"`),
		change("license", "from a classifier", meta(classifier+"MIT License"), meta(spdx+"AGPL-3.0-only"), "warning"),
		change("license", "a later version", meta("License: GPLv2"), meta(spdx+"GPL-3.0-only"), "warning"),
		change("license", "reordered", meta(spdx+"MIT OR GPL-2.0+"), meta(spdx+"(GPL-2.0-or-later OR MIT)")),
		change("license", "respelled", meta("License: Apache License, Version 2.0"), meta(spdx+"Apache-2.0")),
		change("license", "made exact", meta("License: see the file\n"+classifier+"BSD License"), meta(spdx+"BSD-3-Clause")),
		change("license", "a long classifier", meta(classifier+"GNU Library or Lesser General Public License (LGPL)"), meta(spdx+"LGPL-2.1-or-later")),

		change("python", "raised", meta("Requires-Python: >=3.7"), meta("Requires-Python: >=3.10"), `to ">=3.10"; 1.2.2 had ">=3.7"`),
		change("python", "respelled", meta("Requires-Python: ~=3.9"), wheel{}),
		change("python", "lowered", meta("Requires-Python: >=3.10"), wheel{}),

		change("startup-hook", "new", wheel{}, file("a.pth", "lib\rimport os"), "warning "+demoWheel+":a.pth"),
		change("startup-hook", "other code", file("a.pth", "import demo"), file("a.pth", "import demo; import os"), "a.pth"),
		change("startup-hook", "sitecustomize", wheel{}, file("sitecustomize.py", "a = 1"), "sitecustomize.py"),
		change("startup-hook", "renamed", file("a-1.pth", "import demo\n"), file("a-2.pth", "# why\r\nimport demo\r\n")),
		change("startup-hook", "only a path", wheel{}, file("a.pth", "important")),

		change("names", "from __all__", top("__all__ = ['a', 'b']\na = b = c = 1"), top("a = 1"), "no longer has b, as"),
		change("names", "defined or passed on", top("import os, re as r\nfrom typing import (\n Any,\n)\nfrom .core import greet\n_a = b = 1"), top("x = 1"), "no longer has b, greet, as"),
		change("names", "through a star", wheel{}, top("from .core import *")),
		change("names", "made on demand", wheel{}, top("def __getattr__(name): ...")),
		{rule: "baseline-names", name: "a minor release", files: files{top("x = 1")}, baseline: files{wheel{Version: "1.1.9"}}},
		{rule: "baseline-names", name: "an sdist alone", files: files{top("x = 1")}, baseline: files{sdist{Version: "1.2"}}, fires: fires("greet"), also: []string{"baseline-platforms"}},
	}
}
