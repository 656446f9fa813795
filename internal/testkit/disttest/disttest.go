// Package disttest builds wheels and sdists from text, for tests. The zero
// value of each is a valid release of demo 1.2.3, and equal values give equal
// bytes. A value that cannot be built is a mistake in a test, and panics.
package disttest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	defaultName    = "demo"
	defaultVersion = "1.2.3"
)

// escape spells a project's name as file names and imports do.
func escape(name string) string {
	parts := strings.FieldsFunc(cmp.Or(name, defaultName), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.ToLower(strings.Join(parts, "_"))
}

func stem(name, version string) string {
	return escape(name) + "-" + cmp.Or(version, defaultVersion)
}

func defaultPackage(name string) map[string]string {
	return map[string]string{
		escape(name) + "/__init__.py": "\"\"\"A small package.\"\"\"\n\nfrom .core import greet\n\n__all__ = [\"greet\"]\n",
		escape(name) + "/core.py":     "def greet(name: str) -> str:\n    return f\"Hello, {name}!\"\n",
	}
}

func metadata(name, version, extra string) string {
	if extra != "" && !strings.HasSuffix(extra, "\n") {
		extra += "\n"
	}
	if !strings.Contains(extra, "Requires-Python:") {
		end := strings.Index("\n"+extra+"\n", "\n\n") // of the headers
		extra = extra[:end] + "Requires-Python: >=3.9\n" + extra[end:]
	}
	return "Metadata-Version: 2.4\nName: " + cmp.Or(name, defaultName) +
		"\nVersion: " + cmp.Or(version, defaultVersion) + "\n" + extra
}

// merge returns a new map; later maps win.
func merge(all ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, m := range all {
		maps.Copy(merged, m)
	}
	return merged
}

func sorted(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

func modTime(t time.Time) time.Time {
	if t.IsZero() {
		return time.Date(2024, 1, 2, 3, 4, 6, 0, time.UTC)
	}
	return t.UTC()
}

func write(dir, name string, data []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, data, 0o644)
}

func must(err error) {
	if err != nil {
		panic("disttest: " + err.Error())
	}
}
