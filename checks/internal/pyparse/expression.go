package pyparse

import "bytes"

// An expr is all that is remembered of an expression.
type expr struct {
	form form
	word word // of its last name or attribute, which subscripts may follow
}

type form uint16

const (
	assignable   form = 1 << iota
	single            // one name, attribute or subscript
	bare              // a name
	dotted            // a.b.c
	oldCall           // a.b.c(), which with dotted is all that 3.8 allows as a decorator
	starred           // *a
	hasStar           // it is starred, or a tuple or list of which some part is
	bareStar          // it is starred, or a tuple without parentheses of which an item is
	walrus            // a := b, without parentheses
	loose             // it has a comparison, a logical operator, an "if" or a lambda, without parentheses
	enclosedName      // (a), which 3.8 allows before :=
)

// marks are the last places, or 0, of what is allowed only in some scopes. They
// are judged late, as a comprehension's element comes before its "for".
type marks struct {
	await              int // or an "async for" of the comprehension
	asyncComprehension int
	yield              int
}

// value reads what may be assigned.
func (p *parser) value() expr {
	if p.tok == tYield {
		p.yield()
		return expr{}
	}
	return p.expressions()
}

func (p *parser) yield() {
	if p.marks.yield = p.start; p.scope < inLambda {
		p.refuse(p.start, "'yield' is outside a function")
	}
	if p.next(); p.accept(tFrom) {
		if p.scope == inAsync {
			p.refuse(p.start, "'yield from' is in an async function")
		}
		p.expression()
	} else if p.tok >= tStar {
		p.expressions()
	}
}

// expressions reads an expression, or a tuple without parentheses.
func (p *parser) expressions() expr {
	start := p.start
	e := p.starExpression()
	if p.tok == tComma {
		return p.sequence(e, (*parser).starExpression)
	}
	p.notStarred(e, start)
	return e
}

func (p *parser) notStarred(e expr, at int) {
	if e.form&starred != 0 {
		p.refuse(at, "a starred expression must be in a list or a tuple")
	}
}

// sequence reads the items after the first.
func (p *parser) sequence(first expr, item func(*parser) expr) expr {
	all, some := first.form, first.form
	for p.accept(tComma) && p.tok >= tStar {
		f := item(p).form
		if f&some&starred != 0 {
			all = 0
		}
		all, some = all&f, some|f
	}
	return expr{form: all&assignable | some&(hasStar|bareStar|walrus)}
}

func (p *parser) starExpression() expr {
	if p.tok == tStar {
		return p.starOperand()
	}
	return p.expression()
}

func (p *parser) starNamed() expr {
	if p.tok == tStar {
		return p.starOperand()
	}
	return p.named()
}

// starOperand reads an expression with no comparison, and any star before it.
func (p *parser) starOperand() expr {
	if p.accept(tStar) {
		return p.operands().star()
	}
	return p.operands()
}

// named reads an expression that may be "name := value".
func (p *parser) named() expr {
	name := span{p.start, p.pos}
	e := p.expression()
	if p.tok != tWalrus {
		return e
	}
	switch {
	case e.form&bare != 0:
		p.bind(name)
	case e.form&enclosedName != 0:
		p.opened()
	default:
		fail(p.start, "only a name can stand before ':='")
	}
	p.next()
	p.expression()
	return expr{form: walrus}
}

func (p *parser) expression() expr {
	if p.tok == tLambda {
		p.lambda((*parser).expression)
		return expr{form: loose}
	}
	e := p.disjunction()
	if p.tok != tIf {
		return e
	}
	p.enter()
	p.next()
	p.disjunction()
	p.expect(tElse)
	p.expression()
	p.nesting--
	return expr{form: loose}
}

func (p *parser) lambda(body func(*parser) expr) {
	p.enter()
	p.next()
	p.parameters(tColon)
	scope, marks := p.scope, p.marks
	p.scope, p.marks.await = inLambda, 0
	if body(p); p.marks.await != 0 {
		p.refuse(p.marks.await, "'await' is outside an async function")
	}
	p.scope, p.marks = scope, marks
	p.nesting--
}

// disjunction reads operands and the operators between them. With no tree to
// build, precedence matters only for where "not" may stand.
func (p *parser) disjunction() expr {
	negatable := true
	for plain := true; ; plain = false {
		for negatable && p.accept(tNot) {
			plain = false
		}
		e := p.operands()
		switch negatable = false; p.tok {
		case tAnd, tOr:
			negatable = true
			p.next()
		case tCompare, tIn:
			p.next()
		case tIs:
			p.next()
			p.accept(tNot)
		case tNot:
			p.next()
			p.expect(tIn)
		default:
			if plain {
				return e
			}
			return expr{form: loose}
		}
	}
}

// operands reads arithmetic.
func (p *parser) operands() expr {
	for plain := true; ; plain = false {
		if p.tok < tOpenParen {
			for plain = false; p.tok >= tPlus && p.tok <= tTilde; {
				p.next()
			}
			if p.tok == tAwait {
				p.marks.await = p.start + 1
				p.next()
			}
		}
		e := p.primary()
		if p.tok < tOperator || p.tok > tMinus {
			if plain {
				return e
			}
			return expr{}
		}
		p.next()
	}
}

// primary reads an atom and its attributes, calls and subscripts. It adds to
// targets what an assignment to it would set.
func (p *parser) primary() expr {
	var e expr
	count, last := len(p.targets), target{span: span{p.start, p.pos}}
	if p.tok == tName {
		if e = (expr{assignable | single | bare | dotted, p.word}); e.word >= wAll {
			p.mention(e.word, wPlain, false)
		}
		p.next()
	} else {
		if e = p.atom(); p.tok != tDot && p.tok != tOpenParen && p.tok != tOpenSquare {
			return e
		}
		last.kind = toOther
	}
	for own := e.word == wSelf; ; {
		switch p.tok {
		case tDot:
			p.next()
			if p.word >= wExit && p.tok == tName {
				e.word = p.attribute(e.word, last.span)
			} else {
				e.word = p.word
			}
			if last = (target{span: p.identifier(), kind: toAttribute}); own {
				last.kind = toOther
			}
			e.form = e.form&dotted | assignable | single
		case tOpenParen:
			p.call(e.word)
			if e.form&dotted != 0 {
				e = expr{form: oldCall}
			} else {
				e = expr{}
			}
		case tOpenSquare:
			if e.word == wSysModules || e.word == wModules && e.form&bare != 0 {
				e.word = wSysModules
				p.opened()
			}
			p.subscript()
			e.form, last.kind = assignable|single, toOther
		default:
			p.targets = p.targets[:count]
			if last.word = e.word; e.form&single != 0 && count < maxTargets && (last.kind == toAttribute || p.scope == inModule || e.word > wSelf) {
				p.targets = append(p.targets, last)
			}
			return e
		}
	}
}

func (p *parser) atom() expr {
	switch p.tok {
	case tNumber, tEllipsis, tNone, tTrue, tFalse:
		p.next()
	case tString, tBytes, tFormat, tTemplate:
		p.strings()
	case tOpenParen:
		return p.display(tCloseParen)
	case tOpenSquare:
		return p.display(tCloseSquare)
	case tOpenBrace:
		p.braces()
	default:
		p.expected("an expression")
	}
	return expr{}
}

// display reads what is in parentheses or square brackets.
func (p *parser) display(closer token) expr {
	e, marks := expr{form: assignable}, p.marks
	if p.next(); p.tok == tYield && closer == tCloseParen {
		p.yield()
		e = expr{}
	} else if start := p.start; p.tok != closer {
		if p.tok == tStar && closer == tCloseParen {
			e = p.unpacked()
		} else {
			e = p.starNamed()
		}
		switch {
		case p.tok == tFor || p.tok == tAsync:
			p.unpacking(e.form&starred != 0, start)
			p.comprehension(marks, start, closer == tCloseParen)
			e = expr{}
		case p.tok == tComma || closer == tCloseSquare:
			e = p.sequence(e, (*parser).starNamed)
		}
	}
	p.expect(closer)
	if e.form&bare != 0 {
		e.form |= enclosedName
	}
	e.form &^= bare | dotted | oldCall | bareStar | walrus | loose
	return e
}

// unpacked reads "*" or "**" and what follows, at the start of a generator or a
// dict. That may be any expression, but only in a comprehension.
func (p *parser) unpacked() expr {
	p.next()
	e := p.expression()
	if e.form&loose != 0 && p.tok != tFor && p.tok != tAsync {
		fail(p.start, "a starred expression needs parentheses here")
	}
	return e.star()
}

func (e expr) star() expr {
	if e.form&starred != 0 {
		e.form = 0
	}
	return expr{form: e.form&assignable | starred | hasStar | bareStar}
}

func (p *parser) unpacking(unpacks bool, at int) {
	if unpacks {
		p.need(15, at, "unpacking in a comprehension")
	}
}

// braces reads a dict or a set.
func (p *parser) braces() {
	marks := p.marks
	if p.next(); p.accept(tCloseBrace) {
		return
	}
	start, e, dict := p.start, expr{}, true
	if p.tok == tPower {
		e = p.unpacked()
	} else if e = p.starNamed(); e.form&(starred|walrus) == 0 && p.accept(tColon) {
		p.expression()
	} else {
		dict = false
	}
	switch {
	case p.tok == tFor || p.tok == tAsync:
		p.unpacking(e.form&starred != 0, start)
		p.comprehension(marks, start, false)
	case !dict:
		e = p.sequence(e, (*parser).starNamed)
	default:
		for count := len(p.targets); p.accept(tComma) && p.tok != tCloseBrace; p.targets = p.targets[:count] {
			if p.accept(tPower) {
				p.operands()
				continue
			}
			p.expression()
			p.expect(tColon)
			p.expression()
		}
	}
	if e.form&walrus != 0 {
		p.need(9, start, "':=' without parentheses in a set")
	}
	p.expect(tCloseBrace)
}

// comprehension reads the clauses after an element. The marks are those from before that.
func (p *parser) comprehension(outer marks, start int, generator bool) {
	for first := true; p.tok == tFor || p.tok == tAsync; first = false {
		if p.tok == tAsync {
			p.marks.await = p.start + 1
			p.next()
		}
		p.expect(tFor)
		p.loopTargets()
		p.expect(tIn)
		if first { // this iterable belongs to the scope outside
			p.marks, outer = outer, p.marks
			p.disjunction()
			p.marks, outer = outer, p.marks
		} else {
			p.disjunction()
		}
		for p.accept(tIf) {
			p.filter()
		}
	}
	awaits, nested := p.marks.await > start, p.marks.asyncComprehension > start
	if p.marks.yield >= start && p.marks.yield > 0 {
		p.refuse(p.marks.yield, "'yield' is in a comprehension")
	}
	if nested && !awaits && !p.annotating {
		p.need(11, p.marks.asyncComprehension, "an async comprehension inside a sync one")
	}
	if p.marks = outer; (awaits || nested) && !generator {
		p.marks.asyncComprehension = start + 1
	}
}

// filter reads a comprehension's condition, which in 3.8 may be a lambda.
func (p *parser) filter() expr {
	if p.tok == tLambda {
		p.lambda((*parser).filter)
		return expr{}
	}
	return p.disjunction()
}

func (p *parser) loopTargets() {
	start := p.start
	e := p.starOperand()
	if p.tok == tComma {
		e = p.sequence(e, (*parser).starOperand)
	}
	p.checkTarget(e, start)
}

func (p *parser) checkTarget(e expr, at int) {
	if e.form&(assignable|starred) != assignable {
		fail(at, "this expression cannot be assigned to")
	}
}

func (p *parser) subscript() {
	for p.next(); ; {
		switch start := p.start; {
		case p.accept(tStar):
			p.need(11, start, "'*' in an index")
			p.expression()
		case p.tok != tColon && p.named().form&walrus != 0:
			p.need(10, start, "':=' without parentheses in an index")
		case p.accept(tColon):
			if p.tok >= tStar {
				p.expression()
			}
			if p.accept(tColon) && p.tok >= tStar {
				p.expression()
			}
		}
		if !p.accept(tComma) || p.tok == tCloseSquare {
			p.expect(tCloseSquare)
			return
		}
	}
}

// call reads the arguments of a call or a class.
func (p *parser) call(callee word) {
	marks, count := p.marks, len(p.declared)
	var keywords, mapping bool
	p.next()
	p.called(callee)
	for first := true; p.tok != tCloseParen; first = false {
		name, e := span{p.start, p.pos}, expr{}
		switch {
		case p.accept(tPower):
			p.expression()
			keywords, mapping, first = true, true, false
		case !mapping && p.accept(tStar):
			p.expression()
			e.form = starred
		default:
			if e = p.named(); p.tok == tAssign && e.form&bare != 0 {
				p.declare(name, count, "a keyword argument is repeated")
				p.next()
				e, keywords, first = p.expression(), true, false
			} else if keywords {
				fail(name.from, "a positional argument follows a keyword argument")
			}
		}
		if e.word == wName && e.form&bare != 0 && callee != wReadsName { // whoever is given it can fill the module
			p.opened()
		}
		if first && (p.tok == tFor || p.tok == tAsync) {
			if e.form&walrus != 0 {
				p.need(9, name.from, "':=' without parentheses in a generator argument")
			}
			p.unpacking(e.form&starred != 0, name.from)
			p.comprehension(marks, name.from, true)
			break
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.declared = p.declared[:count]
	p.expect(tCloseParen)
}

// declare refuses a name that its list already has. To stay linear, it remembers only the first 64.
func (p *parser) declare(name span, list int, message string) {
	for _, other := range p.declared[list:] {
		if other.to-other.from == name.to-name.from && bytes.Equal(p.text(other), p.text(name)) {
			p.refuse(name.from, message)
		}
	}
	if len(p.declared)-list < 64 {
		p.declared = append(p.declared, name)
	}
}

// parameters reads those of a def or a lambda, and the token that ends them.
func (p *parser) parameters(closer token) {
	count := len(p.declared)
	var defaults, slash, star, needsName bool
	for p.tok != closer {
		start, kind := p.start, p.tok
		switch {
		case kind == tSlash && !slash && !star && len(p.declared) > count:
			slash = true
			p.next()
		case kind == tStar && !star:
			p.next()
			if star, needsName = true, p.tok != tName; !needsName {
				p.parameter(count, closer, true)
			}
		case p.accept(tPower):
			p.parameter(count, closer, false)
		default:
			p.parameter(count, closer, false)
			if needsName = false; p.accept(tAssign) {
				defaults = true
				p.expression()
			} else if defaults && !star {
				fail(start, "a parameter without a default follows one with a default")
			}
		}
		if !p.accept(tComma) || kind == tPower {
			break
		}
	}
	if needsName {
		fail(p.start, "a named parameter must follow a bare '*'")
	}
	p.declared = p.declared[:count]
	p.expect(closer)
}

func (p *parser) parameter(list int, closer token, variadic bool) {
	p.declare(p.identifier(), list, "a parameter is repeated")
	if closer == tCloseParen && p.accept(tColon) {
		if start := p.start; variadic && p.accept(tStar) {
			p.need(11, start, "a starred annotation")
		}
		p.annotation()
	}
}

func (p *parser) annotation() {
	marks := p.marks
	p.annotating = true
	p.expression()
	p.annotating, p.marks = false, marks
}

func (p *parser) typeParameters() {
	start, count := p.start, len(p.declared)
	if !p.accept(tOpenSquare) {
		return
	}
	p.need(12, start, "a list of type parameters")
	for defaults := false; ; {
		variadic := p.accept(tStar)
		plain := !variadic && !p.accept(tPower)
		p.declare(p.identifier(), count, "a type parameter is repeated")
		if plain && p.accept(tColon) {
			p.expression()
		}
		if at := p.start; p.accept(tAssign) {
			p.need(13, at, "a default for a type parameter")
			if defaults = true; variadic {
				p.accept(tStar)
			}
			p.expression()
		} else if defaults {
			fail(at, "a type parameter without a default follows one with a default")
		}
		if !p.accept(tComma) || p.tok == tCloseSquare {
			break
		}
	}
	p.declared = p.declared[:count]
	p.expect(tCloseSquare)
}
