package pep508

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/pep440"
)

// A Marker says where a requirement applies. It either joins Terms with the Op
// "and" or "or", or compares Left with Right.
type Marker struct {
	Op          string
	Terms       []*Marker
	Left, Right Operand
}

// An Operand is a variable, in its modern spelling, or else a string.
type Operand struct {
	Variable, Value string
}

func (p *parser) marker(depth int) *Marker {
	return p.joined("or", func() *Marker {
		return p.joined("and", func() *Marker { return p.term(depth) })
	})
}

func (p *parser) joined(op string, term func() *Marker) *Marker {
	terms := []*Marker{term()}
	for p.keyword(op) {
		terms = append(terms, term())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return &Marker{Op: op, Terms: terms}
}

func (p *parser) keyword(word string) bool {
	before := p.rest
	if p.span(inName) == word {
		return true
	}
	p.rest = before
	return false
}

func (p *parser) term(depth int) *Marker {
	if !p.take("(") {
		return p.comparison()
	}
	if depth == MaxDepth {
		p.fail(fmt.Errorf("parentheses nest deeper than the limit of %d", MaxDepth))
	}
	m := p.marker(depth + 1)
	p.need(")")
	return m
}

func (p *parser) comparison() *Marker {
	m := &Marker{Left: p.operand()}
	p.skipBlanks()
	switch m.Op = operator(p.rest); {
	case m.Op != "":
		p.need(m.Op)
	case p.keyword("in"):
		m.Op = "in"
	case p.keyword("not") && p.keyword("in"):
		m.Op = "not in"
	default:
		p.expected("a comparison such as == or in")
	}
	m.Right = p.operand()
	if m.Left.Variable == "extra" {
		m.Right.Value = pep440.NormalName(m.Right.Value)
	} else if m.Right.Variable == "extra" {
		m.Left.Value = pep440.NormalName(m.Left.Value)
	}
	return m
}

func (p *parser) operand() Operand {
	p.skipBlanks()
	before := p.rest
	if p.take(`"`) || p.take("'") {
		if value, rest, closed := strings.Cut(p.rest, before[:1]); closed && validString(value) {
			p.rest = rest
			return Operand{Value: value}
		}
	} else if name := variable(p.span(inName)); name != "" {
		return Operand{Variable: name}
	}
	p.rest = before
	p.expected("a quoted string or a variable such as python_version")
	return Operand{}
}

// validString reports whether Python would read s, in quotes, as one string.
func validString(s string) bool {
	backslashes := len(s) - len(strings.TrimRight(s, `\`))
	return backslashes%2 == 0 && !strings.ContainsAny(s, "\n\r\x00")
}

func variable(word string) string {
	switch word {
	case "python_version", "python_full_version", "os_name", "sys_platform", "platform_release", "platform_system",
		"platform_version", "platform_machine", "platform_python_implementation", "implementation_name",
		"implementation_version", "extra", "extras", "dependency_groups":
		return word
	case "os.name", "sys.platform", "platform.version", "platform.machine", "platform.python_implementation":
		return strings.Replace(word, ".", "_", 1)
	case "python_implementation":
		return "platform_python_implementation"
	}
	return ""
}

// String returns the marker with parentheses around each group, or "" for nil.
func (m *Marker) String() string {
	if m == nil {
		return ""
	}
	if m.Terms == nil {
		return m.Left.String() + " " + m.Op + " " + m.Right.String()
	}
	return "(" + strings.Join(each.Map(m.Terms, (*Marker).String), " "+m.Op+" ") + ")"
}

func (o Operand) String() string {
	switch {
	case o.Variable != "":
		return o.Variable
	case strings.Contains(o.Value, `"`):
		return "'" + o.Value + "'"
	}
	return `"` + o.Value + `"`
}
