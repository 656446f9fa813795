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

// Tool returns the path of a program in the conda environment that .ci/run
// makes and names in SKILLGATE_TEST_TOOLS.
func Tool(t testing.TB, name string) string {
	t.Helper()
	prefix := os.Getenv("SKILLGATE_TEST_TOOLS")
	if prefix == "" {
		Missing(t, "SKILLGATE_TEST_TOOLS does not name an environment with %s; .ci/run makes one", name)
	}
	path := filepath.Join(prefix, "bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "%v", err)
	}
	return path
}
