package deep

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

// explain gives the one finding of a build that failed.
func (b *sdistBuild) explain(ctx context.Context, answer buildAnswer) []checks.Finding {
	if answer.Python != "" {
		return b.skipped("it has Python %s, and the project requires %s", text.Word(answer.Python), text.Quote(b.sdist.Metadata.Get("Requires-Python")))
	}
	needs, lines := buildCause(answer, b.log, b.sdist, func() (all string) {
		for _, name := range []string{"setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt", "meson.build"} {
			all += string(b.read(ctx, name)) + "\n"
		}
		return all
	})
	if needs != "" {
		return b.skipped("it needs %s: %s", printable(needs), printable(lines))
	}
	f := b.failed("%s", printable(lines))
	if member := b.sdist.Root + "/" + answer.Member; answer.Member != "" && answer.Certain && b.sdist.Member(member) != nil {
		f[0].Member, f[0].Line = member, max(answer.Line, 0)
	}
	return f
}

// machineSigns are lines with which tools say what the machine lacks. Each is a regular expression.
var machineSigns = []struct{ needs, line string }{
	{"a compiler", `command '[^']*(cc|\+\+|clang|fortran)[^'/]*' failed: (No such file|Permission denied)|unable to execute '|cannot execute .(cc1|as\b)|No CMAKE_\w+_COMPILER|CMAKE_\w+_COMPILER not set|Unknown compiler|(no|requires an?|find an?) [\w+ ]*compiler`},
	{"Rust and its crates", `(cargo|rustc|rust)\b.*(not found|not installed|not on PATH)|rustup could not|no matching package named|--offline|offline mode|failed to (download|load source for|get .* as a dependency)|requires rustc`},
	{"Node.js and its packages", `npm (ERR!|error) .*(ENOTCACHED|EAI_AGAIN|ENOTFOUND|network)|install (node|npm|yarn)|'(npm|yarn|pnpm|jlpm|npx)'.*non-zero exit`},
	{"the network", `failure in name resolution|Name or service not known|Network is unreachable|(Could not|Couldn't|unable to) resolve host|urlopen error|Max retries exceeded|getaddrinfo|No module named pip|No matching distribution found`},
	{"a system library", `cannot find -l|library not found for|not found in the pkg-config search path|Package '[^']+'.* not found|Could NOT find \w|Could not find a package configuration file|Dependency "?[\w.+-]+"? not found|cannot open shared object file`},
	{"a program", `(^|: )(/\S*|[^\s/]+): (command )?not found$|command '[^'/]+' failed: No such file|(executable|program|command|pkg-config|[_-]config|cmake|ninja|protoc|swig)\b[^:]{0,30}\b(not (be )?found|is required|must be installed|not installed)|(Could not|Cannot|unable to) find .*\b(executable|program|cmake|ninja|protoc|swig)\b`},
	{"more memory or disk space", `Killed signal terminated|No space left on device|Cannot allocate memory|ended with status -9\b`},
	{"another platform", `unsupported (platform|operating system|architecture)|(only|not) (supported|available|works|runs) on (Windows|macOS|Linux|this platform)`},
}

// buildCause returns the lines that say why a build failed and, if the cause
// is this machine, what it lacks. buildFiles returns the text of the sdist's build files.
func buildCause(answer buildAnswer, log string, sdist *dist.Archive, buildFiles func() string) (needs, lines string) {
	if answer.Needs != "" || answer.Certain {
		return answer.Needs, answer.Error
	}
	// gcc's and clang's words for a missing header or source file, with the #include that they quote.
	missing := regexp.MustCompile(`(?m)^(.*error: (?:(\S+): No such file or directory|'(\S+)' file not found|no such file or directory: '(\S+)'))$(?:\n.*#\s*include\s*(["<]))?`)
	if all := missing.FindAllStringSubmatch(log, -1); all != nil {
		m := all[len(all)-1] // an earlier one may be a probe's
		return missingFileCause(m[2]+m[3]+m[4], m[5] == `"`, sdist, buildFiles), m[1]
	}
	// A traceback quotes source code, which is not what happened. An sdist must build without git.
	said := regexp.MustCompile(`(?m)^  File ".*\n(    .*\n)*|^.*\bgit\b.*not found.*\n`).ReplaceAllString(log+"\n", "")
	said = lastLines(strings.ReplaceAll(said, "Traceback (most recent call last):\n", ""), 60)
	if compiler := regexp.MustCompile(`(?m)^\S+:\d+:(\d+:)? (fatal )?error: .*`).FindAllString(log, 2); compiler != nil && !strings.Contains(compiler[0], "#error") {
		answer.Error = strings.Join(append(compiler, answer.Error), "\n")
	}
	for _, sign := range machineSigns {
		pattern := regexp.MustCompile("(?i)" + sign.line)
		for line := range strings.SplitSeq(said+"\n"+answer.Error, "\n") {
			if pattern.MatchString(line) && !strings.Contains(strings.ToLower(line), "warning") {
				return sign.needs, line
			}
		}
	}
	if len(answer.Error) < 4 { // only an exit code, so the reason was printed
		return "", lastLines(said, 4)
	}
	return "", answer.Error
}

// missingFileCause says what the machine lacks if a compiler did not find name, or "" if the sdist should have it.
func missingFileCause(name string, quoted bool, sdist *dist.Archive, buildFiles func() string) string {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	isSource := func(file string) bool {
		return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".m", ".S", ".pyx"}, path.Ext(file))
	}
	switch {
	case path.Base(name) == "Python.h" || path.Base(name) == "pyconfig.h":
		return "Python's headers"
	case path.IsAbs(name):
		return "a system library"
	case isSource(name) || strings.HasPrefix(name, "."):
		return ""
	}
	// Some projects quote the headers of libraries too, and then name the libraries in their build files.
	files := regexp.MustCompile(`libraries\s*=\s*\[(\s*["'](m|dl|rt|pthread)["'],?)*\s*\]`).ReplaceAllString(buildFiles(), "")
	external := regexp.MustCompile(`(?i)libraries|pkg.?config|[_-]config\b|["' ]-l\w|find_package\((?:[^p]|p[^y])|\bdependency\(['"]`).MatchString(files)
	// A wrapper may be named after its library, so a source file of the same name counts only with quotes.
	own := slices.ContainsFunc(sdist.Members, func(m dist.Member) bool {
		return strings.HasSuffix(m.Name, "/"+name) || quoted && path.Ext(m.Name) != ".pyx" && isSource(m.Name) && stem(m.Name) == stem(name) && sdist.Member(strings.TrimSuffix(m.Name, path.Ext(m.Name))+".pyx") == nil
	})
	if own || !external && (quoted || strings.HasPrefix(name, sdist.Project+"/")) {
		return ""
	}
	return "a system library"
}

func lastLines(log string, n int) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// printable makes a build's words one short line.
func printable(s string) string {
	s = strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return ' '
		}
		return c
	}, strings.ReplaceAll(strings.TrimSpace(s), "\n", "; "))
	if s = strings.Join(strings.Fields(s), " "); len(s) > 500 {
		return strings.ToValidUTF8(s[:500], "") + "..."
	}
	return s
}
