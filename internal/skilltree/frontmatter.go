package skilltree

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const maxFrontMatter = 16 << 10

// Warnings returns the ways in which the skill breaks the Agent Skills
// specification. None of them stops its helper from running.
func (t *Tree) Warnings() []string {
	i := slices.IndexFunc(t.files, func(f File) bool { return f.Path == "SKILL.md" })
	if i < 0 {
		return []string{"there is no SKILL.md, so agents will not find this skill"}
	}
	fields, err := frontMatter(string(t.files[i].Data))
	if err != nil {
		return []string{"SKILL.md: " + err.Error()}
	}
	var warnings []string
	for _, key := range []string{"name", "description"} {
		if _, ok := fields[key]; !ok {
			warnings = append(warnings, "SKILL.md: "+key+" is required")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if problem := t.fieldProblem(key, fields[key]); problem != "" {
			warnings = append(warnings, fmt.Sprintf("SKILL.md: %.64q %s", key, problem))
		}
	}
	return warnings
}

func (t *Tree) fieldProblem(key string, value any) string {
	if key == "metadata" {
		if _, ok := value.(map[string]any); !ok {
			return "must be a mapping"
		}
		return ""
	}
	limit, known := map[string]int{
		"name": 64, "description": 1024, "compatibility": 500,
		"license": maxFrontMatter, "allowed-tools": maxFrontMatter,
	}[key]
	text, _ := value.(string)
	switch {
	case !known:
		return "is not a field of the Agent Skills specification; put it under metadata"
	case strings.TrimSpace(text) == "":
		return "must be text, and not empty"
	case utf8.RuneCountInString(text) > limit:
		return fmt.Sprintf("is longer than %d characters", limit)
	case key == "name" && !isSkillName(text):
		return fmt.Sprintf("is %q, but must be lower-case letters and digits, with single hyphens between", text)
	case key == "name" && text != t.folder:
		return fmt.Sprintf("is %q, but the folder is %q", text, t.folder)
	}
	return ""
}

func isSkillName(name string) bool {
	return !strings.Contains("-"+name+"-", "--") && !strings.ContainsFunc(name, func(c rune) bool {
		return c != '-' && !unicode.IsDigit(c) && (!unicode.IsLetter(c) || unicode.IsUpper(c))
	})
}

func frontMatter(text string) (fields map[string]any, err error) {
	text = text[:min(len(text), maxFrontMatter)]
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	if !isFence(lines[0]) {
		return nil, errors.New(`it does not start with front matter: name and description between "---" lines`)
	}
	end := slices.IndexFunc(lines[1:], isFence)
	if end < 0 {
		return nil, fmt.Errorf(`the front matter has no closing "---" within %d KiB`, maxFrontMatter>>10)
	}
	invalid := errors.New(`the front matter is not a valid YAML mapping; a value that contains ": " needs quotes`)
	defer func() {
		// The YAML library panics on some malformed input.
		if recover() != nil {
			fields, err = nil, invalid
		}
	}()
	text = strings.Join(lines[1:end+1], "\n")
	if isTooComplex(text) {
		return nil, errors.New("the front matter has too many lists, mappings or aliases to check")
	}
	if yaml.Unmarshal([]byte(text), &fields) != nil {
		return nil, invalid
	}
	return fields, nil
}

// isTooComplex reports whether nesting or aliases could make decoding text slow.
// Front matter is read before anyone has reviewed it.
func isTooComplex(text string) bool {
	count := map[token.Type]int{}
	for _, t := range lexer.Tokenize(text) {
		count[t.Type]++
	}
	nested := count[token.SequenceStartType] + count[token.MappingStartType] +
		count[token.SequenceEntryType] + count[token.MappingKeyType]
	return nested > 500 || count[token.AliasType] > 16
}
