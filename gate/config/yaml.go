package config

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/text"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth    = 32
	maxTokens   = 30_000
	maxExpanded = 1 << 20 // bytes, once aliases are expanded
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
	invalid // already reported
)

// A node is a YAML value with its aliases resolved. A scalar keeps its
// spelling: the field that receives it decides what type it has.
type node struct {
	kind  kind
	line  int
	text  string
	items []*node
	pairs []pair
	size  int // roughly, in bytes, with aliases expanded
}

type pair struct {
	key   string
	line  int
	value *node
}

// parseYAML returns the one document in data, or nil after reporting why not.
func (r *reader) parseYAML(data []byte) (root *node) {
	text, ok := r.toText(data)
	if !ok {
		return nil
	}
	defer func() {
		// The YAML library panics on some malformed input.
		if recover() != nil {
			r.failAt(1, "this is not valid YAML")
			root = nil
		}
	}()
	tokens := lexer.Tokenize(text)
	if !r.checkTokens(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(err, text)
		return nil
	}
	root = &node{}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			root = (&builder{r, map[string]*node{}}).build(doc.Body, 0)
		}
	}
	if root.size > maxExpanded {
		r.failAt(root.line, "aliases expand the config past the limit of %s", Size(maxExpanded))
		return nil
	}
	return root
}

// toText decodes UTF-8 or UTF-16, and makes every line end a line feed.
func (r *reader) toText(data []byte) (string, bool) {
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text.UTF8(data), "\ufeff"))
	for i, line := range strings.Split(source, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			r.failAt(i+1, "this line is not UTF-8 text; save the file as UTF-8")
			return "", false
		}
	}
	return source, true
}

// checkTokens applies the limits before the parser, whose time grows with the
// square of the nesting, and refuses a second document.
func (r *reader) checkTokens(tokens token.Tokens) bool {
	var flow, block, line, directive int
	var content, ended bool
	for i, t := range tokens {
		if t.Position.Line != line {
			line, block = t.Position.Line, 0
		}
		switch t.Type {
		case token.CommentType:
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = content
			continue
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow = max(0, flow-1)
		case token.SequenceEntryType, token.MappingKeyType:
			block++
		case token.DirectiveType:
			directive = line
		}
		content = content || line != directive
		switch {
		case ended:
			r.failAt(line, "a second YAML document starts here; a config is one document")
		case flow+block > maxDepth:
			r.failAt(line, "nesting is deeper than the limit of %d", maxDepth)
		case i >= maxTokens:
			r.failAt(line, "the config is longer than the limit of %d YAML tokens", maxTokens)
		default:
			continue
		}
		return false
	}
	return true
}

func (r *reader) syntaxError(err error, text string) {
	line, message := 1, err.Error()
	if e, ok := errors.AsType[yaml.Error](err); ok && e.GetToken() != nil {
		line, message = e.GetToken().Position.Line, e.GetMessage()
	}
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		switch source := lines[line-1]; {
		case strings.HasPrefix(strings.TrimLeft(source, " "), "\t"):
			message += "; indent with spaces, not tabs"
		case strings.Contains(source, "\u00a0"):
			message += "; the line has a no-break space"
		case strings.Contains(source, "[!") || strings.Contains(source, " !"):
			message += "; put quotes around a value that starts with !"
		case len(placeholders(source)) > 0:
			message += `; put quotes around a value that has a placeholder, as in "{skill}/run.py"`
		}
	}
	r.failAt(line, "invalid YAML: %s", message)
}

// A builder turns the parser's tree into nodes.
type builder struct {
	*reader
	anchors map[string]*node
}

func (b *builder) build(from ast.Node, depth int) *node {
	n := &node{line: from.GetToken().Position.Line, size: 8}
	refuse := func(format string, args ...any) *node {
		b.failAt(n.line, format, args...)
		n.kind = invalid
		return n
	}
	if depth > maxDepth {
		return refuse("nesting is deeper than the limit of %d", maxDepth)
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		n = b.build(from.Value, depth+1)
		b.anchors[from.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if target := b.anchors[name]; target != nil {
			return target
		}
		return refuse("*%s is an alias with no anchor before it; put quotes around a glob that starts with *", name)
	case *ast.TagNode:
		if from.Start.Value == "!!str" {
			return b.build(from.Value, depth+1)
		}
		return refuse("%s is a YAML tag; put quotes around a value that starts with !", from.Start.Value)
	case *ast.MappingKeyNode:
		return b.build(from.Value, depth+1)
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range from.Values {
			item := b.build(value, depth+1)
			n.items = append(n.items, item)
			n.grow(item)
		}
	case *ast.MappingNode:
		b.fill(n, from.Values, depth)
	case *ast.MappingValueNode:
		b.fill(n, []*ast.MappingValueNode{from}, depth)
	case *ast.NullNode:
		if from.Token.Type != token.ImplicitNullType {
			n.text = from.Token.Value
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalar, from.Value.Value
	default:
		n.kind, n.text = scalar, from.GetToken().Value
	}
	n.size += len(n.text)
	return n
}

func (n *node) grow(child *node) { n.size = min(n.size+child.size, maxExpanded+1) }

// fill makes n a mapping. Its own keys win over those merged in with <<.
func (b *builder) fill(n *node, values []*ast.MappingValueNode, depth int) {
	n.kind = mapping
	seen := map[string]int{}
	var merged []*node
	for _, v := range values {
		key, value := b.build(v.Key, depth+1), b.build(v.Value, depth+1)
		line := v.Key.GetToken().Position.Line
		n.grow(key)
		n.grow(value)
		switch {
		case key.kind == invalid:
		case key.kind == list || key.kind == mapping:
			b.failAt(line, "a key must be text; put quotes around a value that has braces")
		case seen[key.text] != 0:
			b.failAt(line, "duplicate key %q, first given on line %d", key.text, seen[key.text])
		case v.Key.IsMergeKey() && value.kind == list:
			merged = slices.Concat(merged, value.items)
		case v.Key.IsMergeKey():
			merged = append(merged, value)
		default:
			n.pairs = append(n.pairs, pair{key.text, line, value})
		}
		if seen[key.text] == 0 {
			seen[key.text] = line
		}
	}
	if n.size > maxExpanded {
		return
	}
	for _, m := range merged {
		if m.kind != mapping && m.kind != invalid {
			b.failAt(m.line, "<< can only merge a mapping")
		}
		for _, p := range m.pairs {
			if seen[p.key] == 0 {
				seen[p.key] = p.line
				n.pairs = append(n.pairs, p)
			}
		}
	}
}
