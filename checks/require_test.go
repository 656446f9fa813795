package checks

func requireCases() []ruleCase {
	members := func(file string, globs ...string) Input {
		return Input{RequireMembers: map[string][]string{file: globs}}
	}
	both := files{wheel{}, sdist{}}
	return []ruleCase{
		{rule: "require-files", name: "not set", skipped: true},
		{rule: "require-files", name: "all there", files: both, in: Input{RequireFiles: []string{"*.tar.gz", "demo-*-{any,win32}.whl"}}},
		{rule: "require-files", name: "missing or no glob", in: Input{RequireFiles: []string{"*.tar.gz", "*.whl", "["}}, fires: fires(`no file matches "*.tar.gz"; the release has `+demoWheel, `"["`)},

		{rule: "require-members", name: "not set", skipped: true},
		{rule: "require-members", name: "in both", files: both, in: members("*", "demo/core.py", "./demo/*.py", "**/core.py", "demo", "demo/", "demo/**")},
		{rule: "require-members", name: "with the top folder", files: both, in: members("*.tar.gz", "*/PKG-INFO", "demo-1.2.3/demo/core.py")},
		{rule: "require-members", name: "as installed", files: files{wheel{Add: texts{"demo-1.2.3.data/purelib/demo/py.typed": ""}}}, in: members("*", "demo/py.typed")},
		{rule: "require-members", name: "in one only", files: both, in: members("*", "pyproject.toml"), fires: fires(demoWheel + `::0: no member matches "pyproject.toml"`)},
		{rule: "require-members", name: "no such file", in: members("dmeo-*"), fires: fires(`no file matches "dmeo-*"`)},
		{rule: "require-members", name: "an empty folder", files: files{wheel{Add: texts{"demo/static/": ""}}}, in: members("*", "demo/static", "demo/static/**"), fires: fires("no member", "no member")},
		{rule: "require-members", name: "near misses", files: files{wheel{Add: texts{"demo/x.js/y": ""}}}, in: members("*", "demo/*.js", "demo/core.py/**", "core.py", ""), fires: fires("*.js", "/**", "core.py", `""`)},
	}
}
