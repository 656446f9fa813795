package docker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOtherEnginesAreNamed(t *testing.T) {
	for want, info := range map[string]string{
		"runs Podman":                          `{"host": {"buildahVersion": "1.28.2", "os": "linux", "security": {"seccompEnabled": true}}, "version": {"Os": "linux"}}`,
		"names no OSType":                      `{}`,
		`runs "windows" containers: switch it`: `{"OSType": "windows"}`,
		"has no seccomp":                       `{"OSType": "linux"}`,
	} {
		dir := t.TempDir()
		script := "#!/bin/sh\necho a notice >&2\necho " + quote(info) + "\n"
		must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o755))
		refused(t, Options{Environ: []string{"PATH=" + dir}, Image: "sha256:" + strings.Repeat("0", 64)}, true, want)
	}
}
