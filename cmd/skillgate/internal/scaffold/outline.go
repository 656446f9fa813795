package scaffold

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// A block is the lines of a YAML mapping or list in block style. Values come from the YAML
// library; a block only says where they are, so that a change keeps the comments and layout.
type block []string

// A span is one entry of a block: the lines from key up to end, with its comment from lead.
type span struct{ lead, key, end int }

func lines(text string) block { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func (b block) String() string { return strings.Join(b, "\n") + "\n" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func hasContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && line[0] != '%' && line != "..." && !strings.HasPrefix(line, "---")
}

func (b block) indent() int {
	if i := slices.IndexFunc(b, hasContent); i >= 0 {
		return indentOf(b[i])
	}
	return 0
}

// at returns the block at another indentation.
func (b block) at(indent int) (moved block) {
	from := b.indent()
	for _, line := range b {
		if line != "" {
			line = strings.Repeat(" ", indent) + line[min(from, indentOf(line)):]
		}
		moved = append(moved, line)
	}
	return moved
}

func (b block) entries() (spans []span) {
	indent, isList := b.indent(), false
	for i, line := range b {
		if !hasContent(line) {
			continue
		}
		first := line[indentOf(line)]
		if len(spans) == 0 {
			isList = first == '-'
		}
		// A list may be indented no further than its key, and so may a closing bracket.
		if len(spans) == 0 || indentOf(line) == indent && isList == (first == '-') && first != ']' && first != '}' {
			lead := i
			for lead > 0 && indentOf(b[lead-1]) <= indent && strings.HasPrefix(strings.TrimSpace(b[lead-1]), "#") {
				lead--
			}
			spans = append(spans, span{lead: lead, key: i})
		}
		spans[len(spans)-1].end = i + 1
	}
	return spans
}

var keyLine = regexp.MustCompile(`^ *["']?([\w.-]+)["']? *:(?:\s+(.*))?$`)

func (b block) find(key string) (span, bool) {
	for _, s := range b.entries() {
		if m := keyLine.FindStringSubmatch(b[s.key]); m != nil && m[1] == key {
			return s, true
		}
	}
	return span{}, false
}

// entry returns a key and its value.
func (b block) entry(key string) block {
	s, _ := b.find(key)
	return slices.Clone(b[s.key:s.end])
}

// body returns the value of a key, if that is a block.
func (b block) body(key string) block {
	entry := b.entry(key)
	if len(entry) < 2 || hasContent(keyLine.FindStringSubmatch(entry[0])[2]) || strings.ContainsAny(entry[1:].first(), "[{*") {
		return nil
	}
	return entry[1:]
}

// first returns the first character of the block's content.
func (b block) first() string {
	if i := slices.IndexFunc(b, hasContent); i >= 0 {
		return strings.TrimSpace(b[i])[:1]
	}
	return ""
}

// set replaces a key's entry. A new one goes before the first of the keys in before that is there, or else last.
func (b block) set(key string, entry block, before ...string) block {
	entry = entry.at(b.indent())
	if s, ok := b.find(key); ok {
		return slices.Concat(b[:s.key], entry, b[s.end:])
	}
	for _, other := range before {
		if s, ok := b.find(other); ok {
			return slices.Concat(b[:s.lead], entry, b[s.lead:])
		}
	}
	return slices.Concat(b, entry)
}

// setBody replaces what body returned.
func (b block) setBody(key string, body block) block {
	s, _ := b.find(key)
	return slices.Concat(b[:s.key+1], body, b[s.end:])
}

// setIn sets one key of the mapping under parent, which has these values now.
func (b block) setIn(parent string, now values, key, value string) block {
	if body := b.body(parent); body != nil {
		return b.setBody(parent, body.set(key, block{key + ": " + scalar(value)}))
	}
	return b.set(parent, now.with(key, value).block(parent))
}

// items returns a list's entries, each with the blank lines and comments above it.
func (b block) items() (items []block) {
	from := 0
	for _, s := range b.entries() {
		items, from = append(items, slices.Clone(b[from:s.end])), s.end
	}
	return items
}

// edit changes the mapping that is a list's item.
func (b block) edit(change func(block) block) block {
	i, indent := slices.IndexFunc(b, hasContent), b.indent()
	b = slices.Clone(b)
	b[i] = b[i][:indent] + " " + b[i][indent+1:]
	b = change(b)
	i = slices.IndexFunc(b, hasContent)
	if indentOf(b[i]) > indent {
		b[i] = b[i][:indent] + "-" + b[i][indent+1:]
	}
	return b
}

// scalar writes a value on one line, in quotes if it needs them.
func scalar(value string) string {
	var read struct{ Key any }
	if !strings.ContainsAny(value, "\n\t\r") && !strings.HasPrefix(value, "*") &&
		decode("key: "+value+"\n", &read) == nil && (read.Key == value || value == "true" || value == "false") {
		return value
	}
	return strconv.Quote(value)
}

// values are a mapping of scalars, such as a step's `with`.
type values map[string]any

func (v values) get(key string) string { return scalarText(v[key]) }

func scalarText(value any) string {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value)
	case nil, []any, map[string]any:
		return ""
	}
	text, _ := yaml.Marshal(value) // a number or a boolean
	return strings.TrimSpace(string(text))
}

func (v values) with(key, value string) values {
	changed := values{key: value}
	for k, old := range v {
		if k != key {
			changed[k] = old
		}
	}
	return changed
}

// block writes the values under a key, or nothing if there are none.
func (v values) block(parent string) (b block) {
	for key := range v {
		b = append(b, "  "+key+": "+scalar(v.get(key)))
	}
	if slices.Sort(b); b == nil {
		return nil
	}
	return append(block{parent + ":"}, b...)
}
