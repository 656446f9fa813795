package checks

import "slices"

func layoutCases() []ruleCase {
	none := texts{}
	const dependency = "Requires-Dist: other"
	srcLayout := texts{"src/demo/__init__.py": "", "src/demo/core.py": "", "src/demo/py.typed": ""}
	return slices.Concat(entryPointCases(), []ruleCase{
		{rule: "wheel-empty", name: "an editable build", files: files{wheel{Files: texts{"_demo.pth": "/src"}}, sdist{}}, fires: fires("error")},
		{rule: "wheel-empty", name: "an empty package", files: files{wheel{Files: texts{"demo/__init__.py": ""}}, sdist{}}, fires: fires("error"), also: []string{"files-left-out"}},
		{rule: "wheel-empty", name: "the sdist has code", files: files{wheel{Files: none}, sdist{}}, fires: fires(`the sdist has "demo/__init__.py"`)},
		{rule: "wheel-empty", name: "dependencies are no excuse", files: files{wheel{Files: none, Meta: dependency}, sdist{Files: texts{"src/named/a.py": ""}, Meta: dependency}}, fires: fires("error")},
		{rule: "wheel-empty", name: "only the data came", files: files{wheel{Files: texts{"demo/a.json": ""}}, sdist{}}, fires: fires("error"), also: []string{"files-left-out"}},
		{rule: "wheel-empty", name: "nothing at all", files: files{wheel{Files: none}}, fires: fires("error")},
		{rule: "wheel-empty", name: "a placeholder", files: files{wheel{Files: none}, sdist{Files: texts{"setup.py": ""}}}, fires: fires("warning")},
		{rule: "wheel-empty", name: "a metapackage", files: files{wheel{Files: none, Meta: dependency}, sdist{Meta: dependency, Files: texts{"setup.py": "", "tests/__init__.py": "", "docs/conf.py": "", "hatch_build.py": ""}}}},
		{rule: "wheel-empty", name: "stubs", files: files{wheel{Files: texts{"demo-stubs/__init__.pyi": ""}}}},
		{rule: "wheel-empty", name: "data", files: files{wheel{Files: texts{"demo-1.2.3.data/data/share/a.json": ""}}}},
		{rule: "wheel-empty", name: "a program", files: files{wheel{Files: texts{"demo-1.2.3.data/scripts/demo": "#!/bin/sh\n"}}, sdist{}}},
		{rule: "wheel-empty", name: "purelib", files: files{wheel{Files: texts{"demo-1.2.3.data/purelib/demo.py": "a = 1"}}, sdist{}}},

		{rule: "typed-marker", name: "flat", files: files{wheel{}, sdist{Add: texts{"demo/py.typed": ""}}}, fires: fires(`"demo/py.typed"`)},
		{rule: "typed-marker", name: "src", files: files{wheel{}, sdist{Files: srcLayout}}, fires: fires("error")},
		{rule: "typed-marker", name: "src renamed", files: files{wheel{Files: texts{"demo/__init__.py": "x = 1"}}, sdist{Files: texts{"src/__init__.py": "x = 1", "src/py.typed": ""}}}, fires: fires("error")},
		{rule: "typed-marker", name: "shipped", files: files{wheel{Add: texts{"demo/py.typed": ""}}, sdist{Files: srcLayout}}},
		{rule: "typed-marker", name: "a fixture's", files: files{wheel{}, sdist{Add: texts{"tests/demo/py.typed": "", "tests/demo/core.py": ""}}}},

		{rule: "files-left-out", name: "data and a module", files: files{wheel{}, sdist{Add: texts{"demo/a.json": "", "demo/sub/b.py": ""}}}, fires: fires(`lacks: "demo/a.json", "demo/sub/b.py"`)},
		{rule: "files-left-out", name: "not for installing", files: files{wheel{}, sdist{Add: texts{"demo/a.c": "", "demo/a.pyx": "", "demo/tests/a.json": "", "demo/.gitignore": "", "demo/meson.build": ""}}}},

		{rule: "top-level-name", name: "once a name", files: files{wheel{Add: texts{"tests/a.py": "", "tests/b.py": "", "utils/a.py": ""}}}, fires: fires("error "+demoWheel+":tests/a.py", "warning")},
		{rule: "top-level-name", name: "platlib", files: files{wheel{Add: texts{"demo-1.2.3.data/platlib/docs/a.txt": ""}}}, fires: fires(`"docs"`)},
		{rule: "top-level-name", name: "the project's own", files: files{wheel{Name: "build"}}},
		{rule: "top-level-name", name: "not at the top", files: files{wheel{Add: texts{"demo/tests/a.py": "", "demo-1.2.3.data/data/docs/a.txt": ""}}}},

		{rule: "wheel-bytecode", name: "a cache", files: files{wheel{Add: texts{"demo/__pycache__/core.cpython-312.pyc": ""}}}, fires: fires("warning")},
		{rule: "wheel-bytecode", name: "none"},
	})
}
