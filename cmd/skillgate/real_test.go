package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// acceptsUntilChanged gates real files, then each with one byte changed.
func acceptsUntilChanged(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		u, name := newUser(t), "dist/"+filepath.Base(path)
		u.write(name, string(data))
		u.run(0, "check")
		u.write(name, string(disttest.Corrupt(data)))
		mustContain(t, u.run(1, "check"), "[archive-damaged]")
	}
}

func TestDebianWheels(t *testing.T) {
	t.Parallel()
	acceptsUntilChanged(t, need.DebianWheels(t)...)
}

func TestEnsurepipWheels(t *testing.T) {
	t.Parallel()
	acceptsUntilChanged(t, need.Files(t, "lib/python3.12/ensurepip/_bundled/*.whl")...)
}

func TestFreshBuilds(t *testing.T) {
	python := need.Tool(t, "python")
	for _, backend := range []string{"flit_core.buildapi", "hatchling.build", "setuptools.build_meta"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			if err := os.CopyFS(u.dir, os.DirFS("../../testdata/demo")); err != nil {
				t.Fatal(err)
			}
			u.write("pyproject.toml", strings.Replace(u.read("pyproject.toml"), "flit_core.buildapi", backend, 1))
			if out, err := exec.Command(python, "-m", "build", "--no-isolation", u.dir).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			u.run(0, "check", "--tag", "v0.1.0")
			if p := u.record(); len(p.Files) != 2 || len(p.Findings) != 0 {
				t.Errorf("want a wheel and an sdist with no finding; got %+v and %+v", p.Files, p.Findings)
			}
			acceptsUntilChanged(t, u.path("dist/skillgate_demo-0.1.0-py3-none-any.whl"), u.path("dist/skillgate_demo-0.1.0.tar.gz"))
		})
	}
}
