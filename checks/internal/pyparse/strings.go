package pyparse

import (
	"bytes"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

const (
	notUTF8      = "the text is not UTF-8, and the file declares no other encoding"
	unterminated = "a string was never closed"
)

// quoting is how a string began.
type quoting struct {
	quote       byte
	triple, raw bool
}

// prefixed reads a string if the name before the quote, in lower case, is a prefix.
func (l *lexer) prefixed(prefix uint64) bool {
	letter, raw := prefix&0xff, true
	switch second := prefix >> 8; {
	case second == ' ':
		raw = letter == 'r'
	case letter == 'r' && second != 'r' && second != 'u':
		letter = second
	case second != 'r' || letter == 'r' || letter == 'u':
		return false
	}
	switch letter {
	case 'r', 'u':
		l.quoted(l.pos, tString, raw)
	case 'b':
		l.quoted(l.pos, tBytes, raw)
	case 'f':
		l.quoted(l.pos, tFormat, raw)
	case 't':
		l.quoted(l.pos, tTemplate, raw)
	default:
		return false
	}
	return true
}

// zeroBytes sets the high bit of the first zero byte, and perhaps of later ones.
func zeroBytes(x uint64) uint64 { return (x - ones) &^ x & highs }

// quoted reads the string whose quote is at i.
func (l *lexer) quoted(i int, tok token, raw bool) {
	src, quote := l.src, l.src[i]
	l.tok, l.quoting = tok, quoting{quote, src[i+1] == quote && src[i+2] == quote, raw}
	if i++; l.quoting.triple {
		i += 2
	}
	if l.pos = i; tok >= tFormat {
		return
	}
	for {
		if l.quoting.triple {
			i = l.nextInTriple(i, quote)
		} else {
			i = nextInString(src, i, quote)
		}
		switch {
		case src[i] == '\\':
			i = l.escape(i, raw, tok == tBytes)
		case src[i] != quote || src[i+1] == 0:
			fail(l.start, unterminated)
		case !l.quoting.triple:
			l.checkText(i)
			l.pos = i + 1
			return
		case src[i+1] == quote && src[i+2] == quote:
			l.checkText(i)
			l.pos = i + 3
			return
		default:
			i++
		}
	}
}

// nextInString finds a quote, a backslash or a line end, or else the padding.
func nextInString(src []byte, i int, quote byte) int {
	for ; src[i] != 0; i += 8 {
		x := load(src, i)
		if found := zeroBytes(x^uint64(quote)*ones) | zeroBytes(x^'\\'*ones) | zeroBytes(x^'\n'*ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// nextInTriple finds a quote or a backslash, or else the padding.
func (l *lexer) nextInTriple(i int, quote byte) int {
	// Short steps keep a string of many escapes linear.
	for end := len(l.src) - len(padding); i < end; {
		text := l.src[i:min(i+512, end)]
		n := bytes.IndexByte(text, quote)
		if n >= 0 {
			text = text[:n]
		}
		if at := bytes.IndexByte(text, '\\'); at >= 0 {
			return i + at
		}
		if i += len(text); n >= 0 {
			break
		}
	}
	return i
}

// checkText checks the characters of the string that ends here.
func (l *lexer) checkText(end int) {
	if l.tok == tBytes && firstNonASCII(l.src[l.pos:end]) >= 0 {
		fail(l.start, "a bytes literal can have only ASCII characters")
	}
	if l.notUTF8 && !utf8.Valid(l.src[l.pos:end]) {
		fail(l.start, notUTF8)
	}
}

// escape passes over the escape sequence at i.
func (l *lexer) escape(i int, raw, binary bool) int {
	digits := 0
	switch c := l.src[i+1]; {
	case raw:
	case c == 'x':
		digits = 2
	case binary:
	case c == 'u':
		digits = 4
	case c == 'U':
		digits = 8
	case c == 'N':
		end := i + 3
		for c := l.src[end]; firstBytes[c] == tName || isDigit(c) || c == ' ' || c == '-'; c = l.src[end] {
			end++
		}
		if l.src[i+2] == '{' && l.src[end] == '\\' { // the name goes on in the next line
			return end
		}
		if l.src[i+2] != '{' || l.src[end] != '}' || end == i+3 {
			fail(i, `\N needs a character's name in braces`)
		}
		return end + 1
	}
	value := 0
	for _, c := range l.src[i+2 : i+2+digits] {
		if value = value<<4 | int(digitValue(c)); digitValue(c) > 15 || value > unicode.MaxRune {
			fail(i, `invalid \`+string(l.src[i+1:i+2])+" escape in a string")
		}
	}
	return i + 2 + digits
}

// strings reads adjacent strings.
func (p *parser) strings() {
	for first := p.tok; p.tok >= tString; p.next() {
		if tok := p.tok; tok != first && (tok == tBytes || first == tBytes || tok == tTemplate || first == tTemplate) {
			fail(p.start, "bytes and t-strings cannot be joined with strings of another kind")
		}
		if p.tok == tTemplate {
			p.need(14, p.start, "a t-string")
		}
		if p.tok >= tFormat {
			p.formatted(p.quoting, 0)
		}
	}
}

// formatted reads the text of an f-string from pos to its end or, within some
// fields, a format specification to its closing brace.
func (p *parser) formatted(q quoting, fields int) {
	src, start, afterField := p.src, p.start, false
	for i := p.pos; ; {
		switch c := src[i]; {
		case c == q.quote && (!q.triple || src[i+1] == c && src[i+2] == c):
			if fields > 0 {
				fail(i, "expected '}' in an f-string")
			}
			p.checkText(i)
			if p.pos = i + 1; q.triple {
				p.pos += 2
			}
			return
		case c == '\\' && src[i+1] != '{' && src[i+1] != '}':
			i = p.escape(i, q.raw, false)
		case (c == '{' || c == '}') && fields == 0 && src[i+1] == c:
			i += 2
		case c == '{' && src[i+1] == c && afterField: // from 3.12, an escape in a specification too
			i, p.ambiguous = i+2, "{{ in an f-string's format specification"
		case c == '{':
			p.checkText(i)
			p.field(i, q, fields)
			i, afterField = p.pos, true
		case c == '}':
			if fields == 0 {
				fail(i, "a single '}' is not allowed in an f-string")
			}
			p.pos = i + 1
			p.depth--
			return
		case c == 0, c == '\n' && !q.triple && fields == 0:
			fail(start, unterminated)
		case c == '\n' && !q.triple:
			p.need(12, i, "a line break in an f-string's field")
			i++
		default:
			i++
		}
	}
}

// field reads the replacement field that opens at a brace, and leaves pos after it.
func (p *parser) field(brace int, q quoting, fields int) {
	if fields > 1 {
		p.need(12, brace, "a format specification nested twice in an f-string")
	}
	p.open(brace)
	p.pos = brace + 1
	p.next()
	marks, first := p.marks, p.start
	if p.tok == tLambda {
		fail(first, "a lambda in an f-string needs parentheses")
	}
	p.value()
	if p.tok == tFor || p.tok == tAsync { // allowed until 3.11
		p.comprehension(marks, first, true)
	}
	p.accept(tAssign)
	if bang := p.start; p.accept(tBang) {
		if name := p.identifier(); name != (span{bang + 1, bang + 2}) || bytes.IndexByte([]byte("rsa"), p.src[name.from]) < 0 {
			fail(bang, "an f-string's conversion must be !r, !s or !a")
		}
		if p.start > bang+2 {
			p.need(12, bang, "a space after an f-string's conversion")
		}
	}
	p.fieldFeatures(span{brace, p.start}, q)
	switch p.tok {
	case tCloseBrace:
	case tColon, tWalrus:
		p.pos = p.start + 1
		p.formatted(q, fields+1)
	default:
		p.expected("'}' in an f-string")
	}
}

func (p *parser) fieldFeatures(field span, q quoting) {
	if p.module.Syntax.Minor >= 12 {
		return
	}
	if p.comment > field.from && p.comment < field.to {
		p.need(12, field.from, "a comment in an f-string's field")
	}
	for i := field.from; i < field.to; i++ {
		switch c := p.src[i]; {
		case c == '\\':
			p.need(12, i, "a backslash in an f-string's field")
		case c == '\n' && !q.triple:
			p.need(12, i, "a line break in an f-string's field")
		case c == q.quote && (!q.triple || p.src[i+1] == c && p.src[i+2] == c):
			p.need(12, i, "an f-string's own quote in its field")
		}
	}
}
