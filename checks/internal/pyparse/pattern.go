package pyparse

// matchStatement reads a match statement, if that is what stands here.
func (p *parser) matchStatement() bool {
	start := p.start
	if p.peek() < tStar || !p.attempt(func() bool {
		p.next()
		if e := p.starNamed(); p.tok == tComma {
			p.sequence(e, (*parser).starNamed)
		} else {
			p.notStarred(e, start)
		}
		if p.tok != tColon {
			p.expected("':'")
		}
		return p.peek() == tNewline
	}) {
		return false
	}
	p.need(10, start, "a 'match' statement")
	p.blockOf(p.under(IfOther), (*parser).cases)
	return true
}

func (p *parser) cases() {
	for matchesAll := false; p.indent.wide >= p.level.wide; {
		if p.indent != p.level || p.tok != tName || p.word != wCase {
			p.expected("'case', indented like the others")
		}
		if matchesAll {
			fail(p.start, "a 'case' follows one that matches everything")
		}
		if p.next(); p.tok == tStar {
			p.starPattern()
			if p.tok != tComma {
				p.expected("','")
			}
		} else {
			matchesAll = p.pattern()
		}
		for p.accept(tComma) {
			if matchesAll = false; p.tok < tStar {
				break
			}
			p.starPattern()
		}
		if p.accept(tIf) {
			matchesAll = false
			p.named()
		}
		p.block(p.context)
	}
}

func (p *parser) starPattern() bool {
	if p.accept(tStar) {
		p.capture(p.identifier())
		return false
	}
	return p.pattern()
}

func (p *parser) capture(name span) {
	if string(p.text(name)) != "_" {
		p.bind(name)
	}
}

// pattern reads a pattern, and reports whether it matches everything.
func (p *parser) pattern() bool {
	all := p.closedPattern()
	for p.tok == tBar {
		if all {
			fail(p.start, "an alternative follows one that matches everything")
		}
		p.next()
		all = p.closedPattern()
	}
	if p.accept(tAs) {
		p.capture(p.identifier())
	}
	return all
}

func (p *parser) closedPattern() (all bool) {
	switch p.tok {
	case tName:
		name := p.identifier()
		if all = p.tok != tDot && p.tok != tOpenParen; all {
			p.capture(name)
		}
		for p.accept(tDot) {
			p.identifier()
		}
		if p.tok == tOpenParen {
			p.classPattern()
		}
	case tOpenParen:
		p.next()
		for first := true; p.tok != tCloseParen; first = false {
			if all = p.starPattern() && first && p.tok != tComma; !p.accept(tComma) {
				break
			}
		}
		p.expect(tCloseParen)
	case tOpenSquare:
		for p.next(); p.tok != tCloseSquare; {
			if p.starPattern(); !p.accept(tComma) {
				break
			}
		}
		p.expect(tCloseSquare)
	case tOpenBrace:
		p.mappingPattern()
	default:
		p.literalPattern()
	}
	return all
}

func (p *parser) literalPattern() {
	switch p.tok {
	case tNone, tTrue, tFalse:
		p.next()
	case tString, tBytes:
		p.strings()
	default:
		if start := p.start; p.accept(tPlus) {
			p.need(15, start, "'+' before a number in a pattern")
		} else {
			p.accept(tMinus)
		}
		if !p.accept(tNumber) || (p.accept(tPlus) || p.accept(tMinus)) && !p.accept(tNumber) {
			p.expected("a pattern")
		}
	}
}

func (p *parser) classPattern() {
	p.next()
	for keywords := false; p.tok != tCloseParen; {
		if p.tok == tName && p.peek() == tAssign {
			keywords = true
			p.next()
			p.next()
		} else if keywords {
			fail(p.start, "a positional pattern follows a keyword pattern")
		}
		if p.pattern(); !p.accept(tComma) {
			break
		}
	}
	p.expect(tCloseParen)
}

func (p *parser) mappingPattern() {
	for p.next(); p.tok != tCloseBrace; {
		if p.accept(tPower) {
			p.capture(p.identifier())
			p.accept(tComma)
			break
		}
		if p.accept(tName) {
			for more := true; more; more = p.tok == tDot {
				p.expect(tDot)
				p.identifier()
			}
		} else {
			p.literalPattern()
		}
		p.expect(tColon)
		if p.pattern(); !p.accept(tComma) {
			break
		}
	}
	p.expect(tCloseBrace)
}
