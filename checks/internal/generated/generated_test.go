package generated

import (
	"slices"
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	tree := strings.Fields("src/a/core.py src/a/__init__.py src/a/version.py src/a/fast.pyx src/a/config.py.in src/a/wrap.i src/a/v.py")
	for _, c := range []struct{ file, text, written, not string }{
		{"setup.cfg", "", "PKG-INFO a.egg-info/SOURCES.txt src/a/fast.c src/a/config.py src/a/wrap.py src/a/_version.py src/a/m_pb2.py", "src/a/version.py src/a/new.py src/a/other.c"},
		{"pyproject.toml", "[tool.setuptools_scm]\nwrite_to = 'src/a/v.py'", "src/a/v.py", "src/b/v.py"},
		{"pyproject.toml", "[tool.pdm.version]\nwrite_to = 'a/v.py'", "src/a/v.py", "src/aa/v.py"},
		{"pyproject.toml", "[tool.hatch.build.targets.wheel.hooks.vcs]\nversion-file = 'src/a/v.py'", "src/a/v.py", ""},
		{"hatch.toml", "[build]\nartifacts = ['/src/a/', '*.js']", "src/a/new.py b/c.js", "b/c.py"},
		{"pyproject.toml", "[[tool.scikit-build.generate]]\npath = 'a/v.py'", "src/a/v.py", ""},
		{"pyproject.toml", "[tool.poetry-dynamic-versioning.files.'a/v.py']\ninitial-content = 'x'", "src/a/v.py", ""},
		{"pyproject.toml", "[build-system]\nbuild-backend = 'maturin'", "b/__init__.py", "src/a/__init__.py"},
		{"pyproject.toml", "[tool.setuptools_scm\nwrite_to = 'src/a/v.py'", "", "src/a/v.py"},
		{"setup.cfg", "[versioneer]\nversionfile_source = src/a/v.py\n", "src/a/v.py", ""},
		{"setup.py", `setup(use_scm_version={"write_to": "src/a/v.py"})`, "src/a/v.py", ""},
		{"setup.py", `open(join("a", "v.py"), "w"); open("__init__.py")`, "src/a/v.py", "src/a/__init__.py"},
		{"setup.py", `open("src/a/v.py").read()`, "", "src/a/v.py"},
	} {
		p := Project{[]Declared{Parse(c.file, []byte(c.text))}, func(name string) bool { return slices.Contains(tree, name) }}
		for name := range strings.FieldsSeq(c.written + " " + c.not + " src/a/core.py") {
			if want := slices.Contains(strings.Fields(c.written), name); p.Writes(name) != want {
				t.Errorf("with %s %q, Writes(%q) = %v", c.file, c.text, name, !want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[tool.hatch.build]\nartifacts = ['a/*']\nwrite_to = 'a.py'")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range BuildFiles {
			if d := Parse(name, []byte(text)); len(d.written) > maxGlobs || len(d.added) > maxGlobs {
				t.Errorf("%s gave too many globs", name)
			}
		}
	})
}
