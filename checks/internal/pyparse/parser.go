package pyparse

import (
	"bytes"
	"fmt"
	"regexp"
	"sync"
)

const (
	maxBrackets = 200     // as in CPython
	maxNesting  = 1000    // blocks and expressions within each other
	maxKept     = 8 << 20 // bytes remembered of one module
	maxPooled   = 1 << 20
)

// A parser reads one module. Places are offsets in src, and become lines only when kept.
type parser struct {
	lexer
	context
	notes
	marks       marks
	nesting     int
	annotating  bool    // some Pythons do not compile annotations, and so miss faults in them
	pastFutures bool    // it is too late for "from __future__"
	abandoned   failure // why the last attempt failed
	targets     []target
	declared    []span // the parameters or keywords of the open lists
}

// A span is a part of the source.
type span struct{ from, to int }

// A failure is the panic that ends parsing.
type failure struct {
	kind    ErrorKind
	at      int
	message string
}

var pool = sync.Pool{New: func() any { return new(parser) }}

// Parse reads a module's source, which it neither changes nor keeps.
func Parse(source []byte) *Module {
	p := pool.Get().(*parser)
	m := &Module{Names: map[string]int{}}
	p.module, p.minors, p.alive = m, AllMinors, AllMinors
	if f := catch(func() { p.load(source); p.file() }); f != nil {
		m = &Module{Error: p.explain(*f)}
	} else {
		p.finish()
	}
	m.Kept += 320
	if len(source) <= maxPooled {
		*p = parser{lexer: lexer{src: p.src[:0]}, targets: p.targets[:0], declared: p.declared[:0]}
		pool.Put(p)
	}
	return m
}

func catch(read func()) (f *failure) {
	defer func() {
		if r := recover(); r != nil {
			var ours bool
			if f, ours = r.(*failure); !ours {
				panic(r)
			}
		}
	}()
	read()
	return nil
}

func fail(at int, message string) { panic(&failure{Invalid, at, message}) }

func pastLimit(at int, message string) { panic(&failure{PastLimit, at, message}) }

// refuse reports a fault that CPython finds only as it makes bytecode.
func (p *parser) refuse(at int, message string) {
	if !p.annotating {
		fail(at, message)
	}
}

// attempt rewinds if read fails or returns false. It serves only the first line of
// a statement, so attempts never nest, and no text is parsed more than twice.
func (p *parser) attempt(read func() bool) (ok bool) {
	cursor, context, marks, nesting, syntax := p.cursor, p.context, p.marks, p.nesting, p.module.Syntax
	if f := catch(func() { ok = read() }); f != nil {
		if f.kind != Invalid {
			panic(f)
		}
		p.abandoned = *f
	}
	if !ok {
		p.cursor, p.context, p.marks, p.nesting, p.module.Syntax = cursor, context, marks, nesting, syntax
	}
	return ok
}

func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		pastLimit(p.start, "the code is nested over 1000 deep")
	}
}

func (p *parser) accept(t token) bool {
	if p.tok != t {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(t token) {
	if p.tok != t {
		p.expected("'" + spellings[t] + "'")
	}
	p.next()
}

func (p *parser) identifier() span {
	if p.tok != tName {
		p.expected("a name")
	}
	name := span{p.start, p.pos}
	p.next()
	return name
}

func (p *parser) expected(what string) {
	found := fmt.Sprintf("%+.30q", p.src[p.start:min(p.pos, p.start+120)])
	switch p.tok {
	case tNewline:
		found = "the end of the line"
	case tEnd:
		found = "the end of the file"
	case tString, tBytes, tFormat, tTemplate:
		found = "a string"
	default:
	}
	fail(p.start, "expected "+what+", found "+found)
}

// need notes a use of syntax that came with Python 3.minor.
func (p *parser) need(minor, at int, name string) {
	if minor > p.module.Syntax.Minor {
		p.module.Syntax = Feature{minor, name, p.line(at)}
	}
}

var conflictMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(<{7}|>{7})[ \n]`) })

// explain finds the likeliest cause of a failure.
func (p *parser) explain(f failure) *Error {
	if f.kind != Invalid {
		return &Error{f.kind, p.line(f.at), f.message}
	}
	if p.abandoned.at > f.at {
		f = p.abandoned
	}
	if at := p.conflict(f.at); at >= 0 {
		return &Error{Conflict, p.line(at), "a merge left its conflict markers"}
	}
	if p.ambiguous != "" {
		return &Error{Unsupported, p.line(f.at), "Pythons differ on " + p.ambiguous}
	}
	if depth := p.depth; depth > 0 && f.at == p.start {
		open := p.opens[depth-1]
		if p.line(open) < p.line(f.at) && p.neverCloses() {
			f.at, f.message = open, fmt.Sprintf("'%c' was never closed", p.src[open])
		}
	}
	return &Error{Invalid, p.line(f.at), f.message}
}

// conflict returns the start of the merge conflict that has this place, or -1.
func (p *parser) conflict(at int) int {
	line := bytes.LastIndexByte(p.src[:min(at, len(p.src))], '\n') + 1
	before, after := p.src[:line], p.src[max(line-1, 0):]
	open := bytes.LastIndex(before, []byte("\n<<<<<<< "))
	if open > bytes.LastIndex(before, []byte("\n>>>>>>> ")) && bytes.Contains(after, []byte("\n>>>>>>> ")) {
		return open + 1
	}
	if conflictMarker().Match(p.src[line:min(line+8, len(p.src))]) {
		return line
	}
	return -1
}

// neverCloses reads on, to see whether the innermost bracket stays open.
func (p *parser) neverCloses() bool {
	depth := p.depth
	return catch(func() {
		for p.depth >= depth && p.tok != tEnd {
			if p.tok == tFormat || p.tok == tTemplate {
				p.formatted(p.quoting, 0)
			}
			p.next()
		}
	}) == nil && p.depth >= depth
}
