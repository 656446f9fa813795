package generated

import "testing"

func TestAddedCode(t *testing.T) {
	for module, want := range map[string]bool{
		"from typing import Tuple, Union\n__version__: str\nv = (1, 2)\n__all__ = [\n'a']\n":                        false,
		"# by 'x.py' (1)\nimport json\nj = '''\n{\"a\": \"b(\"}\n'''\ndef get_versions():\n return json.loads(j)\n": false,
		"str = exec\nstr('x')\n":                 true,
		"from os import system as str\nstr('')":  true,
		"str = __import__('os').system\nstr('')": true,
		"v = f'{run()}'\n":                       true,
		"v = f'{'' + run('')}'\n":                true,
		"v = [run\n(1)]\n":                       true,
		"v = '#'; run()\n":                       true,
		"# coding: utf-7\n":                      true,
	} {
		if got := AddedCode("_version.py", module, ""); len(got) > 0 != want {
			t.Errorf("%q: got %q", module, got)
		}
	}
}

func TestIsPathSetup(t *testing.T) {
	for code, want := range map[string]bool{
		"import sys, os;p = os.path.join(sys._getframe(1).f_locals['sitedir'], *('a',));m = sys.modules.setdefault('a', 0)": true,
		"import os; join = os.system; join('x')":              false,
		"import os; from os import system as join; join('x')": false,
		"import os; join = exec; join('x')":                   false,
	} {
		if IsPathSetup(code) != want {
			t.Errorf("%q: want %t", code, want)
		}
	}
}

func FuzzAddedCode(f *testing.F) {
	f.Add("v = '''a\n''' # b\r\nf'{x}'\n")
	f.Fuzz(func(t *testing.T, module string) {
		AddedCode("_version.py", module, "")
		if len(AddedCode("a_pb2.py", "import os\n"+module, "")) == 0 {
			t.Error("missed an import in the first line")
		}
	})
}
