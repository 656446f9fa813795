package deep

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
)

func TestBuildCause(t *testing.T) {
	const failed = "error: command '/usr/bin/gcc' failed with exit code 1"
	header := func(include string) string {
		return "a.c:1:10: fatal error: " + include[1:len(include)-1] + ": No such file or directory\n    1 | #include " + include + "\n"
	}
	sdist := &dist.Archive{Project: "demo", Members: []dist.Member{{Name: "demo-1/a.c"}, {Name: "demo-1/table.c"}}}
	for _, c := range []struct{ log, err, setup, needs, line string }{
		{header("<Python.h>"), failed, "", "Python's headers", "Python.h"},
		{header(`"Python.h"`), failed, "", "Python's headers", "Python.h"},
		{header("<zlib.h>"), failed, "", "a system library", "zlib.h"},
		{header(`"yaml.h"`), failed, `libraries=["yaml"]`, "a system library", "yaml.h"},
		{header(`"own.h"`), failed, `libraries=["m"]`, "", "own.h"},
		{header(`"table.h"`), failed, `libraries=["yaml"]`, "", "table.h"},
		{header("<demo/api.h>"), failed, "", "", "api.h"},
		{"cc1: fatal error: b.c: No such file or directory", failed, `libraries=["z"]`, "", "b.c"},
		{"a.c:3:1: error: expected ';'", failed, "", "", "expected ';'"},
		{"/usr/bin/ld: cannot find -lpq", failed, "", "a system library", "-lpq"},
		{"", "error: command 'gcc' failed: No such file or directory", "", "a compiler", "gcc"},
		{"error: no matching package named `pyo3` found", "1", "", "Rust and its crates", "pyo3"},
		{"npm error code ENOTCACHED", "RuntimeError", "", "Node.js and its packages", "ENOTCACHED"},
		{"sh: 1: git: not found", "LookupError: no version", "", "", "no version"},
		{"Error: pg_config executable not found.", "1", "", "a program", "pg_config"},
		{"DeprecationWarning: find_executable\nprotoc not found.", "1", "", "a program", "protoc"},
		{"the table is missing", "1", "", "", "the table is missing"},
		{"  File \"setup.py\", line 1\n    check('urlopen error')\nValueError: bad", "ValueError: bad", "", "", "ValueError: bad"},
	} {
		needs, line := buildCause(buildAnswer{Error: c.err}, c.log, sdist, func() string { return c.setup })
		if needs != c.needs || !strings.Contains(line, c.line) {
			t.Errorf("%q, %q: got %q and %q, want %q and %q", c.log, c.err, needs, line, c.needs, c.line)
		}
	}
}

func TestSameModule(t *testing.T) {
	for _, c := range []struct {
		name, built, ours string
		same              bool
	}{
		{"a.py", "x = 1\n", "x = 1\r\n", true},
		{"a.py", "x = 1\n", "x = 2\n", false},
		{"a.py", "__version__ = '1.2.3'\n", "__version__ = '0.0.0'\n", true},
		{"_version.py", "# generated\nv = '1.2.3'\ncommit = None\n", "# generated\nv = '1.2.3'\ncommit = 'abc'\n", true},
		{"version.py", "v = '1.2.3'\nx = 1\n", "v = '1.2.3'\nx = 2\n", false},
	} {
		if got := sameModule(c.name, []byte(c.built), []byte(c.ours), "1.2.3"); got != c.same {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestParseBuildSystem(t *testing.T) {
	for pyproject, want := range map[string]string{
		"[":                              "is invalid",
		"[build-system]":                 "has no requires",
		"[build-system]\nrequires = 'a'": "is invalid",
		"[build-system]\nrequires = []\nbackend-path = ['..']": "outside the sdist",
	} {
		if _, err := parseBuildSystem([]byte(pyproject)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pyproject, err, want)
		}
	}
}
