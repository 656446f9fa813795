package checks

import (
	"testing"

	"github.com/skillgate/skillgate/internal/each"
)

// pythonCase adds pairs of a name in demo/ and its source to a wheel.
func pythonCase(w wheel, rule, name, want string, pairs ...string) ruleCase {
	w.Add = texts{}
	for i := 0; i < len(pairs); i += 2 {
		w.Add["demo/"+pairs[i]] = pairs[i+1]
	}
	c := ruleCase{rule: rule, name: name, files: files{w}}
	if want != "" {
		c.fires = fires(want)
	}
	return c
}

func pythonCases() []ruleCase {
	const (
		syntax, old, removed, version = "python-syntax", "python-too-old", "python-module-removed", "version-attribute"
		named, undeclared, sometimes  = "import-name", "import-undeclared", "import-conditional"
		root, loadA, bad              = "__init__.py", "from . import a\n", "x = 1.2.3\n"
		alias, conflict               = "type A = int\n", "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> main\n"
		floor                         = "Requires-Python: >=3.9\n"
	)
	from := func(minor string) string { return "import sys\nif sys.version_info >= (3, " + minor + "):\n " }
	of := pythonCase
	with := func(meta string) wheel { return wheel{Meta: meta} }
	needing := func(project string) wheel { return with(floor + "Requires-Dist: " + project) }
	w := with(floor)
	points := func(text string) wheel { return wheel{Meta: floor, Info: texts{"entry_points.txt": text}} }
	alone := func(rule, name string, add texts, want ...string) ruleCase {
		return ruleCase{rule: rule, name: name, files: files{sdist{Meta: floor, Add: add}}, fires: want}
	}
	sibling := func(name, meta, imports string, want ...string) ruleCase {
		return ruleCase{rule: undeclared, name: name, fires: want, files: files{
			wheel{Meta: floor + "Requires-Dist: other", Add: texts{"demo/__init__.py": imports}},
			wheel{Name: "other", Meta: floor + meta, Files: texts{"unlike.py": "a = 1"}},
		}}
	}
	return []ruleCase{
		of(w, syntax, "reachable", "error "+demoWheel+":demo/a.py:2: the module is not valid Python", root, loadA, "a.py", "\n"+bad),
		of(w, syntax, "not reachable", "warning", "a.py", bad),
		of(w, syntax, "optional", "warning", root, "try:\n "+loadA+"except Exception: pass", "a.py", bad),
		of(points("[console_scripts]\na = demo.a:main"), syntax, "a command", "error", "a.py", bad),
		of(w, syntax, "templates and test data", "", "templates/a.py", bad, "{{ name }}/a.py", bad, "tests/cases/a.py", bad),
		of(w, syntax, "a conflict anywhere", "error "+demoWheel+":demo/tests/a.py:1: the module has a merge's", "tests/a.py", conflict),
		of(w, syntax, "a conflict in a string", "", root, "'''\n"+conflict+"'''"),
		of(w, syntax, "for Python 2", "", root, "import sys\nif sys.version_info < (3,):\n "+loadA, "a.py", "print 'a'"),
		of(with("Requires-Python: >=3.16"), syntax, "a later floor", "warning", root, bad),
		of(w, syntax, "behind a later version", "warning", root, from("16")+loadA, "a.py", bad),
		{rule: syntax, name: "in a namespace", fires: fires("error"), files: files{wheel{Meta: floor, Files: texts{"acme/web/__init__.py": bad}}}},
		alone(syntax, "an sdist alone", texts{"demo/core.py": bad, "tools/a.py": bad}, "error "+demoSdist+":demo-1.2.3/demo/core.py:1:"),
		alone(syntax, "an sdist with two packages", texts{"demo/core.py": bad, "src/demo/__init__.py": ""}),

		of(w, old, "syntax", `needs Python 3.12, but Requires-Python is ">=3.9"`, root, loadA, "a.py", alias),
		of(w, old, "not reachable", "warning", "a.py", alias),
		of(w, old, "optional", "", root, "try:\n "+loadA+"except SyntaxError: pass", "a.py", alias),
		of(w, old, "behind a version test", "", root, from("12")+loadA, "a.py", "from . import b", "b.py", alias),
		of(w, old, "behind too low a test", "error", root, from("11")+loadA, "a.py", alias),
		of(w, old, "a version test in a function", "", root, "import sys\ndef f():\n if sys.version_info >= (3, 12):\n  "+loadA, "a.py", alias),
		of(with("Requires-Python: >=3.12.4"), old, "a floor that fits", "", root, alias+"import tomllib"),
		of(with("Requires-Python: >3.11"), old, "a floor that admits 3.11.1", "error", root, alias),
		of(with("Requires-Python: >=2.7"), old, "a floor below 3.8", "", root, "(a := 1)\nimport importlib.metadata"),
		of(wheel{Meta: floor, Tag: "py312-none-any"}, old, "a tag that fits", "", root, alias),
		of(w, old, "a module", "error "+demoWheel+":demo/__init__.py:1: demo imports tomllib, which needs Python 3.11", root, "import tomllib"),
		of(w, old, "a submodule", "imports wsgiref.types,", root, "from wsgiref import types, util"),
		of(w, old, "a module behind a test", "", root, from("11")+"import tomllib\ntry: import tomllib\nexcept ImportError: pass"),
		of(needing("tomli"), old, "a backport of another name", "error", root, "import tomllib"),
		of(with("Requires-Python: >=3.8\nRequires-Dist: graphlib-backport"), old, "a backport", "", root, "import graphlib"),
		of(with("Requires-Python: >=3.8\nRequires-Dist: backports.zoneinfo"), old, "a backport in a namespace", "warning", root, "import zoneinfo"),
		alone(old, "an sdist alone", texts{"demo/__init__.py": alias}, "error"),

		of(w, removed, "cgi", "demo imports cgi, which Python 3.13 removed", root, "import cgi"),
		of(with("Requires-Python: >=3.9,<3.13"), removed, "a ceiling", "", root, "import cgi"),
		of(needing("setuptools"), removed, "supplied", "", root, "import distutils.core"),

		of(w, named, "relative", "error "+demoWheel+":demo/__init__.py:1: demo imports gone from demo.core,", root, "from .core import greet, gone", "a.py", "from .core import gone"),
		of(w, named, "absolute", "error", root, "from demo.core import gone"),
		of(w, named, "an empty module", "error", root, "from .a import b", "a.py", ""),
		of(w, named, "not reachable", "warning", "a.py", "from .core import gone"),
		of(w, named, "left out of __all__", "error", root, "from .a import c", "a.py", "from .b import *", "b.py", "__all__ = ['d']\nc = d = 1"),
		of(w, named, "a circle of stars", "error", root, "from .a import c", "a.py", "from .b import *", "b.py", "from .a import *"),
		of(w, named, "stars", "", root, "from .a import greet\nfrom .b import sep", "a.py", "from .core import *", "b.py", "from os import *"),
		of(w, named, "made at run time", "", root, "from .a import x\nfrom .b import x", "a.py", "def __getattr__(n): ...", "b.py", "globals().update(x=1)"),
		of(w, named, "set from outside", "", root, "from . import core\ncore.x = 1\nfrom .core import x"),
		of(w, named, "only for a type checker", "error", root, "from .a import x", "a.py", "if TYPE_CHECKING: x = 1"),
		of(w, named, "also for a type checker", "", root, "from .a import x", "a.py", "if TYPE_CHECKING: x = 1\nelse: x = 2"),
		of(points("[console_scripts]\na = demo.a:main"), "entry-point-object", "only in __main__", "error", "a.py", "if __name__ == '__main__':\n def main(): pass"),
		of(w, syntax, "in a packed environment", "", "lib/python3.9/site-packages/a.py", bad),
		of(w, named, "with warnings off", "error", root, "with warnings.catch_warnings():\n from .core import gone"),
		of(w, named, "expected to fail", "", root, "with raises(ImportError):\n from .core import gone"),
		of(w, named, "caught", "", root, "try:\n from .core import gone\nexcept ImportError: pass"),
		alone(named, "an sdist alone", texts{"demo/core.py": "a = 1"}, "error"),

		of(points("[console_scripts]\na = demo.core:main"), "entry-point-object", "renamed", `error `+demoWheel+":"+demoInfo+`entry_points.txt:2: the entry point "a" needs "main"`),
		of(points("[a]\nb = demo:greet.x\nc = demo:core\nd = demo.core"), "entry-point-object", "defined", ""),

		of(w, version, "stale", `error `+demoWheel+`:demo/__init__.py:1: __version__ is "1.2.2", but the metadata says 1.2.3`, root, "__version__ = '1.2.2'"),
		of(w, version, "imported", "error "+demoWheel+":demo/a.py:1:", root, "from .a import __version__", "a.py", "__version__ = '1.2.3.dev0'"),
		of(w, version, "renamed", "demo/a.py:1:", root, "from .a import version as __version__", "a.py", "__version__ = version = '1.2.2'"),
		of(w, version, "by another name", "demo/a.py:1:", root, "from .a import VERSION\n__version__ = VERSION", "a.py", "VERSION = '1.2.2'"),
		of(w, version, "by a star", "demo/a.py:1:", root, "from .a import *", "a.py", "__version__ = '1.2.2'\n__all__ = ['__version__']"),
		of(w, version, "not by a star", "", root, "from .a import *", "a.py", "__version__ = '1.2.2'"),
		of(w, version, "another version beside it", "", root, "__version__ = '1.2.3'\nversion = '4'"),
		of(w, version, "its start", "warning", root, "__version__ = '1.2'"),
		of(w, version, "no version", "warning", root, "__version__ = 'unknown'"),
		of(w, version, "another spelling", "", root, "__version__ = 'v1.2.3.0'", "a.py", "__version__ = '9'"),
		of(wheel{Meta: floor, Version: "1.2.3.post1"}, version, "a post-release", "", root, "__version__ = '1.2.3'"),
		of(w, version, "a fallback", "", root, "try:\n from .a import __version__\nexcept ImportError:\n __version__ = '0'"),
		alone(version, "a placeholder in an sdist", texts{"demo/__init__.py": "__version__ = '0.0.0'"}, "warning"),

		of(needing("click"), undeclared, "forgotten", "demo imports yaml,", root, "import click, os, yaml\nimport yaml.a"),
		of(needing("PyYAML\nRequires-Dist: pillow; extra == 'a'\nProvides-Extra: a"), undeclared, "loose names", "", root, "import yaml, PIL"),
		of(needing("odd-name"), undeclared, "a dependency that may have it", "", root, "import yaml"),
		of(w, undeclared, "optional", "", root, "try: import yaml\nexcept ImportError: pass", "a.py", "import click"),
		of(points("[pytest11]\na = demo.a"), undeclared, "a plug-in's host", "", root, "import pytest", "a.py", "import pluggy"),
		of(w, undeclared, "a copy on the path", "", root, "import yaml", "_vendor/yaml/__init__.py", ""),
		sibling("a sibling has it", "", "import unlike"),
		sibling("a sibling is only named so", "", "import other", "demo imports other,"),

		of(w, sometimes, "under an if", "demo may import demo.gone,", root, "if a:\n from demo.gone.b import c"),
		of(w, sometimes, "in a function", "warning", "a.py", "def f():\n from . import gone"),
		of(w, sometimes, "expected to be absent", "", root, "try: import demo.a\nexcept ImportError: pass\nif TYPE_CHECKING: import demo.b\nif c: import demo.win32"),
		alone("import-missing", "an sdist alone", texts{"demo/__init__.py": "import demo.gone"}, "warning"),
		alone("import-missing", "an sdist with an extension", texts{"demo/__init__.py": "import demo.fast", "demo/fast.pyx": ""}),
	}
}

func TestWheelsWithTheSameCodeShareAGraph(t *testing.T) {
	of := func(tag, source string) wheel { return wheel{Tag: tag, Add: texts{"demo/__init__.py": source}} }
	const alias = "type A = int"
	r := newRelease(ruleCase{files: files{
		of("cp310-cp310-win32", alias), of("cp311-abi3-win32", alias), of("cp312-cp312-win32", alias), of("cp39-cp39-win32", "a = 1"),
	}}.input(t))
	const message = "-win32.whl:demo/__init__.py:1: the module has a 'type' statement, which needs Python 3.12, but Requires-Python is \">=3.9\""
	expectFindings(t, each.Map(lookup("python-too-old").run(r), lookup("python-too-old").complete), fires("cp310"+message, "abi3"+message))
	all := programs.get(r.with(r.scope.Declare(needs(programs))))
	if all[0].graph != all[2].graph || all[0].graph == all[3].graph {
		t.Error("want one graph for the first three wheels, and another for the last")
	}
}
