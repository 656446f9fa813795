//go:build linux

package compare_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const pyproject = `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "demo"
version = "1.2.3"
readme = "README.rst"
requires-python = ">=3.9"
scripts = {demo = "demo.core:main"}

[tool.setuptools]
packages = {find = {exclude = ["tests"]}}
package-data = {"*" = ["*"]}
`

const readme = "demo\n====\n\nA *small* package.\n"

type files = map[string]string

// A release is a tagged commit, what was built from it, and what the index has.
// It starts sound, and a case changes it.
type release struct {
	t           *testing.T
	commit      files
	wheel       disttest.Wheel
	sdist       *disttest.Sdist // or none
	tag         string
	headers     string // more metadata
	description string
	dist, index files // more files, which replace those of the same name
}

func soundRelease(t *testing.T) *release {
	top := files{"pyproject.toml": pyproject, "README.rst": readme}
	r := &release{
		t: t, commit: top, sdist: &disttest.Sdist{Files: maps.Clone(top)}, tag: "v1.2.3", description: readme, dist: files{}, index: files{},
		wheel: disttest.Wheel{Files: files{}, Info: files{"entry_points.txt": "[console_scripts]\ndemo = demo.core:main\n"}},
	}
	r.add("demo/__init__.py", "from .core import greet\n")
	r.add("demo/core.py", "def greet(name):\n    return f'Hello, {name}!'\n\n\ndef main():\n    print(greet('you'))\n")
	r.add("demo/py.typed", "")
	r.add("demo/page.html", "<p>Hello</p>\n")
	return r
}

// add commits a file, and ships it.
func (r *release) add(name, content string) {
	r.commit[name] = content
	r.ship(name, content)
}

// ship puts a file in the wheel and the sdist.
func (r *release) ship(name, content string) {
	r.wheel.Files[name] = content
	if r.sdist != nil {
		r.sdist.Files[name] = content
	}
}

// extension is a stripped module for 64-bit ARM, so that no test runs it.
func extension() cross.Binary {
	return cross.Binary{Arch: "arm64", Exports: []string{"PyInit__fast"}, Flags: []string{"-s"}}
}

// compile makes the release one wheel for Linux, with this extension module.
func (r *release) compile(b cross.Binary) {
	r.sdist, r.wheel.Tag = nil, "cp39-abi3-manylinux_2_28_aarch64"
	r.ship("demo/_fast.abi3.so", cross.ELF(r.t, b))
}

func (r *release) compileForMac(oldest string) {
	b := extension()
	b.OS, b.Flags = "macos "+oldest, nil
	r.sdist, r.wheel.Tag = nil, "cp39-abi3-macosx_11_0_arm64"
	r.ship("demo/_fast.abi3.so", cross.MachO(r.t, b))
}

// builtWheel returns the wheel with its metadata.
func (r *release) builtWheel() disttest.Wheel {
	w := r.wheel
	w.Meta = r.headers + "Description-Content-Type: text/x-rst\n\n" + r.description
	return w
}

// write returns a new checkout, with the built files in dist and the index's in index.
func (r *release) write() string {
	dir := r.t.TempDir()
	put := func(folder string, all files) {
		for name, content := range all {
			path := filepath.Join(dir, folder, name)
			must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
			must(r.t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	put(".", r.commit)
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm release", "tag " + r.tag} {
		git := exec.CommandContext(r.t.Context(), need.Program(r.t, "git"), strings.Fields(args)...)
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			r.t.Fatalf("%s: %v\n%s", git, err, out)
		}
	}
	wheel := r.builtWheel()
	put("dist", files{wheel.FileName(): string(wheel.Bytes())})
	if r.sdist != nil {
		r.sdist.Meta = wheel.Meta
		put("dist", files{r.sdist.FileName(): string(r.sdist.Bytes())})
	}
	put("dist", r.dist)
	put("index", r.index)
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
