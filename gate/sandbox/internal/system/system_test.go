package system

import (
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
