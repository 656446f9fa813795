package checks

func packedCases() []ruleCase {
	const empty, venv, leftover = "release-empty", "packed-venv", "packed-leftover"
	only := func(name string) sdist {
		return sdist{Files: texts{"setup.py": "setup()", "README.md": "x", "LICENSE": "x", "tests/test_a.py": "a = 1", "demo.egg-info/SOURCES.txt": "", name: "a = 1"}}
	}
	adding := func(names ...string) files {
		add := texts{}
		for _, name := range names {
			add[name] = ""
		}
		return files{sdist{Add: add}}
	}
	return []ruleCase{
		{rule: empty, name: "an sdist alone", files: files{only("setup.cfg")}, fires: fires("error " + demoSdist)},
		{rule: empty, name: "with a wheel", files: files{wheel{Files: texts{}}, only("setup.cfg")}, fires: fires("error")},
		{rule: empty, name: "a module", files: files{only("tool.py")}},
		{rule: empty, name: "data", files: files{only("fonts/a.ttf")}},
		{rule: empty, name: "a script", files: files{only("run")}},
		{rule: empty, name: "dependencies of old setuptools", files: files{only("demo.egg-info/requires.txt")}},
		{rule: empty, name: "a metapackage", files: files{sdist{Files: texts{}, Meta: "Requires-Dist: a"}}},
		{rule: empty, name: "named like tests", files: files{sdist{Name: "testing-db", Files: texts{"testing/db.py": "a = 1"}}}},

		{rule: venv, name: "marked", files: adding("py/pyvenv.cfg", "py/lib/python3.12/site-packages/a.py", "py/lib/python3.12/site-packages/b.py"), fires: fires(`packed: "py"`)},
		{rule: venv, name: "only its modules", files: files{wheel{Add: texts{"venv/Lib/site-packages/a.py": ""}}}, fires: fires(`error ` + demoWheel)},
		{rule: venv, name: "a fixture", files: adding("tests/venv/pyvenv.cfg", "tests/venv/Lib/site-packages/a.py")},
		{rule: venv, name: "a bundled Python", files: adding("runtime/lib/python3.12/site-packages/a.py", "templates/pyvenv.cfg")},

		{rule: leftover, name: "editors", files: adding("a.py~", ".a.py.swp", "#a.py#"), fires: fires(`"#a.py#", ".a.py.swp", "a.py~"`)},
		{rule: leftover, name: "merges", files: adding("a.py.orig", "a.py.rej", "a_REMOTE_4711.py"), fires: fires(`"a.py.orig", "a.py.rej", "a_REMOTE_4711.py"`)},
		{rule: leftover, name: "a repository", files: adding(".git/HEAD", ".git/config", "vendor/a/.git/HEAD"), fires: fires(`history: ".git", "vendor/a/.git"`)},
		{rule: leftover, name: "meant", files: adding("tests/repo/.git/HEAD", "template.git/HEAD", "Cargo.toml.orig", "schemas/package.json.orig", "tests/a.orig", "a.swp", "ISO_BASE_64.txt")},
	}
}
