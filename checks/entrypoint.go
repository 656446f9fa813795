package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/entrypoints"
	"github.com/skillgate/skillgate/internal/text"
)

func entryPointRules() []Rule {
	pass := eachSiteTree(checkEntryPoints)
	return []Rule{{
		ID:      "entry-point-syntax",
		Summary: "entry_points.txt is well formed",
		Doc: "Fires when `entry_points.txt` is not UTF-8, is not strict INI with `=`, or repeats a group or a name. PyPI refuses such a wheel. " +
			"It also fires when a command's value is not `module:function`, which pip cannot install. " +
			"In other groups a value that is no object reference only warns, since some plug-in systems give values their own meaning.",
		Fix:      "write each entry once, as name = package.module:object",
		Severity: Error,
		check:    share("entry-point-syntax", "entry points", pass),
	}, {
		ID:       "entry-point-name",
		Summary:  "A command's name is one that PyPI accepts",
		Doc:      "Fires when a name in `console_scripts` or `gui_scripts` has anything but letters, digits, `_`, `.` and `-`. PyPI refuses such a wheel. For a private index, it fires only on a name that is a path.",
		Fix:      "rename the command",
		Severity: Error,
		check:    share("entry-point-name", "entry points", pass),
	}, {
		ID:      "entry-point-module",
		Summary: "The module of each entry point is shipped",
		Doc: "Fires when an entry point names a module that is not in the wheel, in another project's wheel of this release, or in the standard library. " +
			"It only warns where a dependency or an import hook could supply the module. A dependency cannot supply one under the wheel's own regular package, " +
			"nor one that was left behind in the sdist.",
		Fix:      "correct the entry point, or add its module to the wheel",
		Severity: Error,
		check:    share("entry-point-module", "entry points", pass),
	}}
}

func (t *siteTree) entryPointsMember() string { return t.wheel.Root + "/entry_points.txt" }

func (t *siteTree) entryPoints() (entrypoints.File, *entrypoints.Problem) {
	if m := t.wheel.Member(t.entryPointsMember()); m != nil && m.Read {
		return entrypoints.Parse(m.Content)
	}
	return entrypoints.File{}, nil
}

func checkEntryPoints(r *release, t *siteTree) []Finding {
	file, problem := t.entryPoints()
	if problem != nil {
		return []Finding{found("entry_points.txt %s", problem.Message).under("entry-point-syntax").inMember(t.entryPointsMember(), problem.Line)}
	}
	var all []Finding
	var limit findingCap
	for _, e := range file.Entries {
		add := func(rule string, f Finding) {
			if f = f.under(rule); limit.admits(f) {
				all = append(all, f.inMember(t.entryPointsMember(), e.Line))
			}
		}
		command := entrypoints.IsScripts(e.Group)
		if (command || e.Group == "DEFAULT" && file.HasScripts) && !entrypoints.ValidScriptName(e.Name) && (!r.PrivateIndex || strings.ContainsAny(e.Name, `/\`)) {
			add("entry-point-name", found(`the command name %s has more than letters, digits, "_", "." and "-"`, text.Quote(e.Name)))
		}
		module, object, ok := e.Reference()
		switch {
		case command && (!ok || object == ""):
			add("entry-point-syntax", found("the command %s is %s, which is not module:function", text.Quote(e.Name), text.Quote(e.Value)))
		case !ok:
			add("entry-point-syntax", found("the entry point %s is %s, which is not module or module:object", text.Quote(e.Name), text.Quote(e.Value)).asWarning())
		default:
			if f, missing := missingEntryModule(r, t, e, module); missing {
				add("entry-point-module", f)
			}
		}
	}
	return append(all, limit.rest()...)
}

func missingEntryModule(r *release, t *siteTree, e entrypoints.Entry, module string) (f Finding, missing bool) {
	top, _, _ := strings.Cut(module, ".")
	state, _ := t.resolve(r, modulePath(module), origin{})
	if state == moduleShipped || !t.modules[top].importable() && inStandardLibrary(top) {
		return f, false
	}
	f = found("the entry point %s needs the module %s, which the wheel does not have", text.Quote(e.Name), text.Quote(module))
	switch {
	case top == "src" && t.modules[modulePath(strings.TrimPrefix(module, "src."))].importable():
		f.Message += "; did you mean " + text.Quote(strings.TrimPrefix(module, "src.")) + "?"
	case t.sourceHas(r, modulePath(module)), t.leftBehind(r, top):
		f.Message += ", though the sdist does"
	case state == moduleMissing:
	case state == moduleDynamic || slices.ContainsFunc(t.paths, isPathFile):
		f.Message += "; other code may make it importable"
		f = f.asWarning()
	case t.wheel.Metadata.Get("Requires-Dist") != "":
		f.Message += "; a dependency may supply it"
		f = f.asWarning()
	}
	return f, true
}

// isPathFile reports whether Python reads this file of site-packages as it starts.
func isPathFile(name string) bool { return strings.HasSuffix(name, ".pth") && siteParent(name) == "" }

func inStandardLibrary(top string) bool { return strings.Contains(standardModules, " "+top+" ") }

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
