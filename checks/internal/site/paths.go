package site

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/checks/dist"
)

// SplitData splits a name in a wheel's .data folder, whatever that is called, as pip does.
func SplitData(name string) (scheme, rest string, ok bool) {
	top, below, nested := strings.Cut(name, "/")
	if !nested || !strings.HasSuffix(top, ".data") {
		return "", "", false
	}
	scheme, rest, _ = strings.Cut(below, "/")
	return scheme, rest, true
}

// InstallPath returns where in site-packages a wheel's member goes, if it goes there.
func InstallPath(name string) (string, bool) {
	name = path.Clean(name)
	scheme, rest, ok := SplitData(name)
	if ok && rest != "" && (scheme == "purelib" || scheme == "platlib") {
		return rest, true
	}
	return name, !ok
}

// Parent returns the folder of a path, which is "" at the top.
func Parent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// Dotted turns a module's path into its name.
func Dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

// ModulePath turns a module's name into its path.
func ModulePath(name string) string { return strings.ReplaceAll(name, ".", "/") }

// IsImportable reports whether an import statement could name this module.
func IsImportable(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r != '/' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsTestOrDoc reports whether a path leads through tests, documentation or
// the like, which a project's users do not import.
func IsTestOrDoc(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		part = strings.Trim(strings.ToLower(strings.TrimSuffix(part, path.Ext(part))), "_")
		switch part {
		case "test", "tests", "testing", "testdata", "testsuite", "unittests", "conftest", "fixtures", "doc", "docs",
			"example", "examples", "samples", "demos", "bench", "benchmark", "benchmarks", "setup":
			return true
		}
		if strings.HasPrefix(part, "test_") || strings.HasPrefix(part, "tests_") || strings.HasSuffix(part, "_test") || strings.HasSuffix(part, "_tests") {
			return true
		}
	}
	return false
}

// HasWord reports whether a path has one of the words between slashes or underscores.
func HasWord(name string, words ...string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '/' || r == '_' })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}

// IsVendored reports whether a path leads through a copy of another project.
func IsVendored(name string) bool {
	return HasWord(name, "vendor", "vendored", "vendors", "extern", "external", "externals", "thirdparty", "third", "bundled")
}

// IsPlatformSpecific reports whether a module's name ties it to an operating system.
func IsPlatformSpecific(name string) bool {
	systems := []string{"windows", "win32", "darwin", "macos", "osx", "cocoa", "linux", "posix", "bsd", "sunos", "solaris", "android", "emscripten"}
	return slices.ContainsFunc(systems, func(system string) bool { return strings.Contains(strings.ToLower(name), system) }) ||
		HasWord(name, "win", "nt", "mac", "unix", "aix", "psaix", "ios", "java", "jython", "pypy")
}

// IsPthFile reports whether Python reads this file of site-packages as it starts.
func IsPthFile(name string) bool { return strings.HasSuffix(name, ".pth") && Parent(name) == "" }

// IsPackageInit reports whether a member is a package's __init__.py.
func IsPackageInit(m *dist.Member) bool { return strings.HasSuffix(m.Name, "/__init__.py") }
