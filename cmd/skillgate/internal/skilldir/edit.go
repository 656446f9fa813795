package skilldir

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/text"
)

var (
	lineEnd    = regexp.MustCompile(`\r\n|\r|\n`)
	wholeLine  = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	listItem   = regexp.MustCompile(`^( *)-( +|\s*$)`)
	emptyValue = regexp.MustCompile(`^([^:]*:)[ \t]+(?:\[[ \t]*\]|~|(?i:null))`)
)

// addStep returns the config with a last step added. A YAML encoder would
// reformat the file, so it inserts text, and uses the first edit that loads as
// the same config plus that step.
func addStep(path string, data []byte, step []string) ([]byte, error) {
	old, err := config.Parse(path, data)
	if err != nil {
		return nil, err
	}
	block := "  - " + strings.Join(step, "\n    ")
	alone, err := config.Parse("", []byte("version: 1\nbundled: false\nsteps:\n"+block))
	if err != nil {
		return nil, err
	}
	added := alone.Steps[0]
	if slices.ContainsFunc(old.AllSteps(), func(s config.Step) bool { return strings.EqualFold(s.Name, added.Name) }) {
		return nil, fmt.Errorf("%s has a step named %s already; choose another name", path, added.Name)
	}
	want := old.Config
	want.Steps = append(slices.Clone(old.Steps), added)

	source := text.UTF8(data)
	body := strings.TrimPrefix(source, "\ufeff")
	lines := wholeLine.FindAllString(body, -1)
	for _, edit := range append([]string{blockEdit(old, lines, step)}, flowEdits(old, lines, step)...) {
		edited := encodeLike(data, strings.TrimSuffix(source, body)+edit)
		if got, err := config.Parse(path, edited); err == nil && reflect.DeepEqual(got.Config, want) {
			return edited, nil
		}
	}
	return nil, fmt.Errorf("cannot add a step to %s as it is written; make steps a plain list, with a dash for each step, in a file within the limits", path)
}

// blockEdit adds the step to a list that has dashes, is empty or is absent.
func blockEdit(file *config.File, lines, step []string) string {
	lines = slices.Clone(lines)
	eol := cmp.Or(lineEnd.FindString(strings.Join(lines, "")), "\n")
	margin := indent(lines[file.Line("version")-1])
	dash, added, at := strings.Repeat(" ", margin+indentWidth(lines, margin))+"- ", "", len(lines)
	if key := file.Line("steps") - 1; key < 0 {
		added = strings.Repeat(" ", margin) + "steps:" + eol
		if end := slices.IndexFunc(lines[file.Line("version"):], isMarker); end >= 0 {
			at = file.Line("version") + end
		}
	} else {
		lines[key] = emptyValue.ReplaceAllString(lines[key], "$1")
		at = endOfList(lines, key)
		if i := slices.IndexFunc(lines[key:at], listItem.MatchString); i >= 0 {
			parts := listItem.FindStringSubmatch(lines[key+i])
			dash = parts[1] + "-" + strings.Repeat(" ", max(1, strings.Count(parts[2], " ")))
		}
	}
	if !lineEnd.MatchString(lines[at-1]) {
		added = eol + added
	}
	added += dash + strings.Join(step, eol+strings.Repeat(" ", len(dash))) + eol
	return strings.Join(slices.Insert(lines, at, added), "")
}

// endOfList returns the index after the last line of the list under lines[key].
// A comment at the margin belongs to what follows it.
func endOfList(lines []string, key int) int {
	margin, end := indent(lines[key]), key+1
	for i := end; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.TrimSpace(line) == "":
		case indent(line) > margin || listItem.MatchString(line):
			end = i + 1
		case !isComment(line):
			return end
		}
	}
	return end
}

// indentWidth returns by how much the file indents a level.
func indentWidth(lines []string, margin int) int {
	for _, line := range lines {
		if indent(line) > margin && strings.TrimSpace(line) != "" && !isComment(line) {
			return indent(line) - margin
		}
	}
	return 2
}

func indent(line string) int     { return len(line) - len(strings.TrimLeft(line, " ")) }
func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }
func isMarker(line string) bool {
	return strings.HasPrefix(line, "...") || strings.HasPrefix(line, "---")
}

// flowEdits add the step before each bracket that may close the list or, if
// there is no list, before the brace that closes the config.
func flowEdits(file *config.File, lines, step []string) (edits []string) {
	const maxEdits = 64
	source, item, closer := strings.Join(lines, ""), "{"+strings.Join(step, ", ")+"}", byte(']')
	from := len(strings.Join(lines[:max(0, file.Line(fmt.Sprintf("steps[%d]", len(file.Steps)-1))-1)], ""))
	if file.Line("steps") == 0 {
		item, closer, from = "steps: ["+item+"]", '}', max(0, strings.LastIndex(source, "}"))
	}
	for i := from; i < len(source) && len(edits) < maxEdits; i++ {
		if source[i] != closer {
			continue
		}
		before, comma := strings.TrimRight(source[:i], " \t\r\n"), ", "
		if strings.HasSuffix(before, ",") || strings.HasSuffix(before, "[") {
			comma = ""
		}
		// The second edit is for a comment before the bracket.
		edits = append(edits, before+comma+item+source[len(before):], source[:i]+comma+item+source[i:], source[:i]+item+source[i:])
	}
	return edits
}

// encodeLike returns s in the encoding of original: UTF-8, or UTF-16 in its byte order.
func encodeLike(original []byte, s string) []byte {
	decoded := text.UTF8(original)
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		encode := func(s string) (data []byte) {
			for _, unit := range utf16.Encode([]rune(s)) {
				data = order.AppendUint16(data, unit)
			}
			return data
		}
		if bytes.Equal(encode(decoded), original) {
			return encode(s)
		}
	}
	return []byte(s)
}
