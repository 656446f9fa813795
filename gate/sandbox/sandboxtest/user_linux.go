package sandboxtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// RunAsUser lets root run the calling top-level test again, this time as an
// ordinary user with the system's python3. For anyone else it does nothing.
func RunAsUser(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	name, _, _ := strings.Cut(t.Name(), "/")
	t.Run("as an ordinary user", func(t *testing.T) {
		const nobody = 65534
		dir := tempDir(t)
		must(t, os.Chown(dir, nobody, nobody))
		cmd := exec.CommandContext(t.Context(), copySelf(t, dir), "-test.v", "-test.run=^"+regexp.QuoteMeta(name)+"$")
		cmd.Dir = dir
		cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir}
		for _, key := range []string{"CI", "SKILLGATE_TEST_TOOLS"} {
			cmd.Env = append(cmd.Env, key+"="+os.Getenv(key))
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		out, err := cmd.CombinedOutput()
		switch report := string(out); {
		case err == nil && strings.Contains(report, "--- SKIP: "+name+" "):
			t.Skip(report)
		case err != nil || !strings.Contains(report, "--- PASS: "+name+" "):
			t.Errorf("as uid %d: %v\n%s", nobody, err, report)
		}
	})
}

// copySelf copies the test binary out of the build folder, which is root's
// alone. Another process writes it: were the file open here, a parallel test's
// fork could inherit it, and starting it would fail with "text file busy".
func copySelf(t *testing.T, dir string) string {
	self, err := os.Executable()
	must(t, err)
	path := filepath.Join(dir, filepath.Base(self))
	must(t, exec.CommandContext(t.Context(), "install", "-m", "755", self, path).Run())
	return path
}
