package learn

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/gate/skill"
)

// A role is what a file of the skill is for.
type role int

const (
	helperCode role = iota
	testCode
	runnerCode
)

// A source is a file of the skill that may be code.
type source struct {
	path  string
	role  role
	lines []string
}

// A Skill is a step's code, divided into the helper and its tests.
type Skill struct {
	run     []string
	sources []source
	// entry is the file that the step's command names first, or empty.
	entry string
}

// NewSkill sorts a step's files by their names, and by the commands that name them.
func NewSkill(step config.Step, files []skill.File) *Skill {
	s := &Skill{run: step.Run, entry: firstFile(step.Run, files)}
	var testEntry string
	if step.Test != nil {
		testEntry = firstFile(step.Test.Run, files)
	}
	hasCases := slices.ContainsFunc(files, func(f skill.File) bool { return namedAsTest(f.Path) })
	for _, file := range files {
		if slices.Contains([]string{".md", ".rst", ".txt"}, path.Ext(file.Path)) || slices.Contains(file.Data, 0) {
			continue
		}
		f := source{path: file.Path, lines: strings.Split(string(file.Data), "\n")}
		switch {
		case f.path == s.entry:
		case namedAsTest(f.path):
			f.role = testCode
		case f.path == testEntry && hasCases, path.Base(f.path) == "conftest.py":
			f.role = runnerCode
		case f.path == testEntry, inTestFolder(f.path):
			f.role = testCode
		}
		s.sources = append(s.sources, f)
	}
	return s
}

// firstFile returns the first file of the skill that a command names.
func firstFile(command []string, files []skill.File) string {
	for _, word := range command {
		for _, part := range append([]string{word}, strings.Fields(word)...) { // as in sh -c
			name := path.Clean(strings.TrimPrefix(strings.Trim(part, `"'`), "{skill}/"))
			if slices.ContainsFunc(files, func(f skill.File) bool { return f.Path == name }) {
				return name
			}
		}
	}
	return ""
}

func namedAsTest(file string) bool {
	words := strings.FieldsFunc(path.Base(file), func(r rune) bool { return strings.ContainsRune("._-", r) })
	return slices.Contains(words, "test") || strings.Contains(path.Base(file), ".spec.")
}

func inTestFolder(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return slices.Contains([]string{"test", "tests", "__tests__", "spec"}, dir)
	})
}

// WithoutTests returns the files of the tests, with nothing left in them to run.
func (s *Skill) WithoutTests() map[string]string {
	emptied := map[string]string{}
	for _, f := range s.sources {
		if f.role == helperCode {
			continue
		}
		if emptied[f.path] = ""; strings.HasPrefix(f.lines[0], "#!") {
			emptied[f.path] = f.lines[0] + "\n"
		}
	}
	return emptied
}

// Bare returns a command that starts the helper's interpreter and no more, or
// nil if that is not one that we know.
func (s *Skill) Bare() []string {
	name := s.run[0]
	for _, f := range s.sources {
		if line, ok := strings.CutPrefix(f.lines[0], "#!"); ok && name == "{skill}/"+f.path {
			words := append(strings.Fields(line), "", "")
			if name = words[0]; path.Base(name) == "env" {
				name = words[1]
			}
		}
	}
	switch family(name) {
	case "python", "pypy", "sh", "bash", "dash":
		return []string{name, "-c", ""}
	case "node", "nodejs":
		return []string{name, "-e", "0"}
	}
	return nil
}

// family is a program's name without its folder and version.
func family(program string) string { return strings.TrimRight(path.Base(program), "0123456789.") }

// isHelper reports whether a process was started as the step starts its helper.
func (s *Skill) isHelper(p *trace.Process, dir string) bool {
	args := p.Argv[1:]
	if s.entry == "" { // a module, or an installed program
		if i := slices.Index(s.run, "-m"); i >= 0 && i+1 < len(s.run) {
			j := slices.Index(args, "-m")
			return j >= 0 && j+1 < len(args) && args[j+1] == s.run[i+1]
		}
		return s.Bare() == nil && slices.ContainsFunc(p.Argv[:min(2, len(p.Argv))], func(word string) bool { return family(word) == family(s.run[0]) })
	}
	// A test runner may be given the helper's file too, but not as its script.
	if i := slices.IndexFunc(args, func(word string) bool { return !strings.HasPrefix(word, "-") }); p.Parent == nil {
		args = args[:i+1]
	}
	return slices.ContainsFunc(args, func(word string) bool {
		if !filepath.IsAbs(word) {
			word = filepath.Join(p.Dir, word)
		}
		return filepath.Clean(word) == filepath.Join(dir, s.entry)
	})
}

// readBy returns the files that a process read from the skill at dir.
func (s *Skill) readBy(p *trace.Process, dir string) []source {
	return slices.DeleteFunc(slices.Clone(s.sources), func(f source) bool { return !slices.Contains(p.Inputs, filepath.Join(dir, f.path)) })
}

// importedBy reports whether a process read the helper's code from the skill at dir.
func (s *Skill) importedBy(p *trace.Process, dir string) bool {
	return slices.ContainsFunc(s.readBy(p, dir), func(f source) bool { return f.role == helperCode })
}

// mentions hold, for each role, the FILE:LINE that names something.
type mentions [runnerCode + 1]string

func (s *Skill) find(names func(line string) bool) (found mentions) {
	for _, f := range s.sources {
		if n := f.find(names); n > 0 && (found[f.role] == "" || f.path == s.entry) {
			found[f.role] = fmt.Sprintf("%s:%d", f.path, n)
		}
	}
	return found
}

// find returns the number of the first such line that is no comment, or 0.
func (f source) find(names func(line string) bool) int {
	return 1 + slices.IndexFunc(f.lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") && names(line)
	})
}

// findPath prefers a line with the whole path to one with its last name.
func (s *Skill) findPath(file string) mentions {
	found := s.find(func(line string) bool { return holds(line, file, "") })
	short := s.find(func(line string) bool { return holds(line, filepath.Base(file), "/\"'`") })
	for i := range found {
		found[i] = cmp.Or(found[i], short[i])
	}
	return found
}

// holds reports whether line has word, as the end of a name or a path, after
// one of the characters in before if there are any.
func holds(line, word, before string) bool {
	for from := 0; ; from++ {
		i := strings.Index(line[from:], word)
		if i < 0 {
			return false
		}
		from += i
		rest := strings.TrimPrefix(line[from+len(word):], "/")
		opens := before == "" || from > 0 && strings.IndexByte(before, line[from-1]) >= 0
		if opens && (rest == "" || strings.IndexByte("\"'` \t;:,)]}|&<>*{$", rest[0]) >= 0) {
			return true
		}
	}
}

// namesVariable reports whether a line has $NAME, ${NAME}, env.NAME or "NAME".
func namesVariable(line, name string) bool {
	if strings.Contains(line, `"`+name+`"`) || strings.Contains(line, "'"+name+"'") {
		return true
	}
	for _, prefix := range []string{"$", "${", "env."} {
		for _, rest := range strings.Split(line, prefix+name)[1:] {
			if rest == "" || !inName(rest[0]) {
				return true
			}
		}
	}
	return false
}

func inName(c byte) bool { return c == '_' || '0' <= c && c <= '9' || 'a' <= c|' ' && c|' ' <= 'z' }

// variablesIn returns those of names that the files mention.
func variablesIn(files []source, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(files, func(f source) bool {
			return f.find(func(line string) bool { return namesVariable(line, name) }) > 0
		})
	})
}

func usesNetwork(line string) bool {
	signs := []string{"urlopen(", "create_connection(", ".connect(", "requests.", "httpx.", "HTTPConnection(", "HTTPSConnection(", "HTTPServer(", ".listen(", "fetch(", "curl ", "wget "}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
}
