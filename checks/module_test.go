package checks

func moduleCases() []ruleCase {
	const differs, absent = "module-differs", "module-not-in-sdist"
	pair := func(inWheel, inSdist texts) files { return files{wheel{Add: inWheel}, sdist{Add: inSdist}} }
	module := func(text string) texts { return texts{"demo/a.py": text} }
	const scm = "[tool.setuptools_scm]\nversion_file = 'demo/a.py'"
	return []ruleCase{
		{rule: differs, name: "edited", files: pair(module("a = 1"), module("a = 22")), fires: fires("error " + demoWheel + `:demo/a.py:0: the module (5 bytes) differs from the sdist's "demo/a.py" (6 bytes)`)},
		{rule: differs, name: "emptied", files: pair(module(""), texts{"demo/a.py": "a = 1", "tests/__init__.py": ""}), fires: fires("0 bytes")},
		{rule: differs, name: "a stale build folder", files: pair(module("a = 1"), texts{"demo/a.py": "a = 2", "build/lib/demo/a.py": "a = 1"}), fires: fires("error")},
		{rule: differs, name: "src", files: files{wheel{Files: module("a = 1")}, sdist{Files: texts{"src/demo/a.py": "a = 2"}}}, fires: fires(`"src/demo/a.py"`)},
		{rule: differs, name: "line ends and a stamp", files: pair(module("a = 1\r\n__version__ = '1.2.3'\r\n"), module("a = 1\n__version__ = '0'\n"))},
		{rule: differs, name: "declared", files: pair(module("a = 1"), texts{"demo/a.py": "a = 2", "pyproject.toml": scm})},
		{rule: differs, name: "a platform wheel", files: files{wheel{Tag: "py3-none-win_amd64", Add: module("a = 1")}, sdist{Add: module("a = 2")}}},

		{rule: absent, name: "stale", files: pair(module("a = 1"), texts{"tests/demo/a.py": "a = 2"}), fires: fires(`warning ` + demoWheel + `::0: the wheel has modules that the sdist lacks: "demo/a.py"`)},
		{rule: absent, name: "declared", files: pair(module("a = 1"), texts{"pyproject.toml": scm})},
		{rule: absent, name: "from a template", files: pair(module("a = 1"), texts{"demo/a.py.in": "a = @A@"})},
		{rule: absent, name: "moved by the build", files: pair(module("a = 1"), texts{"extra/b.py": "a = 1"})},
		{rule: absent, name: "no sdist"},
	}
}
