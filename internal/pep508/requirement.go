// Package pep508 reads requirements, with their version specifiers and markers,
// with the same answers as Python's packaging library.
//
// It differs in three edge cases: it has limits on length and nesting, it leaves
// backslash escapes in a marker's strings as they are, and it never takes a
// non-ASCII letter for an ASCII one.
package pep508

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

const (
	// MaxLength is the most bytes in a requirement or a list of specifiers.
	MaxLength = 64 << 10
	// MaxDepth is the most parentheses around one part of a marker.
	MaxDepth = 100
)

var errTooLong = fmt.Errorf("it is longer than the limit of %d bytes", MaxLength)

// A Requirement is a dependency. Its names are spelled as written.
type Requirement struct {
	Name       string
	Extras     []string
	Specifiers Specifiers
	URL        string
	Marker     *Marker // nil if it always applies
}

// ParseRequirement reads a requirement such as `a[b]>=1; os_name == "nt"`. Its
// error is safe to show.
func ParseRequirement(s string) (Requirement, error) {
	if len(s) > MaxLength {
		return Requirement{}, errTooLong
	}
	p := &parser{rest: s}
	r := Requirement{Name: p.name("a package name"), Extras: p.extras()}
	if p.take("@") {
		if r.URL = p.span(func(c rune) bool { return c != ' ' && c != '\t' }); r.URL == "" {
			p.expected("a URL")
		}
	} else {
		r.Specifiers = p.specifiers()
	}
	if p.take(";") {
		r.Marker = p.marker(0)
	}
	if p.skipBlanks(); p.rest != "" && r.Marker != nil {
		p.expected("and, or, or the end")
	} else if p.rest != "" {
		p.expected("specifiers such as >=1,<2, then a semicolon or the end")
	}
	if p.err != nil {
		return Requirement{}, p.err
	}
	return r, nil
}

// A parser keeps its first error, and has no more input after it.
type parser struct {
	rest string
	err  error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.rest, p.err = "", err
	}
}

func (p *parser) expected(what string) {
	where := "the end"
	if p.rest != "" {
		where = text.Quote(p.rest)
	}
	p.fail(fmt.Errorf("expected %s at %s", what, where))
}

func (p *parser) skipBlanks() { p.rest = strings.TrimLeft(p.rest, " \t") }

func (p *parser) take(token string) (ok bool) {
	p.skipBlanks()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(token)
	}
}

// span takes the next run of characters that pass the test.
func (p *parser) span(in func(rune) bool) string {
	p.skipBlanks()
	all := p.rest
	p.rest = strings.TrimLeftFunc(all, in)
	return all[:len(all)-len(p.rest)]
}

func inName(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '-'
}

// name lets a final underscore pass, as packaging does.
func (p *parser) name(what string) string {
	before := p.rest
	name := p.span(inName)
	if name == "" || strings.ContainsAny(name[:1], "._-") || strings.ContainsAny(name[len(name)-1:], ".-") {
		p.rest = before
		p.expected(what)
	}
	return name
}

func (p *parser) extras() []string {
	if !p.take("[") || p.take("]") {
		return nil
	}
	extras := []string{p.name("the name of an extra")}
	for p.take(",") {
		extras = append(extras, p.name("the name of an extra"))
	}
	p.need("]")
	return extras
}

func (p *parser) specifiers() Specifiers {
	enclosed := p.take("(")
	var list []string
	for {
		p.skipBlanks()
		op := operator(p.rest)
		if op == "" {
			break
		}
		p.rest = strings.TrimLeftFunc(p.rest[len(op):], pep440.IsSpace)
		list = append(list, op+" "+p.span(func(c rune) bool { return !endsVersion(c) && (c != ',' || op == "===") }))
		if !p.take(",") {
			break
		}
	}
	all, err := ParseSpecifiers(strings.Join(list, ","))
	if err != nil {
		p.fail(err)
	}
	if enclosed {
		p.need(")")
	}
	return all
}
