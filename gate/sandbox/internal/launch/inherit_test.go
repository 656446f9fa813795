//go:build linux && (amd64 || arm64)

package launch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// A tool cache can hold a Python that finds its library only by LD_LIBRARY_PATH.
func TestMovedPythonFindsItsLibrary(t *testing.T) {
	need.Program(t, "cc")
	const build = `mkdir -p bin lib/python3.0
		echo 'int puts(const char *); int say(void) { return puts("found") < 0; }' | cc -shared -fPIC -o lib/libpython3.0.so -xc -
		echo 'int say(void); int main(void) { return say(); }' | cc -o bin/python3 -xc - -Llib -lpython3.0`
	cmd := exec.Command("sh", "-ec", build)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Python = filepath.Join(cmd.Dir, "bin", "python3")
		expect(t, name, spec, "found\n", "python3")
	})
}

func TestRelativePythonFromALinkedFolder(t *testing.T) {
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "real", "here"), 0o755))
	must(t, os.Symlink("real/here", filepath.Join(root, "link")))
	must(t, os.WriteFile(filepath.Join(root, "real", "python3"), []byte("#!/bin/sh\necho found\n"), 0o755))
	t.Chdir(filepath.Join(root, "link"))
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		spec.Python = "../python3"
		expect(t, name, spec, "found\n", "python3")
	})
}

func TestUmaskIsNotInherited(t *testing.T) {
	each(t, func(t *testing.T, name string, spec sandbox.Spec) {
		defer syscall.Umask(syscall.Umask(0o077))
		expect(t, name, spec, "0022\n", "sh", "-c", "umask")
	})
}
