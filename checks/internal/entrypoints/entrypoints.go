// Package entrypoints reads entry_points.txt as PyPI does: with Python's strict
// configparser, "=" as the only delimiter, and keys that keep their case.
package entrypoints

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// An Entry is one "name = value" of a group.
type Entry struct {
	Group, Name, Value string
	Line               int
}

// A Problem is the first thing that configparser refuses.
type Problem struct {
	Line    int
	Message string
}

// A File is a parsed entry_points.txt.
type File struct {
	Entries []Entry
	// HasScripts says that there is a group of commands, which inherits the
	// entries of the group DEFAULT.
	HasScripts bool
}

// Parse returns the entries in order, or a problem.
func Parse(data []byte) (File, *Problem) {
	if !utf8.Valid(data) {
		return File{}, &Problem{0, "is not UTF-8"}
	}
	var (
		f              File
		group          string
		value          *strings.Builder // of the entry that a deeper line continues
		number, indent int
		seen           = map[[2]string]bool{}
	)
	for line := range strings.SplitSeq(string(data), "\n") {
		number++
		content := strings.TrimFunc(line, pep440.IsSpace)
		if content == "" || content[0] == '#' || content[0] == ';' {
			continue
		}
		depth := utf8.RuneCountInString(line[:len(line)-len(strings.TrimLeftFunc(line, pep440.IsSpace))])
		if value != nil && depth > indent {
			value.WriteString("\n" + content)
			f.Entries[len(f.Entries)-1].Value = value.String()
			continue
		}
		indent = depth
		if end := strings.LastIndexByte(content, ']'); content[0] == '[' && end > 1 {
			group, value = content[1:end], nil
			if seen[[2]string{group}] && group != "DEFAULT" {
				return File{}, &Problem{number, "has the group " + text.Quote(group) + " twice"}
			}
			seen[[2]string{group}] = true
			f.HasScripts = f.HasScripts || IsScripts(group)
			continue
		}
		name, rest, ok := strings.Cut(content, "=")
		name = strings.TrimFunc(name, pep440.IsSpace)
		switch {
		case group == "":
			return File{}, &Problem{number, "has " + text.Quote(content) + " where a [group] must come first"}
		case !ok || name == "":
			return File{}, &Problem{number, "has " + text.Quote(content) + ", which is not name = value"}
		case seen[[2]string{group, name}]:
			return File{}, &Problem{number, "has " + text.Quote(name) + " twice in the group " + text.Quote(group)}
		}
		seen[[2]string{group, name}], value = true, new(strings.Builder)
		value.WriteString(strings.TrimFunc(rest, pep440.IsSpace))
		f.Entries = append(f.Entries, Entry{group, name, value.String(), number})
	}
	return f, nil
}

// IsScripts reports whether installers make commands of a group's entries.
func IsScripts(group string) bool { return group == "console_scripts" || group == "gui_scripts" }

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// ValidScriptName reports whether PyPI takes this for a command's name.
func ValidScriptName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && r != '.' && r != '-' })
}

// Reference splits a value of the form "module:object [extras]", where all but
// the module is optional.
func (e Entry) Reference() (module, object string, ok bool) {
	value, extras, hasExtras := strings.Cut(strings.TrimSpace(e.Value), "[")
	module, object, hasObject := strings.Cut(value, ":")
	module, object = strings.TrimSpace(module), strings.TrimSpace(object)
	ok = isDotted(module) && (!hasObject || isDotted(object)) && (!hasExtras || strings.HasSuffix(extras, "]"))
	return module, object, ok
}

func isDotted(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || strings.ContainsFunc(part, func(r rune) bool { return !isWord(r) && !unicode.IsMark(r) }) {
			return false
		}
	}
	return true
}
