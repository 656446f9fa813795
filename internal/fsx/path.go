package fsx

import (
	"os"
	"path/filepath"
	"slices"
)

// Resolve returns the absolute path with every link followed, as far as the
// path exists.
func Resolve(path string) string {
	if !filepath.IsAbs(path) {
		// Not filepath.Abs, which would fold "link/.." away before it is followed.
		if dir, err := os.Getwd(); err == nil {
			path = dir + string(filepath.Separator) + path
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	path = filepath.Clean(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Within returns path relative to dir, with slashes, if it is dir or is
// below it.
func Within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(Resolve(dir), Resolve(path))
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Overlap reports whether one path is, or is below, the other.
func Overlap(a, b string) bool {
	_, below := Within(a, b)
	_, above := Within(b, a)
	return below || above
}

// Exists reports whether there is anything at path, even a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Below reports whether path is dir or is below it, by their names alone.
func Below(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// BelowAny reports whether path is Below one of dirs.
func BelowAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Below(path, dir) })
}
