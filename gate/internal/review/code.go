package review

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
)

// stepCode is the lines in which to look for what explains a grant. A match is
// a lead for the reader, and no proof that the line runs.
type stepCode []CodeLine

const maxCodeLines = 3

// codeOf returns a step's command and its skill's code. Documents and comments
// explain nothing, and tests explain only the tests' grants.
func (r *reviewer) codeOf(s *reviewedStep, forTests bool) (code stepCode) {
	step := fmt.Sprintf("steps[%d].", slices.IndexFunc(r.file.Steps, func(w config.Step) bool { return w.Name == s.Step.Name }))
	setting := func(key, text string) {
		code = append(code, CodeLine{File: filepath.Base(r.file.Path), Line: r.file.Line(step + key), Text: maskText(text)})
	}
	command := s.Step.Run
	if forTests {
		command = s.Step.Test.Run
		setting("test.run", strings.Join(command, " "))
	} else {
		setting("run", strings.Join(command, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Step.Env)) {
		setting("env."+name, name+"="+s.Step.Env[name])
	}
	for _, f := range s.tree.Files() {
		run := slices.ContainsFunc(command, func(arg string) bool { return strings.HasSuffix(arg, f.Path) })
		if !isText(f.Data) || !run && (isDocument(f.Path) || !forTests && isTestFile(f.Path)) {
			continue
		}
		name, text := maskText(path.Join(s.Step.Skill, f.Path)), string(f.Data)
		masked := maskText(text)
		secret := masked != text
		for i, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); secret {
				line = maskText(line)
			}
			// A line that masking the whole file takes away is part of a key.
			if line != "" && line[0] != '#' && !strings.HasPrefix(line, "//") && (!secret || strings.Contains(masked, line)) {
				code = append(code, CodeLine{File: name, Line: i + 1, Text: line})
			}
		}
	}
	return code
}

func isTestFile(name string) bool {
	base := path.Base(name)
	return strings.Contains("/"+name, "/tests/") || strings.Contains("/"+name, "/test/") ||
		strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") || base == "conftest.py"
}

func (code stepCode) matching(pattern *regexp.Regexp) (found []CodeLine) {
	for _, line := range code {
		if len(found) < maxCodeLines && pattern.MatchString(line.Text) {
			line.Text = shortLine(line.Text)
			found = append(found, line)
		}
	}
	return found
}

func (code stepCode) namingVariable(name string) []CodeLine {
	return code.matching(regexp.MustCompile(`(["'$]|\$\{|env\.|printenv )` + regexp.QuoteMeta(name) + `\b`))
}

func (code stepCode) usingNetwork() []CodeLine {
	return code.matching(regexp.MustCompile(`\b(urlopen|urlretrieve|urllib\.request|urllib3|http\.client|httpx|aiohttp|smtplib|ftplib|curl|wget)\b|` +
		`\b(import|from) (requests|socket)\b|\b(requests|socket)\.\w+\(|\bfetch\(|\bgit\W+(clone|fetch|ls-remote)\b|\bpip3?\W+(install|download)\b|(^|\s)https?://`))
}

// namingPath returns the lines that name a path, or something in it. If all of
// them name the same one thing in it, that is only.
func (code stepCode) namingPath(grant string) (lines []CodeLine, only string) {
	grant = strings.ToValidUTF8(path.Clean(grant), "")
	if strings.Trim(grant, "./") == "" {
		return nil, ""
	}
	start, tail := `(?:^|[^\w./-]|file://)`, grant
	if !path.IsAbs(grant) {
		for strings.HasPrefix(tail, "../") {
			tail = tail[len("../"):]
		}
		start = `(?:^|["'/= ])`
		if !strings.ContainsAny(tail, "./") {
			start = `["'/]` // a bare word is more often a variable
		}
	}
	// After the path comes more of it, or a name that is joined to it: Path("/a") / "b.csv".
	pattern := regexp.MustCompile(start + regexp.QuoteMeta(tail) + `(?:(/[\w./{}*$%?-]+)|/?["']\)?\s*[/,+]\s*["']/?([\w-]+\.\w+)["']|[^\w.-]|$)`)
	named := map[string]bool{}
	for _, line := range code {
		for _, match := range pattern.FindAllStringSubmatch(line.Text, -1) {
			inside := match[1] + match[2]
			if strings.ContainsAny(inside, "{*$%?") {
				inside = ""
			}
			named[path.Join(grant, inside)] = true
		}
	}
	if all := slices.Collect(maps.Keys(named)); len(all) == 1 && strings.HasPrefix(all[0], grant+"/") {
		only = all[0]
	}
	if lines = code.matching(pattern); len(lines) == 0 && len(path.Ext(grant)) > 1 {
		// A file's path is often put together from parts.
		lines = code.matching(regexp.MustCompile(`["'}]/?` + regexp.QuoteMeta(path.Base(grant)) + `["']`))
	}
	return lines, only
}
