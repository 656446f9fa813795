package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/each"
)

const (
	bundledName   = "release-manifest"
	builtinPrefix = "builtin:"
)

// AllSteps returns the steps in the order in which they run: the bundled one
// first, unless the config leaves it out.
func (c Config) AllSteps() []Step {
	if !c.runsBundled() {
		return slices.Clone(c.Steps)
	}
	return append([]Step{{Name: bundledName, Skill: builtinPrefix + bundledName}}, c.Steps...)
}

func (c Config) runsBundled() bool { return c.Bundled == nil || *c.Bundled }

// Builtin returns NAME if the step's skill is builtin:NAME.
func (s Step) Builtin() (name string, ok bool) {
	if name, ok = strings.CutPrefix(s.Skill, builtinPrefix); !ok {
		return "", false
	}
	return name, true
}

// NeedsLock reports whether the step, as the config has it, must be in the lock.
// A bundled skill need not be, until the step changes what runs or what it
// reaches: a command of its own is code that nobody has reviewed.
func (s Step) NeedsLock() bool {
	if _, ok := s.Builtin(); !ok {
		return true
	}
	return !reflect.DeepEqual(s, Step{
		Name: s.Name, Skill: s.Skill, Report: s.Report, Expect: s.Expect, ExpectMessages: s.ExpectMessages,
		Timeout: s.Timeout, Memory: s.Memory, Repeat: s.Repeat, Controls: s.Controls, Wheelhouse: s.Wheelhouse,
	})
}

// Placeholders returns the names, such as "dist" and "out.build", that the step
// uses in run, cwd, env, stdin and report_file: sorted, and each once.
func (s Step) Placeholders() []string {
	texts := slices.Concat([]string{s.Cwd, s.Stdin, s.ReportFile}, s.Run, slices.Collect(maps.Values(s.Env)))
	names := each.FlatMap(texts, placeholders)
	slices.Sort(names)
	return slices.Compact(names)
}

// Expand replaces each {name} in text with value(name), and each {{name}} with
// a literal {name}. All other braces, and a shell's ${name}, stay as they are.
// What value returns is not expanded again.
func Expand(text string, value func(name string) string) string {
	var out strings.Builder
	for text != "" {
		if strings.HasPrefix(text, "${") {
			rest := strings.TrimLeft(text[1:], "{")
			out.WriteString(text[:len(text)-len(rest)])
			text = rest
		} else if name, rest, ok := cutPlaceholder(text); ok {
			out.WriteString(value(name))
			text = rest
		} else if name, rest, ok := cutPlaceholder(text[1:]); ok && text[0] == '{' && strings.HasPrefix(rest, "}") {
			out.WriteString("{" + name + "}")
			text = rest[1:]
		} else {
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String()
}

func placeholders(text string) (names []string) {
	Expand(text, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

// cutPlaceholder splits a leading {name} from text.
func cutPlaceholder(text string) (name, rest string, ok bool) {
	if len(text) < 3 || text[0] != '{' || !ascii.MadeOf(text[1:2], ascii.Letters) {
		return "", "", false
	}
	tail := strings.TrimLeft(text[1:], ascii.Alphanumeric+"_.-")
	rest, ok = strings.CutPrefix(tail, "}")
	return text[1 : len(text)-len(tail)], rest, ok
}
