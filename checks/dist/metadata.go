package dist

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/each"
)

// Get returns the first value of a field, in any letter case, or "". m may be nil.
func (m *Metadata) Get(name string) string {
	if m == nil {
		return ""
	}
	for _, f := range m.Fields {
		if strings.EqualFold(f.Name, name) {
			return f.Value
		}
	}
	return ""
}

// All returns every value of a field, in any letter case. m may be nil.
func (m *Metadata) All(name string) []string {
	if m == nil {
		return nil
	}
	fields := each.Filter(m.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
	return each.Map(fields, func(f Field) string { return f.Value })
}

// ParseMetadata splits a file of headers, such as METADATA or WHEEL, as Python's
// email parser does under its compat32 policy, which is how installers read it.
// So a value keeps its trailing spaces and the line breaks of its folding, and
// the first line that is no header starts the body.
func ParseMetadata(member string, data []byte) *Metadata {
	m, _ := parseMetadata(member, string(data))
	return m
}

// parseMetadata also reports whether the fields were within their limit.
func parseMetadata(member, text string) (*Metadata, bool) {
	m := &Metadata{Member: member}
	m.checkEncoding(text)
	for number := 1; text != ""; {
		line := firstLine(text)
		switch {
		case line[0] == '\r' || line[0] == '\n':
			m.Body += text[len(line):]
			return m, true
		case !inHeaders(line):
			m.problem(number, "%s, so it and all that follows are read as the description", whyNoHeader(line))
			m.Body += text
			return m, true
		case isBlank(line[0]):
			m.problem(number, "the line is indented but continues no header, so it is ignored")
		case line[0] == ':':
			m.problem(number, "the header has no name, so it is ignored")
		case strings.HasPrefix(line, "From "):
			m.problem(number, `the line starts with "From ", which is not a header`)
			if number > 1 && !inHeaders(firstLine(text[len(line):])) {
				m.Body = line // Python moves it to the body when it ends the headers
			}
		case len(m.Fields) == maxMetadataFields:
			m.Problems = append(m.Problems, Problem{number, fmt.Sprintf("there are more than the limit of %d headers", maxMetadataFields)})
			return m, false
		default:
			size, lines := m.addField(text, number)
			text, number = text[size:], number+lines
			continue
		}
		text, number = text[len(line):], number+1
	}
	return m, true
}

// addField takes the header that starts text, with its continuation lines.
func (m *Metadata) addField(text string, number int) (size, lines int) {
	for lines == 0 || size < len(text) && isBlank(text[size]) {
		size += len(firstLine(text[size:]))
		lines++
	}
	name, raw, _ := strings.Cut(text[:size], ":")
	raw = strings.TrimRight(strings.TrimLeft(raw, " \t"), "\r\n")
	value := strings.TrimLeft(raw, " \t\r\n")
	if value != raw && (strings.EqualFold(name, "Name") || strings.EqualFold(name, "Version")) {
		m.problem(number, "%s starts on the next line, which versions of Python read differently", name)
	}
	m.Fields = append(m.Fields, Field{Name: name, Value: value, Line: number})
	return size, lines
}

func (m *Metadata) checkEncoding(text string) {
	if utf8.ValidString(text) {
		return
	}
	for number := 1; ; number++ {
		line := firstLine(text)
		if !utf8.ValidString(line) {
			m.problem(number, "the text is not UTF-8")
			return
		}
		text = text[len(line):]
	}
}

func (m *Metadata) problem(line int, format string, args ...any) {
	if len(m.Problems) < maxFaults {
		m.Problems = append(m.Problems, Problem{Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// firstLine returns text up to and including its first LF, CRLF or lone CR.
func firstLine(text string) string {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end+2]
	}
	return text[:end+1]
}

// inHeaders reports whether Python counts a line as part of the headers.
func inHeaders(line string) bool {
	if line != "" && isBlank(line[0]) || strings.HasPrefix(line, "From ") {
		return true
	}
	end := strings.IndexFunc(line, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' })
	return end >= 0 && line[end] == ':'
}

func whyNoHeader(line string) string {
	if strings.HasPrefix(line, "\ufeff") {
		return "the line starts with a byte order mark"
	}
	return `the line is neither "Name: value" nor indented`
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
