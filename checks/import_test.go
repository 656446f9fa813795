package checks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func importCases() []ruleCase {
	// of adds pairs of a name in demo/ and its source to the default wheel.
	of := func(name, want string, pairs ...string) ruleCase {
		add := texts{}
		for i := 0; i < len(pairs); i += 2 {
			add["demo/"+pairs[i]] = pairs[i+1]
		}
		c := ruleCase{rule: "import-missing", name: name, files: files{wheel{Add: add}}, also: []string{"wheel-bytecode", "native-module"}}
		if want != "" {
			c.fires = fires(want)
		}
		return c
	}
	const root, gone = "__init__.py", "import demo.gone\n"
	stale := wheel{Add: texts{"demo/__init__.py": gone}}
	var names strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&names, "n%d = 1\n", i)
	}
	beside := func(meta string) files {
		return files{wheel{Meta: meta, Add: texts{"demo/__init__.py": "import yaml.a"}}, sdist{Meta: meta, Add: texts{"yaml/__init__.py": ""}}}
	}
	inSdist := func(name, module, source string) ruleCase {
		return ruleCase{
			rule: "import-missing", name: name, fires: fires("error"), also: []string{"files-left-out"},
			files: files{wheel{Add: texts{"demo/" + module: source}}, sdist{Add: texts{"demo/gone.py": ""}}},
		}
	}
	flavour := wheel{Name: "demo-gpu", Files: texts{"demo/__init__.py": gone, "demo/gone.py": ""}}
	return []ruleCase{
		of("after many names", "error", root, names.String()+gone),
		of("past the limit", "not checked", "a.py", strings.Repeat("import os\n", 200_000)),
		of("above the top", "outside any package", root, "from .. import a"),
		{rule: "import-missing", name: "left in the sdist", files: beside("Requires-Dist: click"), fires: fires("error " + demoWheel + ":demo/__init__.py:1: demo imports yaml,")},
		{rule: "import-missing", name: "a copy of a dependency", files: beside("Requires-Dist: PyYAML")},
		of("absolute", "error "+demoWheel+":demo/__init__.py:2: demo imports demo.forge,", root, "import os\nfrom demo.forge.client import C\nimport demo.forge.b"),
		of("relative", "demo.sub imports demo.gone", "sub/__init__.py", "from ..gone import a"),
		of("a submodule by name", "error", root, "from . import core, gone\ngone.run()"),
		of("by name from elsewhere", "error", "cli.py", "from demo import greet, gone"),
		of("only a stub", "error", root, gone, "gone.pyi", ""),
		of("despite a copy of six", "error", root, "from . import six\n"+gone, "six.py", "sys.meta_path.append(x)"),
		of("a test that is loaded", "error", root, "from .tests import a", "tests/a.py", gone),
		of("a look at the finders", "error", root, "x = list(sys.meta_path)\n"+gone),
		of("an alias that comes too late", "error", root, gone+"sys.modules['demo.old'] = x"),
		of("a word that only sounds like a hook", "error", root, "from wrapt import register_post_import_hook\n"+gone),
		of("a compiled twin", "error", root, "from . import a", "a.py", "import demo._gone", "a.abi3.so", ""),
		of("optional and for a type checker", "warning", "a.py", "if HAS or TYPE_CHECKING:\n from . import b", "b.py", gone),
		of("a package of data", "error", "data/__init__.py", "", "data/load.py", gone),
		of("named for a type checker", "error", "a.py", "if TYPE_CHECKING:\n from . import b", "b.py", gone),
		of("from the checkout's src", "demo imports src,", root, "from src.demo.core import greet"),
		of("a bundled test", "warning", "tests/a.py", gone),
		of("vendored", "warning", "_vendor/a.py", gone),
		of("dead code", "warning", "a/b/c.py", gone),
		of("deep but used", "error", "a/b/c.py", gone, "cli.py", "def f():\n from .a.b import c"),
		of("behind an optional import", "warning", root, "try:\n from . import fast\nexcept ImportError: pass", "fast.py", gone),
		of("an alias made elsewhere", "warning", root, "from . import compat\n"+gone, "compat.py", "sys.modules['demo.gone'] = x"),
		of("optional", "", root, "try: import demo.a\nexcept E: pass\nif T:\n\timport demo.b\nwith suppress(E):\n import demo.c\ndef f(): x; import demo.d"),
		of("text", "", root, "'''\n"+gone+"'''\n# "+gone),
		of("attributes", "", root, "a = 1\nfrom . import a", "b.py", "import demo\ndemo.c = 1", "d.py", "from . import a, c, __doc__"),
		of("lazy attributes", "", root, "def __getattr__(name): ...", "a.py", "from . import b"),
		of("pkgutil", "", root, "__path__ = extend_path(__path__, __name__)\n"+gone),
		of("pkg_resources", "", root, "__import__('pkg_resources').declare_namespace(__name__)", "a.py", gone),
		of("a hook", "", root, "import demo.extern.six", "extern/__init__.py", "sys.meta_path.append(x)"),
		of("fake submodules", "", root, "from .six.moves import a", "six.py", "__path__ = []"),
		of("a finder added once", "", root, "if x not in sys.meta_path: sys.meta_path.append(x)\n"+gone),
		of("sys by another name", "", root, "import sys as _s\n_s.modules['demo.gone'] = x\n"+gone),
		of("pyximport", "", root, "import pyximport; pyximport.install()\n"+gone, "gone.pyx", ""),
		of("__init__ by name", "", "a.py", "from .__init__ import greet"),
		of("a folder of data", "", "data/a.py", gone),
		of("a hidden fallback", "warning", root, "from . import _a", "_a.py", "import demo._gone", "_a.abi3.so", ""),
		of("bytecode", "", root, gone, "gone.pyc", ""),
		of("another platform", "", "_pswindows.py", gone),
		of("templates", "", "my-app/a.py", gone, "b.py", gone+"from {{ name }} import a"),
		{rule: "import-missing", name: "a hook in a .pth file", fires: fires("warning"), files: files{wheel{Add: texts{"demo/__init__.py": gone, "a.pth": "import _a", "_a.py": "sys.modules['demo.gone'] = x"}}}},
		{rule: "import-missing", name: "a namespace's words", fires: fires("error"), files: files{wheel{Name: "acme-testing", Files: texts{"acme/testing/__init__.py": "from .gone import a"}}}},
		{rule: "import-missing", name: "below a pkgutil namespace", fires: fires("error"), files: files{wheel{Name: "acme-a", Files: texts{
			"acme/__init__.py": "__path__ = extend_path(__path__, __name__)", "acme/a/__init__.py": "import acme.b\nfrom .gone import a",
		}}}},
		{rule: "import-missing", name: "only another flavour", fires: fires("error " + demoWheel), files: files{stale, flavour}},
		{rule: "import-missing", name: "two more flavours", fires: fires("error " + demoWheel), files: files{stale, flavour, wheel{Name: "demo-rocm", Files: flavour.Files}}},
		{rule: "import-missing", name: "a shared __init__.py", files: files{
			wheel{Name: "web", Files: texts{"acme/__init__.py": "# Acme", "acme/web.py": "import acme.base"}},
			wheel{Name: "base", Files: texts{"acme/__init__.py": "# Acme", "acme/base.py": "a = 1"}},
		}},
		{rule: "import-missing", name: "six and a .pth file", fires: fires("error"), files: files{wheel{Add: texts{"demo/__init__.py": gone, "a.pth": "/a", "demo/six.py": "sys.meta_path.append(x)"}}}},
		{rule: "import-missing", name: "a flavour that it requires", files: files{wheel{Meta: "Requires-Dist: demo-gpu", Add: stale.Add}, flavour}},
		{rule: "import-missing", name: "a dependency with a longer name", files: beside("Requires-Dist: strictyamlish"), fires: fires("error")},
		{rule: "import-missing", name: "a dependency of the family", files: beside("Requires-Dist: demo-core"), fires: fires("error")},
		inSdist("after a star import", root, "from .core import *\nfrom . import gone"),
		inSdist("an attribute of something else", "a.py", "args.gone = 1\nfrom . import gone"),
		inSdist("no platform's module", "sliding_windows.py", gone),
		{rule: "import-missing", name: "a namespace", files: files{wheel{Files: texts{"acme/a/__init__.py": "import acme.b\nfrom .. import c"}}}},
		{rule: "import-missing", name: "a sibling", files: files{stale, wheel{Name: "other", Files: texts{"demo/gone.py": ""}}}},
		{rule: "import-missing", name: "only the other wheel", files: files{stale, wheel{Tag: "py2-none-any", Add: texts{"demo/gone.py": ""}}}, fires: fires("error " + demoWheel)},
		{rule: "import-missing", name: "in the sdist", files: files{stale, sdist{Add: texts{"demo/gone.py": ""}}}, fires: fires("though the sdist does"), also: []string{"files-left-out"}},
	}
}

func TestImportsPastTheLimitBlock(t *testing.T) {
	defer func(limit int) { facts.Python.MaxKept = limit }(facts.Python.MaxKept)
	facts.Python.MaxKept = 1
	in := ruleCase{}.input(t)
	expectFindings(t, Run(in).Findings, fires("error ::0: the wheels' imports are past the limit"))
}

func TestModuleTooLargeToScanWarns(t *testing.T) {
	defer func(limit int64) { facts.Python.MaxSize = limit }(facts.Python.MaxSize)
	facts.Python.MaxSize = 1 << 20
	c := ruleCase{files: files{wheel{Add: texts{"demo/big.py": strings.Repeat("#", 1<<20+1), "demo/fits.py": strings.Repeat("#", 1<<20)}}}}
	expectFindings(t, Run(c.input(t)).Findings, fires("warning "+demoWheel+":demo/big.py:0: the module's imports were not checked: it is past the limit of 1 MiB"))
}

func TestExtensionsAreModules(t *testing.T) {
	c := ruleCase{files: files{wheel{Add: texts{
		"demo/__init__.py": "from . import _a\nfrom ._b.sub import c",
		"demo/_a.abi3.so":  "", "demo/_b.cp312-win_amd64.pyd": "",
	}}}}
	expectFindings(t, lookup("import-missing").run(newRelease(c.input(t))), nil)
}

func TestRealWheelsHaveSoundContents(t *testing.T) {
	for _, name := range need.DebianWheels(t) {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		r := newRelease(ruleCase{files: files{rawFile{filepath.Base(name), data}}}.input(t))
		for _, rule := range append(layoutRules(), importRules()...) {
			expectFindings(t, lookup(rule.ID).run(r), nil)
		}
	}
}
