package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A command is one simple command of a step, or of a script that the step runs. It is read
// by its words alone, which serves for shell, make, tox and Python alike.
type command struct {
	words []string
	dir   string // where it runs, from the top of the repository
	file  string // the script that has it; empty for the step's own
	line  int    // counted from 0, in that script or in the step's `run`
	alone bool   // it is the whole of one line
}

var (
	expression  = regexp.MustCompile(`\$\{\{.*?\}\}`)
	comment     = regexp.MustCompile(`(^|\s)#.*`)
	separator   = regexp.MustCompile(`&&|\|\||[;|]`)
	quoted      = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	variable    = regexp.MustCompile(`^\$[({]?(\w+)[)}]?$`)
	leadingPath = regexp.MustCompile(`^(.*/|\$[({]\w+[)}])`)
	python      = regexp.MustCompile(`^(python|pypy|py)[\d.]*$|^sys\.executable$|^\{env_?python\}$`)
	quotes      = strings.NewReplacer(`"`, "", `'`, "")
	punctuation = strings.NewReplacer("(", " ", ")", " ", "[", " ", "]", " ", ",", " ")
)

// splitCommands reads the lines from first up to end. In Python and TOML, a command is a list of words.
func splitCommands(script block, first, end int, file, dir string) (commands []command) {
	listed := path.Ext(file) == ".py" || path.Ext(file) == ".toml"
	for i := first; i < end; i++ {
		start, line := i, comment.ReplaceAllString(script[i], "")
		for i+1 < end && i < start+50 && (strings.HasSuffix(line, `\`) || path.Ext(file) == ".py" && strings.Count(line, "(") > strings.Count(line, ")")) {
			i++
			line = strings.TrimSuffix(line, `\`) + " " + comment.ReplaceAllString(script[i], "")
		}
		line = quoted.ReplaceAllStringFunc(expression.ReplaceAllString(line, "$$EXPRESSION"), func(s string) string { return separator.ReplaceAllString(s, " ") })
		if line = quotes.Replace(line); listed {
			line = punctuation.Replace(line)
		}
		parts := separator.Split(line, -1)
		for _, part := range parts {
			words := strings.Fields(strings.TrimLeft(part, " \t@"))
			if len(words) == 0 || slices.Contains([]string{"echo", "printf", "print", "description"}, words[0]) {
				continue
			}
			if len(words) == 2 && words[0] == "cd" && file == "" {
				dir = path.Join(dir, words[1])
			}
			commands = append(commands, command{words, dir, file, start, len(parts) == 1 && start == i}.inOwnFolder())
		}
	}
	return commands
}

// inOwnFolder applies the flag with which uv and poetry change their folder.
func (c command) inOwnFolder() command {
	if !c.has("uv", "poetry") {
		return c
	}
	for i, word := range c.words {
		if dir, ok := strings.CutPrefix(word, "--directory="); ok {
			c.dir, c.words = path.Join(c.dir, dir), slices.Concat(c.words[:i], c.words[i+1:])
			return c
		}
		if (word == "--directory" || word == "-C" && c.has("poetry")) && i+1 < len(c.words) && len(c.words) > 2 {
			c.dir, c.words = path.Join(c.dir, c.words[i+1]), slices.Concat(c.words[:i], c.words[i+2:])
			return c
		}
	}
	return c
}

// toolName reads twine from venv/bin/twine, ${PREFIX}twine and $(TWINE).
func toolName(word string) string {
	return strings.ToLower(leadingPath.ReplaceAllString(variable.ReplaceAllString(word, "$1"), ""))
}

// program returns the words from the program on, without what only starts it, such as `uv run` and `python -m`.
func (c command) program() []string {
	starters := strings.Fields("bash sh source . exec sudo env time then do else pwsh uvx run session.run session.run_always " +
		"subprocess.run subprocess.check_call c.run ctx.run commands =")
	withValue := strings.Fields("--with --group --only-group --extra --python -p --from --spec --project")
	words := c.words
	for len(words) > 0 {
		switch word, name := words[0], toolName(words[0]); {
		case len(words) > 1 && (slices.Contains(withValue, word) || words[1] == "run" && name != "tox"):
			words = words[2:]
		case slices.Contains(starters, word), slices.Contains(starters[:2], name), python.MatchString(name), word[0] == '-', strings.Contains(word, "="):
			words = words[1:]
		default:
			return words
		}
	}
	return nil
}

// verb returns the tool and the arguments after its verb, if the command has one of these "TOOL VERB" pairs.
func (c command) verb(pairs ...string) (tool string, args []string) {
	for i, word := range c.words {
		rest := c.words[i+1:]
		for len(rest) > 0 && rest[0][0] == '-' {
			rest = rest[1:]
		}
		if len(rest) == 0 || !slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasSuffix(pair, " "+rest[0]) }) {
			continue
		}
		if tool, _, _ = strings.Cut(toolName(word), "@"); slices.Contains(pairs, tool+" "+rest[0]) {
			return tool, rest[1:]
		}
	}
	return "", nil
}

func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool { return slices.Contains(words, word) })
}

// uploader returns the tool with which the command uploads to an index, if it does, and its arguments.
func (c command) uploader() (tool string, args []string) {
	if c.has("--dry-run", "--help") {
		return "", nil
	}
	return c.verb("twine upload", "uv publish", "poetry publish", "flit publish", "hatch publish", "pdm publish", "rye publish",
		"maturin publish", "maturin upload")
}

func (c command) uploads() bool {
	tool, _ := c.uploader()
	return tool != ""
}

func (c command) builds() bool {
	switch tool, _ := c.uploader(); tool {
	case "flit":
		return true
	case "maturin":
		return c.has("publish")
	case "poetry":
		return c.has("--build")
	case "pdm":
		return !c.has("--no-build")
	}
	if tool, _ := c.verb("uv build", "poetry build", "flit build", "hatch build", "hatchling build", "pdm build", "rye build",
		"maturin build", "maturin sdist", "pip wheel", "setup.py sdist", "setup.py bdist_wheel"); tool != "" {
		return true
	}
	if i := slices.Index(c.words, "-m"); i > 0 && python.MatchString(toolName(c.words[i-1])) && slices.Index(c.words[i:], "build") == 1 {
		return true
	}
	program := c.program()
	return len(program) > 0 && (slices.Contains([]string{"pyproject-build", "cibuildwheel", "pep517.build"}, toolName(program[0])) ||
		program[0] == "build" && c.has("-m", "run", "uvx"))
}

func (c command) installs() bool {
	tool, _ := c.verb("pip install", "pip3 install", "pipx install", "tool install", "uv sync", "poetry install", "pdm install", "session.install")
	return tool != ""
}

// changes reports whether the command puts files into a folder, or removes some.
func (c command) changes(folder string) bool {
	names := func(word string) bool { return inside(path.Join(c.dir, word), folder) }
	switch {
	case c.has("cp", "mv", "rsync"):
		return slices.ContainsFunc(c.words[len(c.words)-1:], names) || c.has("mv", "-exec", "-t") && slices.ContainsFunc(c.words, names)
	case c.has("rm", "-delete", "mkdir", "unzip", "download", "repair", "shutil.rmtree"):
		return slices.ContainsFunc(c.words[1:], names)
	}
	return slices.ContainsFunc(c.words, func(word string) bool { return strings.Contains(word, "rmtree("+path.Base(folder)) })
}

// inside reports whether name is the folder, or is in it.
func inside(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// uploadFolders returns the folders whose files the command uploads.
func (c command) uploadFolders() (folders []string) {
	tool, args := c.uploader()
	for i, arg := range args {
		switch isValue := i > 0 && slices.Contains(strings.Fields("-u -p -r -t --username --password --token --repository --repo "+
			"--repository-url --publish-url --check-url --index --config-file --cert --trusted-publishing"), args[i-1]); {
		case arg[0] == '-' || isValue || strings.Contains(arg, "=") || arg == "{posargs}":
		case strings.ContainsAny(path.Base(arg), "*.") && arg != ".":
			folders = append(folders, path.Join(c.dir, strings.TrimSuffix(path.Dir(arg), "/**")))
		case tool != "twine" || strings.ContainsAny(arg, "/$"):
			folders = append(folders, path.Join(c.dir, arg))
		}
	}
	if folders == nil {
		return []string{path.Join(c.dir, "dist")}
	}
	return folders
}
