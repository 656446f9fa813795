package pyparse

import "bytes"

type scope uint8

const (
	inModule scope = iota
	inClass
	inLambda
	inDef
	inAsync
)

// A context is what a block takes from the statements around it.
type context struct {
	level     indent
	scope     scope
	functions int // how many defs are open
	loop      bool
	handler   bool // in an except
	when      When
	minors    Minors
}

func (p *parser) file() {
	if p.nextLine(); p.tok != tEnd {
		p.statements()
	}
}

// statements reads lines for as long as they have the block's indent.
func (p *parser) statements() {
	for nested := false; p.indent.wide >= p.level.wide; {
		switch {
		case p.indent.wide > p.level.wide && nested:
			fail(p.start, "the indentation matches no outer block")
		case p.indent.wide > p.level.wide:
			fail(p.start, "unexpected indentation")
		case p.indent != p.level:
			fail(p.start, mixedTabs)
		}
		nested = p.statement()
	}
}

const mixedTabs = "the indentation mixes tabs and spaces inconsistently"

// block reads a colon and the statements under it, in an inner context.
func (p *parser) block(inner context) { p.blockOf(inner, (*parser).statements) }

func (p *parser) blockOf(inner context, read func(*parser)) {
	p.checkAwait()
	p.expect(tColon)
	outer := p.context
	if p.context, p.pastFutures = inner, true; p.tok != tNewline {
		p.simpleStatements()
	} else {
		if p.nextLine(); p.indent.wide <= outer.level.wide {
			p.expected("an indented block")
		} else if p.indent.narrow <= outer.level.narrow {
			fail(p.start, mixedTabs)
		}
		p.level = p.indent
		p.enter()
		read(p)
		p.nesting--
	}
	p.context = outer
}

// under returns the context with one more condition.
func (c context) under(when When) context {
	c.when |= when
	return c
}

// clause accepts a keyword that goes on with the current statement.
func (p *parser) clause(t token) bool { return p.indent == p.level && p.accept(t) }

func (p *parser) checkAwait() {
	if at := max(p.marks.await, p.marks.asyncComprehension); at != 0 && p.scope != inAsync {
		fail(at, "'await' or 'async for' is outside an async function")
	}
	p.marks, p.targets = marks{}, p.targets[:0]
}

// statement reads a line and the blocks under it, and reports whether it has any.
func (p *parser) statement() bool {
	switch p.statementAt = p.start; p.tok {
	case tIf:
		p.ifStatement()
	case tWhile:
		p.next()
		p.named()
		p.loopBlocks()
	case tFor:
		p.forStatement()
	case tTry:
		p.tryStatement()
	case tWith:
		p.withStatement()
	case tAt, tDef, tClass:
		p.definition()
	case tAsync:
		after := p.peek()
		if after != tFor && after != tWith {
			p.definition()
			break
		}
		if p.scope != inAsync {
			fail(p.start, "'async "+spellings[after]+"' is outside an async function")
		}
		p.next()
		p.statement()
	default:
		if p.tok != tName || p.word != wMatch || !p.matchStatement() {
			p.simpleStatements()
			return false
		}
	}
	return true
}

func (p *parser) ifStatement() {
	rest := p.context
	for p.next(); ; {
		from := p.start
		p.watch()
		p.named()
		var body context
		body, rest = p.branches(rest, span{from, p.start})
		if p.block(body); !p.clause(tElif) {
			break
		}
	}
	if p.clause(tElse) {
		p.block(rest)
	}
}

func (p *parser) forStatement() {
	p.next()
	p.loopTargets()
	p.assign(0)
	p.expect(tIn)
	p.unpackedSince9(p.expressions, "'*' without parentheses in a for's iterable")
	p.loopBlocks()
}

// unpackedSince9 reads a value in which 3.8 allows a star only within brackets.
func (p *parser) unpackedSince9(read func() expr, feature string) {
	if start := p.start; read().form&bareStar != 0 {
		p.need(9, start, feature)
	}
}

func (p *parser) loopBlocks() {
	body := p.under(InLoop)
	body.loop = true
	if p.block(body); p.clause(tElse) {
		p.block(p.under(InLoop))
	}
}

func (p *parser) tryStatement() {
	p.next()
	first := len(p.module.Imports)
	p.block(p.under(InTry))
	last, handler := len(p.module.Imports), p.under(InTry)
	handler.handler = true
	var handled, groups, all, caught bool
	for start := p.start; p.clause(tExcept); start = p.start {
		star := p.accept(tStar)
		switch {
		case all:
			fail(start, "an 'except' follows the one that catches everything")
		case handled && star != groups:
			fail(start, "a 'try' has both 'except' and 'except*'")
		case star:
			p.need(11, start, "'except*'")
		}
		p.watch()
		if handled, groups, all = true, star, p.tok == tColon && !star; !all {
			p.exceptions()
		}
		caught = caught || all || p.saw(wImportError)
		p.block(handler)
	}
	if caught {
		p.catchImports(first, last)
	}
	if handled && p.clause(tElse) {
		p.block(p.under(InTry))
	}
	if p.clause(tFinally) {
		p.block(p.under(InTry))
	} else if !handled {
		p.expected("'except' or 'finally'")
	}
}

func (p *parser) exceptions() {
	if e := p.expression(); p.tok == tComma {
		p.need(14, p.start, "'except' with several types and no parentheses")
		p.sequence(e, (*parser).expression)
	} else if p.accept(tAs) {
		p.bind(p.identifier())
	}
}

func (p *parser) withStatement() {
	p.next()
	start := p.start
	p.watch()
	if p.tok != tOpenParen || !p.attempt(func() bool {
		p.next()
		// Without an "as", it is also an expression, which 3.8 compiles.
		return p.withItems(true) && p.accept(tCloseParen)
	}) {
		p.withItems(false)
	} else {
		p.need(9, start, "parentheses around the items of a 'with'")
	}
	first, suppresses := len(p.module.Imports), p.saw(wSuppress)
	// Most context managers could swallow an error. This one, common around imports, cannot.
	inner, items := p.under(InTry), p.src[start:p.start]
	if string(bytes.TrimPrefix(items, []byte("warnings."))) == "catch_warnings()" {
		inner = p.context
	}
	if p.block(inner); suppresses {
		p.catchImports(first, len(p.module.Imports))
	}
}

// withItems reports whether some item has a target.
func (p *parser) withItems(enclosed bool) (binds bool) {
	for {
		if p.expression(); p.accept(tAs) {
			start, count := p.start, len(p.targets)
			p.checkTarget(p.operands(), start)
			p.assign(count)
			binds = true
		}
		if !p.accept(tComma) || enclosed && p.tok == tCloseParen {
			return binds
		}
	}
}

// definition reads a def or a class, with its decorators.
func (p *parser) definition() {
	for start := p.start; p.accept(tAt); start = p.start {
		if p.named().form&(dotted|oldCall) == 0 {
			p.need(9, start, "a decorator that is not a name or a call of one")
		}
		if p.endLine(); p.indent != p.level {
			p.expected("a definition, indented like its decorator")
		}
	}
	body := p.context
	body.loop, body.scope = false, inDef
	if p.accept(tClass) {
		body.scope = inClass
	} else {
		if p.accept(tAsync) {
			body.scope = inAsync
		}
		p.expect(tDef)
		body.functions++
		body.when |= InFunction
	}
	p.bind(p.identifier())
	p.typeParameters()
	if body.scope != inClass {
		p.expect(tOpenParen)
		if p.parameters(tCloseParen); p.accept(tArrow) {
			p.annotation()
		}
	} else if p.tok == tOpenParen {
		p.call(wPlain)
	}
	p.block(body)
}

func (p *parser) endLine() {
	if p.tok != tNewline {
		p.expected("the end of the line")
	}
	p.nextLine()
}

func (p *parser) simpleStatements() {
	for {
		first := p.tok
		p.statementAt = p.start
		if p.simpleStatement(); first != tFrom && first != tString && first != tOpenParen { // or else it may be the docstring
			p.pastFutures = true
		}
		if p.checkAwait(); !p.accept(tSemicolon) || p.tok == tNewline {
			p.endLine()
			return
		}
	}
}

func (p *parser) simpleStatement() {
	switch start, tok := p.start, p.tok; tok {
	case tPass:
		p.next()
	case tBreak, tContinue:
		if !p.loop {
			fail(start, "'"+spellings[tok]+"' is outside a loop")
		}
		p.next()
	case tReturn:
		if p.scope < inDef {
			fail(start, "'return' is outside a function")
		}
		if p.next(); p.tok >= tStar {
			p.expressions()
		}
	case tRaise:
		p.guard()
		if p.next(); p.tok >= tStar {
			if p.expression(); p.accept(tFrom) {
				p.expression()
			}
		}
	case tAssert:
		p.next()
		if p.expression(); p.accept(tComma) {
			p.expression()
		}
	case tDel:
		p.next()
		if p.sequence(p.operands(), (*parser).operands).form&(assignable|hasStar) != assignable {
			fail(start, "this expression cannot be deleted")
		}
	case tGlobal, tNonlocal:
		if tok == tNonlocal && p.functions == 0 && p.scope == inModule {
			fail(start, "'nonlocal' is outside a function")
		}
		for more := true; more; more = p.tok == tComma {
			p.next()
			if name := p.identifier(); tok == tGlobal && p.scope != inModule {
				p.bindGlobal(name)
			}
		}
	case tImport, tFrom:
		p.importStatement(start, Always)
	default:
		if tok != tName || p.word != wType && p.word != wLazy || !p.softStatement() {
			p.assignment()
		}
	}
}

// softStatement reads a type alias or a lazy import, if that is what stands here.
func (p *parser) softStatement() bool {
	switch start, after := p.start, p.peek(); {
	case p.word == wType && after == tName:
		p.need(12, start, "a 'type' statement")
		p.next()
		p.bind(p.identifier())
		p.typeParameters()
		p.expect(tAssign)
		p.expression()
	case p.word == wLazy && (after == tImport || after == tFrom):
		if p.scope != inModule {
			fail(start, "a lazy import is in a function or a class")
		}
		p.need(15, start, "a lazy import")
		p.next()
		p.importStatement(start, Lazy)
	default:
		return false
	}
	return true
}

// assignment reads a statement that starts with an expression.
func (p *parser) assignment() {
	start := p.start
	e := p.value()
	left, operator := e, p.tok
	if operator == tColon || operator == tAugmented {
		if e.form&single == 0 {
			fail(start, "only one name, attribute or item can be annotated or updated")
		}
	}
	if count := len(p.targets); p.accept(tColon) {
		p.annotation()
		if p.targets = p.targets[:count]; p.tok != tAssign {
			return
		}
	}
	versions, names := p.versions, 0 // names counts the targets, or is negative if one is no name
	switch p.tok {
	case tAugmented:
		p.assign(0)
		p.next()
		start = p.start
		p.unpackedSince9(p.value, "'*' without parentheses after an augmented assignment")
	case tAssign:
		for more := true; more; more = p.tok == tAssign && operator != tColon {
			p.checkTarget(e, start)
			if names++; e.form&bare == 0 {
				names = -MaxSize
			}
			p.assign(0)
			p.next()
			start = p.start
			e = p.value()
		}
	default:
		return
	}
	if e.word == wFinders { // under another name, the list could be changed unseen
		p.hooked()
	}
	if p.scope != inModule || p.when != Always {
		return
	}
	if names > 0 && p.versions != versions {
		p.assignedVersion(versions, span{start, p.start})
	} else if left.word == wAll && left.form&bare != 0 && names <= 1 {
		p.literalAll(span{start, p.start}, operator == tAugmented)
	}
}
