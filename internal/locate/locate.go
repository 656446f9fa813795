// Package locate says where the checkout and the configuration are looked for.
package locate

import (
	"path"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/fsx"
)

// LockName is the name of the lock, which lies beside the configuration.
const LockName = "skillgate.lock"

// Checkout returns the top of the git checkout that contains dir, or "".
func Checkout(dir string) string {
	for dir = fsx.Resolve(dir); !fsx.Exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// ConfigDirs lists the folders in which a configuration is looked for: dir, and
// then each parent up to the checkout's top, so that a repository's config does
// not vanish in a subfolder. All are relative to the top, with slashes.
func ConfigDirs(dir string) []string {
	dirs := []string{path.Clean(dir)}
	for dir = dirs[0]; dir != path.Dir(dir); dirs = append(dirs, dir) {
		dir = path.Dir(dir)
	}
	return dirs
}

// ConfigNames lists the names that a configuration in dir may have.
func ConfigNames(dir string) []string {
	return []string{path.Join(dir, "skillgate.yml"), path.Join(dir, "skillgate.yaml")}
}
