package system

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestPathsLeaveOutSecrets(t *testing.T) {
	for _, secret := range []string{
		"/etc/shadow", "/etc/ssh/ssh_host_rsa_key", "/etc/ssl/private/key", "/etc/pki/tls/private/key",
		"/etc/environment", "/etc/pip.conf", "/etc/gitconfig", "/usr/src/app", "/root", "/run",
	} {
		for _, path := range Paths(true) {
			if strings.HasPrefix(secret+"/", path+"/") {
				t.Errorf("%s shows %s", path, secret)
			}
		}
	}
}

func TestAProjectUnderUsrIsNotShown(t *testing.T) {
	usr := t.TempDir()
	for _, dir := range strings.Fields("app app2 bin src local/app local/go local/lib local/src") {
		if err := os.MkdirAll(usr+"/"+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for private, want := range map[string]string{
		"elsewhere":     "app app2 bin local",
		"bin":           "app app2 bin local",
		"app":           "app2 bin local",
		"local/app/sub": "app app2 bin local/go local/lib",
		"local/src/x":   "app app2 bin local/app local/go local/lib",
	} {
		got := strings.ReplaceAll(strings.Join(installed(usr, []string{usr + "/" + private}), " "), usr+"/", "")
		if got != want {
			t.Errorf("with %s private, %q is shown, want %q", private, got, want)
		}
	}
}

// What is not always shown is exposed as a part of its interpreter.
func TestAlwaysShown(t *testing.T) {
	shown := strings.Fields("/usr /usr/local /usr/bin/python3 /usr/local/lib/python3.12 /bin/sh /lib64")
	hidden := strings.Fields("/ /usr/src/app/.venv /usr/home/me/.pyenv /usr/app /usr/local/app/.venv /usr/locale /library /opt")
	for _, name := range slices.Concat(shown, hidden) {
		if got := AlwaysShown(name); got != slices.Contains(shown, name) {
			t.Errorf("AlwaysShown(%q) = %v", name, got)
		}
	}
}
