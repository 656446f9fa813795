// Package need lets a test ask for a real part. On a user's machine a missing
// part skips the test; in CI it fails the test, so that nothing goes unchecked.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something, saying what.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	why := fmt.Sprintf(format, args...)
	if os.Getenv("CI") != "" {
		t.Fatalf("required in CI: %s", why)
	}
	t.Skip(why)
}

// Program returns the path of a program in PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed", name)
	}
	return path
}

// Tool returns the path of a program that .ci/run installs from conda-forge.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return Files(t, "bin/"+name)[0]
}

// Files returns the matches of a pattern in the folder that .ci/run fills and
// names in SKILLGATE_TEST_TOOLS. There is one at least.
func Files(t testing.TB, pattern string) []string {
	t.Helper()
	prefix := os.Getenv("SKILLGATE_TEST_TOOLS")
	if prefix == "" {
		Missing(t, "SKILLGATE_TEST_TOOLS does not name a folder with %s; .ci/run makes one", pattern)
	}
	paths, _ := filepath.Glob(filepath.Join(prefix, pattern))
	if len(paths) == 0 {
		Missing(t, "%s has no %s", prefix, pattern)
	}
	return paths
}

// DebianWheels returns the wheels of pip, setuptools and wheel, as Debian ships them.
func DebianWheels(t testing.TB) []string {
	t.Helper()
	return Files(t, "debian/usr/share/python-wheels/*.whl")
}

// Wheelhouse returns a folder of real wheels: setuptools, wheel, hatchling,
// flit-core, readme_renderer and what they require.
func Wheelhouse(t testing.TB) string {
	t.Helper()
	return filepath.Dir(Files(t, "wheelhouse/readme_renderer-*.whl")[0])
}

// Docker returns the variables that lead the docker CLI to the engine that
// .ci/docker started, and the image there. They go after the test's own, and
// always set DOCKER_HOST, so that no test uses a default socket. Their PATH has
// that engine's CLI first.
func Docker(t testing.TB) (environ []string, image string) {
	t.Helper()
	host, image := os.Getenv("SKILLGATE_TEST_DOCKER_HOST"), os.Getenv("SKILLGATE_TEST_DOCKER_IMAGE")
	if host == "" || image == "" {
		Missing(t, "SKILLGATE_TEST_DOCKER_HOST and SKILLGATE_TEST_DOCKER_IMAGE are not set; `.ci/docker run COMMAND` sets them")
	}
	cli := Files(t, "docker/cli/docker")[0]
	return []string{
		"DOCKER_HOST=" + host,
		"DOCKER_CONTEXT=",
		"DOCKER_CONFIG=" + t.TempDir(),
		"PATH=" + filepath.Dir(cli) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}, image
}
