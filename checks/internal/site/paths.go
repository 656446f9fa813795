package site

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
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

// InTestFolder reports whether a path leads through a folder that holds only tests.
// It is narrower than IsTestOrDoc: a package named testing is often a public one.
func InTestFolder(name string) bool {
	folders := strings.Split(strings.ToLower(name), "/")
	return strings.HasPrefix(name, "t/") || slices.ContainsFunc(folders[:len(folders)-1], func(folder string) bool {
		switch folder = strings.Trim(folder, "_"); folder {
		case "test", "tests", "testdata", "test_data", "testsuite", "unittests", "selftest", "e2e", "dummyserver":
			return true
		}
		return strings.HasSuffix(folder, "_tests") || strings.HasPrefix(folder, "tests_")
	})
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

// IsStdlib reports whether a top-level module is in the standard library.
func IsStdlib(top string) bool { return strings.Contains(standardModules, " "+top+" ") }

// IsStdlibProject reports whether a project's normal name is that of a standard
// module, present or removed.
func IsStdlibProject(name string) bool {
	return name == "test" || strings.Contains(pep440.NormalName(standardModules), " "+name+" ")
}

// standardModules has the public top-level modules of Python 3.10 to 3.14.
const standardModules = " " +
	"abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii " +
	"binhex bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys " +
	"compileall compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses " +
	"datetime dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp " +
	"fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq " +
	"hmac html http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache " +
	"locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis " +
	"nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes " +
	"pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data " +
	"pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex " +
	"shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat " +
	"statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile " +
	"termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle " +
	"turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound " +
	"wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo "
