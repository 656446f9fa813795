//go:build linux

package compare_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/skillgate/skillgate/internal/testkit/cross"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// A kind is a row of the README's table.
type kind struct {
	title  string
	faults []fault
}

// A fault breaks a sound release. Its twin is that release, after twin if there is one.
type fault struct {
	name         string
	twin, breaks func(*release)
}

// The cases include one for each check that another tool makes by default.
var kinds = []kind{
	{"Python that fails: syntax, imports, commands", []fault{
		{"a syntax error", nil, code("VERSION = 1.2.3")},
		{"an import of a missing module", nil, code("import demo.gone")},
		{"an import of a missing name", code("from .core import main"), code("from .core import gone")},
		{"syntax too new for Requires-Python", nil, code("match greet:\n    case _:\n        pass")},
		{"an undeclared dependency", nil, code("import packaging")},
		{"an exception on import", nil, code("greet()")},
		{"a command whose function is gone", nil, adds("demo/core.py", "def greet(name):\n    return name\n")},
	}},
	{"Extensions that cannot load", []fault{
		{"another processor's", compiled, compiledWith(func(b *cross.Binary) { b.Arch = "x86_64" })},
		{"glibc newer than the tag", needsGlibc("2.28"), needsGlibc("2.36")},
		{"macOS newer than the tag", func(r *release) { r.compileForMac("11.0") }, func(r *release) { r.compileForMac("14.0") }},
		{"no init function", compiled, compiledWith(func(b *cross.Binary) { b.Exports = []string{"PyInit_other"} })},
		{"in a wheel for any platform", compiled, func(r *release) { r.wheel.Tag = "" }},
	}},
	{"Not the tagged source", []fault{
		{"a version that was not bumped", nil, func(r *release) { r.tag = "v1.2.4" }},
		{"an uncommitted edit", nil, func(r *release) { r.ship("demo/__init__.py", "from .core import greet\nDEBUG = True\n") }},
		{"an older wheel left in dist", nil, func(r *release) {
			old := r.builtWheel()
			old.Version = "1.2.2"
			r.dist[old.FileName()] = string(old.Bytes())
		}},
	}},
	{"Files left out", []fault{
		{"a wheel with no code", nil, func(r *release) { r.wheel.Files, r.wheel.Info = files{}, nil }},
		{"py.typed", nil, func(r *release) { delete(r.wheel.Files, "demo/py.typed") }},
		{"a data file", nil, func(r *release) { delete(r.wheel.Files, "demo/page.html") }},
		{"a file that the sdist's build reads", func(r *release) {
			for _, all := range []files{r.commit, r.sdist.Files} {
				all["setup.py"], all["NEWS.txt"] = "import setuptools\nopen('NEWS.txt').close()\nsetuptools.setup()\n", "News\n"
			}
		}, func(r *release) { delete(r.sdist.Files, "NEWS.txt") }},
	}},
	{"Uploads that PyPI refuses", []fault{
		{"a description that does not render", nil, func(r *release) { r.description += "\nSee `nowhere`_.\n" }},
		{"a misspelt classifier", header("Classifier: Topic :: Utilities"), header("Classifier: Topic :: Utilites")},
		{"a malformed dependency", nil, header("Requires-Dist: packaging >= one")},
		{"a dependency by URL", nil, header("Requires-Dist: other @ https://other.invalid/other.zip")},
		{"a file name that is taken", nil, func(r *release) {
			other := r.builtWheel()
			other.Add = files{"demo/other.py": ""}
			r.index[other.FileName()] = string(other.Bytes())
		}},
	}},
	{"Damaged or clashing files", []fault{
		{"a changed byte", nil, func(r *release) { r.dist[r.wheel.FileName()] = string(disttest.Corrupt(r.builtWheel().Bytes())) }},
		{"a stale hash in RECORD", nil, func(r *release) {
			r.wheel.Unrecorded, r.wheel.Files["demo/page.html"] = files{"demo/page.html": r.commit["demo/page.html"]}, "<p>Earlier</p>\n"
		}},
		{"names that differ only in case", nil, adds("demo/Core.py", "OTHER = 1\n")},
	}},
	{"Packed by mistake: keys, tests, leftovers", []fault{
		{"a private key", nil, func(r *release) {
			key, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(noise(ed25519.SeedSize))))
			must(r.t, err)
			r.ship("demo/id_ed25519", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		}},
		{"top-level tests", nil, inWheel("tests/test_core.py")},
		{"a top-level __init__.py", nil, inWheel("__init__.py")},
		{"a top-level text file", nil, inWheel("notes.txt")},
		{"a top-level folder of data", nil, inWheel("pictures/logo.svg")},
		{"bytecode", nil, inWheel("demo/__pycache__/core.cpython-312.pyc")},
		{".DS_Store", nil, func(r *release) { r.ship("demo/.DS_Store", "\x00\x00\x00\x01Bud1") }},
		{"a .git folder", nil, func(r *release) { r.sdist.Files[".git/"], r.sdist.Files[".git/HEAD"] = "", "ref: refs/heads/main\n" }},
	}},
	{"Untidy: odd names, duplicates, size, debug symbols", []fault{
		{"no description", nil, func(r *release) { r.description = "" }},
		{"two files with the same content", nil, adds("demo/copy.html", "<p>Hello</p>\n")},
		{"two top-level packages", nil, adds("second/__init__.py", "SECOND = 2\n")},
		{"a module that no import can name", nil, adds("demo/my-tool.py", "TOOL = 1\n")},
		{"a space in a name", nil, adds("demo/my page.html", "spaced")},
		{"a name that is not ASCII", nil, adds("demo/café.html", "accented")},
		{"a long path", nil, adds("demo/"+strings.Repeat("long", 52)+".html", "long")},
		{"both .yml and .yaml", adds("demo/a.yml", "a: 1\n"), adds("demo/b.yaml", "b: 2\n")},
		{"debug symbols", compiled, compiledWith(func(b *cross.Binary) { b.Flags = []string{"-g"} })},
		{"2,001 more files", nil, func(r *release) {
			for n := range 2001 {
				r.add(fmt.Sprintf("demo/%d.txt", n), fmt.Sprint(n))
			}
		}},
		{"51 MiB packed", nil, func(r *release) { r.add("demo/table.bin", noise(51<<20)) }},
		{"76 MiB unpacked", nil, func(r *release) {
			r.add("demo/table.bin", strings.Repeat(noise(1<<10)+strings.Repeat("\x00", 15<<10), 76<<6))
		}},
	}},
}

func adds(name, content string) func(*release) { return func(r *release) { r.add(name, content) } }

// code adds a statement to what the package runs on import.
func code(text string) func(*release) {
	return adds("demo/__init__.py", "from .core import greet\n"+text+"\n")
}

func header(line string) func(*release) { return func(r *release) { r.headers = line + "\n" } }

func inWheel(name string) func(*release) {
	return func(r *release) { r.wheel.Files[name] = "# " + name + "\n" }
}

func compiled(r *release) { r.compile(extension()) }

func compiledWith(change func(*cross.Binary)) func(*release) {
	return func(r *release) {
		b := extension()
		change(&b)
		r.compile(b)
	}
}

func needsGlibc(version string) func(*release) {
	return compiledWith(func(b *cross.Binary) {
		b.Needs = []cross.Need{{Name: "libc.so.6", Symbols: []string{"something@GLIBC_" + version}}}
	})
}

// noise is the same on every run, and does not compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return string(data)
}
