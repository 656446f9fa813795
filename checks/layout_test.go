package checks

import "slices"

func layoutCases() []ruleCase {
	none := texts{}
	const dependency = "Requires-Dist: other"
	srcLayout := texts{"src/demo/__init__.py": "", "src/demo/core.py": "a = 1", "src/demo/py.typed": ""}
	// lacking pairs a wheel that has a dependency with an sdist of these modules.
	lacking := func(name, want string, inWheel texts, modules ...string) ruleCase {
		source := texts{}
		for _, module := range modules {
			source[module] = "a = 1"
		}
		c := ruleCase{rule: "wheel-empty", name: name, files: files{wheel{Files: inWheel, Meta: dependency}, sdist{Files: source, Meta: dependency}}, also: []string{"files-left-out"}}
		if want != "" {
			c.fires = fires(want)
		}
		return c
	}
	return slices.Concat(entryPointCases(), []ruleCase{
		lacking("in a subfolder", "error", none, "backend/demo/a.py"),
		lacking("deeper", "error", none, "python/src/demo/a.py"),
		lacking("only a licence", "error", texts{"LICENSE": "x"}, "src/tool/a.py"),
		lacking("only the marker", "error", texts{"tool/py.typed": ""}, "tool/__init__.py"),
		lacking("only the version", "error", texts{"demo/_version.py": "v = 1"}, "src/demo/a.py"),
		lacking("only a stub", "error", texts{"demo/__init__.pyi": "a: int"}, "src/demo/__init__.py"),
		lacking("a name like a tool's", "error", none, "src/acme_tools/a.py"),
		lacking("a name like a build's", "error", none, "build_cache/__init__.py"),
		lacking("files that were emptied", "error", texts{"demo/a.py": ""}, "demo/a.py"),
		lacking("a workspace", "", none, "packages/core/pyproject.toml", "packages/core/src/demo/core/a.py"),
		lacking("a dependency's code", "", none, "src/other/a.py"),
		lacking("a helper beside an empty package", "", texts{"demo/__init__.py": ""}, "release/__init__.py"),
		lacking("a program and its sources", "", texts{"bin/demo": "x"}, "vendor/demo/configure.py", "upstream/demo/configure.py"),
		lacking("stubs and their generator", "", texts{"a.pyi": "a: int"}, "generator/__init__.py"),
		{rule: "wheel-empty", name: "only another flavour ships the code", fires: fires("error " + demoWheel), files: files{
			wheel{Files: none, Meta: dependency}, sdist{Files: texts{"demo/a.py": "a = 1"}, Meta: dependency}, wheel{Name: "demo-headless", Files: texts{"demo/a.py": "a = 1"}},
		}},
		lacking("a loose module", "warning", none, "tool.py"),
		lacking("a build backend", "", none, "_build_backend/__init__.py", "docs/demo/conf.py", "src/demo/_version.py"),
		lacking("data and its generator", "", texts{"fonts/a.ttf": "x"}, "generator/__init__.py"),
		lacking("a package of data", "", texts{"demo/__init__.py": "", "demo/a.json": "{}"}, "demo/generate.py"),
		{rule: "wheel-empty", name: "nothing was compiled", files: files{wheel{Files: none}, sdist{Files: texts{"src/a.c": "int a;"}}}, fires: fires("error")},
		{rule: "wheel-empty", name: "a sibling ships the code", files: files{
			wheel{Files: none, Meta: dependency}, sdist{Files: texts{"src/demo/a.py": "a = 1"}, Meta: dependency}, wheel{Name: "other", Files: texts{"demo/a.py": "a = 1"}},
		}},
		{rule: "wheel-empty", name: "an editable build", files: files{wheel{Files: texts{"_demo.pth": "/src"}}, sdist{}}, fires: fires("error")},
		{rule: "wheel-empty", name: "an empty package", files: files{wheel{Files: texts{"demo/__init__.py": ""}}, sdist{}}, fires: fires("error"), also: []string{"files-left-out"}},
		{rule: "wheel-empty", name: "the sdist has code", files: files{wheel{Files: none}, sdist{}}, fires: fires(`the sdist has "demo/__init__.py"`)},
		{rule: "wheel-empty", name: "despite dependencies", files: files{wheel{Files: none, Meta: dependency}, sdist{Files: texts{"src/named/a.py": "a = 1"}, Meta: dependency}}, fires: fires("error")},
		{rule: "wheel-empty", name: "only the data came", files: files{wheel{Files: texts{"demo/a.json": ""}}, sdist{}}, fires: fires("error"), also: []string{"files-left-out"}},
		{rule: "wheel-empty", name: "nothing at all", files: files{wheel{Files: none}}, fires: fires("error")},
		{rule: "wheel-empty", name: "a placeholder", files: files{wheel{Files: none}, sdist{Files: texts{"setup.py": ""}}}, also: []string{"release-empty"}},
		{rule: "wheel-empty", name: "the sdist has only data", files: files{wheel{Files: none}, sdist{Files: texts{"a.json": ""}}}, fires: fires("warning")},
		{rule: "wheel-empty", name: "a metapackage", files: files{wheel{Files: none, Meta: dependency}, sdist{Meta: dependency, Files: texts{"setup.py": "", "tests/__init__.py": "", "docs/conf.py": "", "hatch_build.py": ""}}}},
		{rule: "wheel-empty", name: "stubs", files: files{wheel{Files: texts{"demo-stubs/__init__.pyi": ""}}}},
		{rule: "wheel-empty", name: "data", files: files{wheel{Files: texts{"demo-1.2.3.data/data/share/a.json": ""}}}},
		{rule: "wheel-empty", name: "a program", files: files{wheel{Files: texts{"demo-1.2.3.data/scripts/demo": "#!/bin/sh\n"}}, sdist{}}},
		{rule: "wheel-empty", name: "purelib", files: files{wheel{Files: texts{"demo-1.2.3.data/purelib/demo.py": "a = 1"}}, sdist{Add: texts{"demo.py": "a = 1"}}}},

		{rule: "typed-marker", name: "flat", files: files{wheel{}, sdist{Add: texts{"demo/py.typed": ""}}}, fires: fires(`"demo/py.typed"`)},
		{rule: "typed-marker", name: "src", files: files{wheel{Files: texts{"demo/__init__.py": "", "demo/core.py": "a = 1"}}, sdist{Files: srcLayout}}, fires: fires("error")},
		{rule: "typed-marker", name: "src renamed", files: files{wheel{Files: texts{"demo/__init__.py": "x = 1"}}, sdist{Files: texts{"src/__init__.py": "x = 1", "src/py.typed": ""}}}, fires: fires("error")},
		{rule: "typed-marker", name: "in a namespace", fires: fires("error"), files: files{
			wheel{Name: "acme-testing", Files: texts{"acme/testing/__init__.py": "a = 1"}},
			sdist{Name: "acme-testing", Files: texts{"acme/testing/__init__.py": "a = 1", "acme/testing/py.typed": ""}},
		}},
		{rule: "typed-marker", name: "shipped", files: files{wheel{Files: texts{"demo/__init__.py": "", "demo/core.py": "a = 1", "demo/py.typed": ""}}, sdist{Files: srcLayout}}},
		{rule: "typed-marker", name: "a fixture's", files: files{wheel{}, sdist{Add: texts{"tests/demo/py.typed": "", "tests/demo/core.py": ""}}}},

		{rule: "files-left-out", name: "data and a module", files: files{wheel{}, sdist{Add: texts{"demo/a.json": "", "demo/sub/b.py": ""}}}, fires: fires(`lacks: "demo/a.json", "demo/sub/b.py"`)},
		{rule: "files-left-out", name: "not for installing", files: files{wheel{}, sdist{Add: texts{"demo/a.c": "", "demo/a.pyx": "", "demo/tests/a.json": "", "demo/.gitignore": "", "demo/meson.build": ""}}}},

		{rule: "top-level-name", name: "once a name", files: files{wheel{Add: texts{"tests/a.py": "", "tests/b.py": "", "utils/a.py": ""}}}, fires: fires("error "+demoWheel+":tests/a.py", "warning")},
		{rule: "top-level-name", name: "platlib", files: files{wheel{Add: texts{"demo-1.2.3.data/platlib/docs/a.txt": ""}}}, fires: fires(`"docs"`)},
		{rule: "top-level-name", name: "the project's own", files: files{wheel{Name: "build"}}},
		{rule: "top-level-name", name: "the like", files: files{wheel{Add: texts{"e2e/a.py": "", "test_demo.py": ""}}}, fires: fires("error", "warning")},
		{rule: "top-level-name", name: "the project's namespace", files: files{wheel{Name: "testing-db", Files: texts{"testing/db.py": "a = 1"}}}},
		{rule: "top-level-name", name: "not at the top", files: files{wheel{Add: texts{"demo/tests/a.py": "", "demo-1.2.3.data/data/docs/a.txt": ""}}}},

		{rule: "wheel-bytecode", name: "a cache", files: files{wheel{Add: texts{"demo/__pycache__/core.cpython-312.pyc": ""}}}, fires: fires("warning")},
		{rule: "wheel-bytecode", name: "none"},
	})
}
