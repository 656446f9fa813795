package scaffold

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A tracer finds all that one step runs: in scripts, local actions, and the tasks of make, just, tox, nox and invoke.
type tracer struct {
	repository fs.FS
	seen       map[string]bool // so that nothing is followed twice
}

func (t tracer) step(s *step, dir string) []command {
	name, dir := strings.ToLower(s.Uses), path.Clean(cmp.Or(s.Dir, dir))
	as := func(text string) []command { return splitCommands(block{text}, 0, 1, s.Uses, ".") }
	switch {
	case s.is("poetry-publish"):
		return as("poetry publish --build")
	case s.is("pypi-publish") && !strings.HasPrefix(name, "./"):
		return as("twine upload " + cmp.Or(s.With.get("packages-dir"), s.With.get("packages_dir"), "dist") + "/*")
	case s.is("maturin-action"):
		return as("maturin " + cmp.Or(s.With.get("command"), "build") + " " + strings.Join(strings.Fields(s.With.get("args")), " "))
	case s.is("cibuildwheel", "build-and-inspect-python-package", "python-semantic-release/python-semantic-release"):
		return as("pyproject-build")
	case strings.HasPrefix(name, "./"):
		return t.action(path.Clean(s.Uses))
	}
	script := lines(s.Run)
	return t.follow(splitCommands(script, 0, len(script), "", dir))
}

func (t tracer) action(dir string) (commands []command) {
	name, script := t.open(dir, "", "action.yml", "action.yaml")
	var action struct{ Runs struct{ Steps []*step } }
	if decode(script.String(), &action) != nil {
		return nil
	}
	for _, s := range slices.DeleteFunc(action.Runs.Steps, func(s *step) bool { return s == nil }) {
		for _, c := range t.step(s, ".") {
			if c.alone = false; c.file == "" || c.file == s.Uses {
				c.file = name
			}
			commands = append(commands, c)
		}
	}
	return commands
}

// open returns the first of some files that is text, unless this task of it was opened before.
func (t tracer) open(dir, task string, names ...string) (string, block) {
	for _, name := range names {
		name = path.Join(dir, name)
		if text, _ := read(t.repository, name); text != "" && !t.seen[name+"\n"+task] { // what cannot be read cannot be followed
			t.seen[name+"\n"+task] = true
			return name, lines(text)
		}
	}
	return "", nil
}

// follow puts after each command those that it runs.
func (t tracer) follow(commands []command) (all []command) {
	for _, c := range commands {
		all = append(all, c)
		program := c.program()
		if len(program) == 0 {
			continue
		}
		switch args := program[1:]; toolName(program[0]) {
		case "make":
			dir := path.Join(c.dir, strings.Join(valuesOf(args, "-C"), "/"))
			for _, target := range args {
				all = append(all, t.target(dir, target, append(valuesOf(args, "-f"), "GNUmakefile", "Makefile", "makefile"))...)
			}
		case "just":
			for _, target := range args {
				all = append(all, t.target(c.dir, target, []string{"justfile", "Justfile", ".justfile"})...)
			}
		case "tox":
			for _, env := range valuesOf(args, "-e") {
				all = append(all, t.toxEnv(c.dir, env)...)
			}
		case "nox":
			for _, session := range valuesOf(args, "-s", "-e", "--sessions", "--session") {
				all = append(all, t.function(c.dir, session, "noxfile.py")...)
			}
		case "invoke", "inv":
			for _, task := range args {
				all = append(all, t.function(c.dir, task, "tasks.py")...)
			}
		default:
			name, script := t.open(c.dir, "", withoutWorkspace(program[0]), strings.ReplaceAll(program[0], ".", "/")+".py")
			all = append(all, t.follow(splitCommands(script, 0, len(script), name, c.dir))...)
		}
	}
	return all
}

var withoutWorkspace = strings.NewReplacer("$GITHUB_WORKSPACE/", "", "${GITHUB_WORKSPACE}/", "", "{toxinidir}/", "", "$EXPRESSION/", "").Replace

// valuesOf returns the values of a flag, as in -e a,b and -ea and -s a b.
func valuesOf(args []string, flags ...string) (found []string) {
	taking := false
	for _, arg := range args {
		if i := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(arg, flag) }); i >= 0 {
			taking, arg = true, strings.TrimPrefix(arg[len(flags[i]):], "=")
		} else if arg[0] == '-' {
			taking = false
		}
		if taking && arg != "" {
			found, taking = append(found, strings.Split(arg, ",")...), flags[0] == "-s"
		}
	}
	return found
}

// part returns the commands after the first line that matches start, up to one that matches end.
func (t tracer) part(name string, script block, dir, start, end string) (heading string, commands []command) {
	first := slices.IndexFunc(script, regexp.MustCompile(strings.ToValidUTF8(start, "?")).MatchString)
	if first < 0 {
		return "", nil
	}
	count := slices.IndexFunc(script[first+1:], regexp.MustCompile(end).MatchString)
	if count < 0 {
		count = len(script) - first - 1
	}
	return script[first], t.follow(splitCommands(script, first+1, first+1+count, name, dir))
}

func (t tracer) target(dir, target string, files []string) (all []command) {
	name, script := t.open(dir, target, files...)
	heading, recipe := t.part(name, script, dir, `^([\w./-]+ +)*`+regexp.QuoteMeta(target)+`( [^:]*)?:([^=]|$)`, `^[^\s#]`)
	_, prerequisites, _ := strings.Cut(comment.ReplaceAllString(heading, ""), ":")
	for prerequisite := range strings.FieldsSeq(prerequisites) {
		for _, c := range t.target(dir, prerequisite, files) {
			c.alone = false // other targets may need it
			all = append(all, c)
		}
	}
	return append(all, recipe...)
}

func (t tracer) toxEnv(dir, env string) (all []command) {
	literal := regexp.QuoteMeta(env)
	for _, file := range []string{"tox.ini", "setup.cfg", "tox.toml", "pyproject.toml"} {
		name, script := t.open(dir, env, file)
		_, own := t.part(name, script, dir, `^\[(testenv:|(tool\.tox\.)?env\.)(.*[{,] *)?"?`+literal+`"?([,}].*)?\]`, `^\[`)
		_, shared := t.part(name, script, dir, `^\[testenv\]`, `^\[`)
		all = slices.Concat(all, own, slices.DeleteFunc(shared, func(c command) bool { return c.words[0] != env+":" }))
	}
	return all
}

func (t tracer) function(dir, task, file string) []command {
	name, script := t.open(dir, task, file)
	if at := slices.IndexFunc(script, func(line string) bool {
		return strings.HasPrefix(line, "@") && strings.Contains(quotes.Replace(line), "name="+task)
	}); at >= 0 && at+1 < len(script) {
		task, _, _ = strings.Cut(strings.TrimPrefix(script[at+1], "def "), "(")
	}
	_, commands := t.part(name, script, dir, `^def `+regexp.QuoteMeta(strings.ReplaceAll(task, "-", "_"))+`\(`, `^[^\s#)]`)
	return commands
}
