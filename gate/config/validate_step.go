package config

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/ascii"
)

const maxName = 64

// A stepChecker validates steps in order, and so knows which came earlier.
type stepChecker struct {
	*reader
	known []string // placeholders
}

func (r *reader) validateSteps() {
	c := stepChecker{r, []string{"skill", "dist", "files", "manifest", "unpacked", "wheelhouse", "work", "out", "source", "assets", "tag", "commit", "version"}}
	if r.runsBundled() {
		c.known = append(c.known, "out."+bundledName)
	}
	seen := map[string]int{}
	for i, s := range r.Steps {
		key := index("steps", i)
		c.name(key+".name", s.Name, seen)
		c.skill(key, s)
		c.command(key, s)
		c.report(key, s)
		inRange(r, key+".timeout", s.Timeout, Duration(time.Millisecond), Duration(6*time.Hour))
		inRange(r, key+".memory", s.Memory, 16<<20, 1<<40)
		inRange(r, key+".repeat", s.Repeat, 1, 10)
		c.permissions(key+".permissions", s.Permissions, s.Env)
		for i, control := range s.Controls {
			key := index(key+".controls", i)
			if control == (Control{}) {
				c.fail(key, "needs manifest, dist or both: an input that the step must reject")
			}
			c.relative(key+".manifest", control.Manifest)
			c.relative(key+".dist", control.Dist)
		}
		if s.Test != nil {
			c.run(key+".test.run", s.Test.Run, true)
			c.permissions(key+".test.permissions", s.Test.Permissions, s.Env)
		}
		c.known = append(c.known, "out."+s.Name)
	}
}

func (c *stepChecker) name(key, name string, seen map[string]int) {
	lower := strings.ToLower(name)
	switch {
	case !c.required(key, name, "a name for the step"):
	case len(name) > maxName || !ascii.MadeOf(name, ascii.Alphanumeric+"_-") || !ascii.MadeOf(name[:1], ascii.Alphanumeric):
		c.fail(key, `%.80q must be at most %d letters, digits, "-" and "_", and start with a letter or digit`, name, maxName)
	case isDevice(lower):
		c.fail(key, "%q cannot be the name of a folder on Windows; choose another", name)
	case lower == bundledName && c.runsBundled():
		c.fail(key, `%q is the bundled step's name; choose another, or set "bundled: false"`, name)
	case seen[lower] != 0:
		c.fail(key, "%q is already the name of the step on line %d (letter case does not count)", name, seen[lower])
	default:
		seen[lower] = c.Line(key)
	}
}

func isDevice(name string) bool {
	if len(name) == 4 && ascii.MadeOf(name[3:], ascii.Digits) {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}

func (c *stepChecker) skill(key string, s Step) {
	key += ".skill"
	if name, ok := s.Builtin(); ok {
		c.required(key, name, "a bundled skill's name after builtin:")
	} else if c.required(key, s.Skill, "the skill's folder, or builtin:NAME") && c.relative(key, s.Skill) {
		if base := path.Base(path.Clean(s.Skill)); base == "." || base == ".." {
			c.fail(key, "%q contains the lock, which cannot pin itself; give the skill a folder of its own", s.Skill)
		}
	}
}

// relative checks a path that must mean the same in every checkout.
func (c *stepChecker) relative(key, p string) bool {
	if strings.HasPrefix(p, "/") || strings.HasPrefix(p, "~") || strings.Contains(p, `\`) || strings.Index(p, ":") == 1 {
		c.fail(key, "%q must be relative to the config, with / between folders", p)
		return false
	}
	return c.literal(key, p)
}

func (c *stepChecker) literal(key, p string) bool {
	if len(placeholders(p)) > 0 {
		c.fail(key, "%q is a path on the host, where placeholders do not apply", p)
		return false
	}
	return true
}

func (c *stepChecker) command(key string, s Step) {
	_, builtin := s.Builtin()
	c.run(key+".run", s.Run, !builtin || c.has(key+".run"))
	for name, value := range s.Env {
		c.envName(key+".env."+name, name)
		c.text(key+".env."+name, value)
	}
	if root, _, ok := c.sandboxPath(key+".cwd", s.Cwd); ok && root == "manifest" {
		c.fail(key+".cwd", "{manifest} is a file, and a folder is needed")
	}
	if root, rest, ok := c.sandboxPath(key+".stdin", s.Stdin); ok && root != "manifest" && rest == "." {
		c.fail(key+".stdin", "%q is a folder, and a file is needed", s.Stdin)
	}
	c.relative(key+".wheelhouse", s.Wheelhouse)
	if _, ok := c.Environments[s.Environment]; c.has(key+".environment") && !ok && !c.unread["environments"] {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.Environments)), ", "), "none; define it under environments")
		c.fail(key+".environment", "unknown environment %q; known: %s", s.Environment, known)
	}
}

func (c *stepChecker) run(key string, argv []string, required bool) {
	if len(argv) == 0 && required {
		c.fail(key, `is required: the command as a list, such as [python3, "{skill}/scripts/check.py"]`)
	}
	for i, arg := range argv {
		switch {
		case i == 0 && (strings.TrimSpace(arg) == "" || arg == "{files}"):
			c.fail(index(key, i), "must name a program, found %q", arg)
		case arg != "{files}":
			c.text(index(key, i), arg)
		}
	}
}

// text checks the placeholders in a value that stays one string.
func (c *stepChecker) text(key, text string) (ok bool) {
	ok = true
	for _, name := range placeholders(text) {
		switch {
		case name == "files":
			c.fail(key, "{files} becomes one argument a file, so it must be a whole argument of run")
		case slices.Contains(c.known, name):
			continue
		case strings.HasPrefix(name, "out."):
			c.fail(key, "{%s} needs an earlier step named %q", name, name[len("out."):])
		default:
			c.fail(key, "unknown placeholder {%s} (for the braces themselves, write {{%[1]s}}); %s", name, didYouMean(name, c.known))
		}
		ok = false
	}
	return ok
}

// sandboxPath checks a path in the sandbox, and splits it into the placeholder that it
// starts from and the clean rest.
func (c *stepChecker) sandboxPath(key, p string) (root, rest string, ok bool) {
	if p == "" || !c.text(key, p) {
		return "", "", false
	}
	root, rest, rooted := cutPlaceholder(p)
	if !rooted {
		root, rest = "work", "/"+p
	}
	clean := path.Clean("." + rest)
	switch {
	case strings.HasPrefix(p, "/") || strings.Contains(p, `\`) || len(placeholders(rest)) > 0 || rest != "" && rest[0] != '/':
		c.fail(key, `%q must start with a placeholder, as in "{out}/name", or be relative to {work}`, p)
	case root == "tag" || root == "commit" || root == "version":
		c.fail(key, "{%s} is text, and a path is needed", root)
	case root == "manifest" && rest != "":
		c.fail(key, "{manifest} is a file, so nothing can follow it")
	case clean == ".." || strings.HasPrefix(clean, "../"):
		c.fail(key, "%q leaves {%s}", p, root)
	default:
		return root, clean, true
	}
	return "", "", false
}

func (c *stepChecker) report(key string, s Step) {
	c.oneOf(key+".report", string(s.Report), string(ReportPackages), string(ReportJSON), string(ReportNone), string(ReportFindings), string(ReportSARIF))
	c.oneOf(key+".level", s.Level, "error", "warning")
	c.globs(key+".assets", s.Assets)
	if c.has(key+".exit_codes") && !slices.Contains(s.ExitCodes, 0) {
		c.fail(key+".exit_codes", "must include 0, as in [0, 1]")
	}
	for i, code := range s.ExitCodes {
		// From 126 up, a code means that the program could not start or was killed.
		inRange(c.reader, index(key+".exit_codes", i), code, 0, 125)
	}
	for expr := range s.ExpectMessages {
		if !slices.Contains(s.Expect, expr) {
			c.fail(key+".expect_messages", "%.80q is not in expect; write {that: EXPRESSION, message: TEXT} there", expr)
		}
	}
	if s.Report == ReportNone && len(s.Expect) > 0 {
		c.fail(key+".expect", `there is no report to test with "report: none"; use "report: json"`)
	}
	for i, expr := range s.Expect {
		c.required(index(key+".expect", i), expr, "a CEL expression")
	}
	key += ".report_file"
	switch root, rest, ok := c.sandboxPath(key, s.ReportFile); {
	case !ok:
	case s.Report == ReportNone:
		c.fail(key, `there is no report to read with "report: none"`)
	case root != "work" && root != "out":
		c.fail(key, "the helper cannot write to {%s}; use {out} or {work}", root)
	case rest == ".":
		c.fail(key, "%q is a folder, and a file is needed", s.ReportFile)
	}
}

func inRange[T cmp.Ordered](r *reader, key string, value, low, high T) {
	if r.has(key) && (value < low || value > high) {
		r.fail(key, "must be from %v to %v, found %v", low, high, value)
	}
}

func (c *stepChecker) permissions(key string, p Permissions, set map[string]string) {
	if p.Network && p.Loopback {
		c.fail(key+".network", "must be true or loopback, not both")
	}
	for i, read := range p.Read {
		key := index(key+".read", i)
		if strings.HasPrefix(read, "~") || strings.HasPrefix(read, "$") {
			c.fail(key, "%q is not expanded; write an absolute path, or one relative to the config", read)
		} else if c.required(key, read, "a path") {
			c.literal(key, read)
		}
	}
	for i, name := range p.Env {
		c.envName(index(key+".env", i), name)
		if _, ok := set[name]; ok {
			c.fail(index(key+".env", i), "%s is also set under env; keep one", name)
		}
	}
}

func (c *stepChecker) envName(key, name string) {
	if !ascii.MadeOf(name, ascii.Alphanumeric+"_") || ascii.MadeOf(name[:1], ascii.Digits) {
		// The name is not repeated: a mistaken NAME=value may hold a secret.
		c.fail(key, `a variable's name has only letters, digits and "_", and does not start with a digit`)
	}
}
