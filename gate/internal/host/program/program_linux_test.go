package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// machine makes files under a fresh root, which @ stands for. Text that starts
// with "-> " makes a link. The working directory becomes @/ws.
func machine(t *testing.T, files ...map[string]string) (at func(string) string) {
	root := realPath(t.TempDir())
	at = strings.NewReplacer("$@", "$@", "@", root).Replace
	for _, set := range append(files, map[string]string{"ws/secret": "", "home/secret": ""}) {
		for name, text := range set {
			path := filepath.Join(root, name)
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			if target, ok := strings.CutPrefix(at(text), "-> "); ok {
				must(t, os.Symlink(target, path))
			} else {
				must(t, os.WriteFile(path, []byte(at(text)), 0o755))
			}
		}
	}
	t.Chdir(at("@/ws"))
	return at
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func cpython(prefix, version string) map[string]string {
	name := "python" + version[:strings.LastIndex(version, ".")]
	return map[string]string{
		prefix + "/bin/" + name:                       "binary",
		prefix + "/bin/python3":                       "-> " + name,
		prefix + "/lib/" + name + "/os.py":            "",
		prefix + "/include/" + name + "/patchlevel.h": `#define PY_VERSION "` + version + `"`,
	}
}

func TestLayouts(t *testing.T) {
	type files = map[string]string
	const base = "@/py/bin @/py/include @/py/lib"
	const pyenvShim = "#!/bin/sh\nPYENV_ROOT=; exit 1"
	for _, c := range []struct {
		about                 string
		files                 files
		name, python, env     string
		path, expose, version string
		fault                 string
	}{
		{about: "a prefix", env: "PATH=.:bin:@/ws/secret:@/py/bin", files: files{"ws/python3": "", "ws/bin/python3": "", "py/.condarc": ""},
			path: "@/py/bin/python3", expose: base, version: "Python 3.12.4"},
		{about: "a link in ~/.local/bin", env: "PATH=@/home/.local/bin", files: files{"home/.local/bin/python3": "-> ../../../py/bin/python3"},
			path: "@/py/bin/python3.12", expose: "@/home/.local/bin/python3 " + base, version: "Python 3.12.4"},
		{about: "installed into ~/.local", env: "PATH=@/home/.local/bin", files: cpython("home/.local", "3.13.1"),
			path: "@/home/.local/bin/python3", expose: "@/home/.local/bin/python3 @/home/.local/bin/python3.13 @/home/.local/lib/python3.13", version: "Python 3.13.1"},
		{about: "a lone binary", name: "jq", env: "PATH=@/home/bin", files: files{"home/bin/jq": "", "home/bin/other": "", "home/lib/x": ""},
			path: "@/home/bin/jq", expose: "@/home/bin/jq"},
		{about: "a venv on a linked prefix", python: "@/ws/v/bin/python", files: files{"minor": "-> py", "ws/v/pyvenv.cfg": "", "ws/v/bin/python": "-> @/minor/bin/python3"},
			path: "@/ws/v/bin/python", expose: "@/minor/bin @/minor/include @/minor/lib " + base + " @/ws/v/bin @/ws/v/pyvenv.cfg", version: "Python 3.12.4"},
		{about: "the workspace as a venv", env: "PATH=@/ws/bin", files: files{"ws/pyvenv.cfg": "home = @/py/bin", "ws/bin/python3": "copy", "ws/lib/python3.12/x": "", "ws/lib/mine": ""},
			path: "@/ws/bin/python3", expose: base + " @/ws/bin/python3 @/ws/lib/python3.12 @/ws/pyvenv.cfg", version: "Python 3.12.4"},
		{about: "a venv whose lib leads home", env: "PATH=@/v/bin", files: files{"v/pyvenv.cfg": "", "v/bin/python3": "-> @/py/bin/python3", "v/lib": "-> @/home"},
			path: "@/v/bin/python3", expose: base + " @/v/bin @/v/pyvenv.cfg", version: "Python 3.12.4"},
		{about: "a console script", name: "tool", env: "PATH=@/home/bin", files: files{"home/bin/tool": "#!/bin/sh\n'''exec' \"@/py/bin/python3\" \"$0\" \"$@\"\n"},
			path: "@/home/bin/tool", expose: "@/home/bin/tool " + base},
		{about: "node, and python3 for it", name: "node", env: "PATH=@/nvm/bin:@/py/bin", files: files{"nvm/bin/node": "", "nvm/etc/npmrc": "",
			"nvm/include/node/node_version.h": "#define NODE_MAJOR_VERSION 20\n#define NODE_MINOR_VERSION 1\n#define NODE_PATCH_VERSION 0"},
			path: "@/nvm/bin/node", expose: "@/nvm/bin @/nvm/include " + base, version: "Node.js v20.1.0"},
		{about: "pyenv's newest patch", env: "PATH=@/e/shims", files: files{"e/shims/python3": pyenvShim, "e/version": "2", ".python-version": "# ours\r\n../../home\n3.12\r\n",
			"e/versions/3.12.10": "-> @/py", "e/versions/3.12.9/bin/python3": ""},
			path: "@/py/bin/python3", expose: base, version: "Python 3.12.4"},
		{about: "pyenv's system", env: "PATH=@/e/shims:@/py/bin PYENV_VERSION=system", files: files{"e/shims/python3": pyenvShim, "e/version": "3", "e/versions/3/bin/python3": ""},
			path: "@/py/bin/python3", expose: base, version: "Python 3.12.4"},
		{about: "pyenv without the version", env: "PATH=@/e/shims:@/py/bin PYENV_VERSION=4", files: files{"e/shims/python3": pyenvShim, "e/versions/3/x": ""}, fault: "leads to no interpreter"},
		{about: "another shim", env: "PATH=@/asdf/shims", files: files{"asdf/shims/python3": "#!/bin/sh\n[ $1 = -I ] && echo @/py/bin/python3"},
			path: "@/py/bin/python3", expose: base, version: "Python 3.12.4"},
		{about: "a helper's #! line", name: "/in/run", env: "PATH=@/none", files: files{"skill/run": "#!@/py/bin/python3"}, path: "/in/run"},
		{about: "a relative name", name: "./run", env: "PATH=@/py/bin", path: "./run", expose: base},
		{about: "a helper's python3", env: "PATH=@/skill:@/link", files: files{"skill/python3": "", "link/python3": "-> @/skill/python3"}, fault: "python3 is not in PATH: install Python"},
		{about: "a missing prepared Python", python: "@/gone", fault: "prepared Python"},
		{about: "a script that names itself", name: "@/loop", files: files{"loop": "#!@/loop"}, fault: "too many scripts"},
	} {
		t.Run(c.about, func(t *testing.T) {
			at := machine(t, cpython("py", "3.12.4"), c.files)
			q := Query{Name: at(c.name), Python: at(c.python), Environ: strings.Fields(at(c.env + " HOME=@/home")),
				Dirs:   sandbox.Dirs{Volumes: map[string]string{"skill": at("@/skill")}},
				Inside: sandbox.Dirs{Volumes: map[string]string{"skill": "/in"}}}
			if q.Name == "" {
				q.Name = "python3"
			}
			got, err := Resolve(t.Context(), q)
			if c.fault != "" {
				if err == nil || !strings.Contains(err.Error(), c.fault) {
					t.Errorf("error %v, want %q", err, c.fault)
				}
				return
			}
			must(t, err)
			if got.Path != at(c.path) || got.Version != c.version || strings.Join(got.Expose, " ") != at(c.expose) {
				t.Errorf("got %+v\nwant %s, %q, %s", got, at(c.path), c.version, at(c.expose))
			}
		})
	}
}

// confined runs a program with only what Resolve lists, and returns its output.
func confined(t *testing.T, q Query, args ...string) (Program, string) {
	t.Helper()
	p, err := Resolve(t.Context(), q)
	must(t, err)
	argv := []string{"--unshare-user", "--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache", "--dev", "/dev", "--ro-bind", "/proc", "/proc"}
	for _, path := range append([]string{"/usr", "/bin", "/lib", "/lib64"}, p.Expose...) {
		if target, err := os.Readlink(path); err == nil {
			argv = append(argv, "--symlink", target, path)
		} else {
			argv = append(argv, "--ro-bind-try", path, path)
		}
	}
	bwrap := need.Program(t, "bwrap")
	if out, err := exec.Command(bwrap, "--unshare-user", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		need.Missing(t, "bwrap does not work here: %s", out)
	}
	cmd := exec.Command(bwrap, slices.Concat(argv, []string{p.Path}, args)...)
	cmd.Env = []string{"PATH=" + strings.Join(append(p.Bin, "/usr/bin"), ":"), "LD_LIBRARY_PATH=" + p.Env["LD_LIBRARY_PATH"]}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%+v: %v\n%s", p, err, out)
	}
	return p, strings.TrimSpace(string(out))
}

const describe = "import ssl, zlib, sys, platform; print('Python', platform.python_version(), sys.prefix)"

func TestRealPythons(t *testing.T) {
	for name, find := range map[string]func(*testing.T) string{
		"system": func(t *testing.T) string { return need.Program(t, "/usr/bin/python3") },
		"user's": func(t *testing.T) string { return need.Program(t, "python3") },
		"conda":  func(t *testing.T) string { return need.Tool(t, "python3") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			python := find(t)
			check := func(python string) Program {
				want, err := exec.Command(python, "-c", describe).Output()
				must(t, err)
				env := append(os.Environ(), "PATH="+filepath.Dir(python)+":"+os.Getenv("PATH"))
				p, got := confined(t, Query{Name: "python3", Environ: env}, "-c", describe)
				if got+"\n" != string(want) || !strings.HasPrefix(got, p.Version+" /") {
					t.Errorf("%s is %q confined, %q free, and recorded as %q", python, got, want, p.Version)
				}
				return p
			}
			resolved := check(python).Path
			for _, how := range []string{"--symlinks", "--copies"} {
				venv := filepath.Join(t.TempDir(), "a [venv]")
				must(t, exec.Command(resolved, "-m", "venv", "--without-pip", how, venv).Run())
				check(venv + "/bin/python3")
			}
		})
	}
}

// A tool cache holds a Python that was built for another folder.
func TestMovedPython(t *testing.T) {
	need.Program(t, "python3")
	original, err := Resolve(t.Context(), Query{Name: "python3", Environ: os.Environ()})
	must(t, err)
	binary := realPath(original.Path)
	shared := globDir(filepath.Join(prefixOf(binary), "lib"), "libpython3.*.so.1.0")
	if len(shared) == 0 {
		t.Skip("python3 has no shared library of its own")
	}
	at := machine(t, map[string]string{"cache/bin/python3": "-> " + filepath.Base(binary), "cache/lib/python3.0/os.py": ""})
	must(t, exec.Command("cp", binary, at("@/cache/bin")).Run())
	must(t, exec.Command("cp", shared[0], at("@/cache/lib")).Run())
	p, got := confined(t, Query{Name: "python3", Environ: []string{at("PATH=@/cache/bin")}}, "--version")
	if got != original.Version || p.Version != got {
		t.Errorf("it says %q and is recorded as %q, want %q", got, p.Version, original.Version)
	}
}

func TestRealConsoleScript(t *testing.T) {
	_, got := confined(t, Query{Name: "twine", Python: need.Tool(t, "python"), Environ: os.Environ()}, "--version")
	if !strings.HasPrefix(got, "twine version") {
		t.Error(got)
	}
}

func TestRealVersions(t *testing.T) {
	for name, args := range map[string][]string{
		"node": {"-p", "'Node.js ' + process.version"},
		"bash": {"-c", "echo bash ${BASH_VERSINFO[0]}.${BASH_VERSINFO[1]}"},
	} {
		need.Program(t, name)
		if p, want := confined(t, Query{Name: name, Environ: os.Environ()}, args...); p.Version != want {
			t.Errorf("Version = %q, want %q", p.Version, want)
		}
	}
}

func FuzzInterpreterOf(f *testing.F) {
	f.Add("#!/usr/bin/env -S A=b python3 -u\r\n")
	f.Add("#!/bin/sh\n'''exec' \"$(dirname -- \"$0\")\"/'python' \"$0\" \"$@\"\n")
	path := filepath.Join(f.TempDir(), "script")
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if got := interpreterOf(path); got != "" && !strings.HasPrefix(text, "#!") {
			t.Errorf("%q is no script, but names %q", text, got)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	for _, name := range []string{"python3", "/usr/bin/python3", "sh"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Resolve(b.Context(), Query{Name: name, Environ: os.Environ()})
				must(b, err)
			}
		})
	}
}
