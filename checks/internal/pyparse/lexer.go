package pyparse

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// A lexer gives one token at a time. It leaves blocks and the insides of f-strings to the parser.
type lexer struct {
	src []byte
	cursor
	indent         indent // of the current logical line
	seen           uint64 // a bit for each word met since watch
	comment        int    // where the last one starts
	notUTF8        bool   // older Pythons allow that in comments
	ambiguous      string // what Pythons read differently, if the source so far has any
	diamond        bool   // <> is an operator
	counted, lines int    // a place, and the line ends before it
	opens          [maxBrackets]int
}

// A cursor is all that changes within a logical line.
type cursor struct {
	start, pos int // the token's ends
	depth      int // open brackets, with the token
	tok        token
	word       word    // if tok is tName
	quoting    quoting // if tok is a string
}

// An indent is measured with tabs of eight columns and of one, and both must tell the same.
type indent struct{ wide, narrow int }

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

func load(src []byte, i int) uint64 { return binary.LittleEndian.Uint64(src[i : i+8]) }

func skipSpaces(src []byte, i int) int {
	for {
		if other := load(src, i) ^ ' '*ones; other != 0 {
			return i + bits.TrailingZeros64(other)/8
		}
		i += 8
	}
}

// nameBytes counts the ASCII letters, digits and underscores that eight bytes start with.
func nameBytes(x uint64) int {
	low := x &^ highs
	folded := low | 0x20*ones
	letters := (folded + (0x80-'a')*ones) &^ (folded + (0x7f-'z')*ones)
	digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
	underscores := ^(low ^ '_'*ones + 0x7f*ones)
	return bits.TrailingZeros64((^(letters|digits|underscores)|x)&highs) / 8
}

// nextLine moves to the first token of the next logical line. The end of the file has a negative indent.
func (l *lexer) nextLine() {
	src, i := l.src, l.pos
	for {
		from := i
		i = skipSpaces(src, i)
		l.indent = indent{i - from, i - from}
		if c := src[i]; c == '\t' || c == '\f' || c == '\\' {
			i = l.oddIndent(i)
		}
		switch src[i] {
		case '#':
			i += bytes.IndexByte(src[i:], '\n') + 1
		case '\n':
			i++
		case 0:
			l.indent = indent{-1, -1}
			fallthrough
		default:
			l.pos = i
			l.next()
			return
		}
	}
}

func (l *lexer) oddIndent(i int) int {
	for in := l.indent; ; i++ {
		switch l.src[i] {
		case ' ':
			in = indent{in.wide + 1, in.narrow + 1}
		case '\t':
			in = indent{in.wide/8*8 + 8, in.narrow + 1}
		case '\f':
			in = indent{}
		case '\\':
			l.continuation(i)
			if l.ambiguous = "a line that starts with a backslash"; in.wide == 0 {
				i++
				continue
			}
			fallthrough
		default:
			l.indent = in
			return i
		}
	}
}

func (l *lexer) continuation(i int) {
	if l.src[i+1] != '\n' || l.src[i+2] == 0 {
		fail(i, "a backslash outside a string must end its line, and another line must follow")
	}
}

// firstBytes has the token that each byte most often starts, or tEnd.
var firstBytes = func() (t [256]token) {
	for c := range t {
		switch {
		case c|0x20 >= 'a' && c|0x20 <= 'z', c == '_', c >= utf8.RuneSelf:
			t[c] = tName
		case c >= '0' && c <= '9':
			t[c] = tNumber
		}
	}
	for tok, text := range spellings {
		if len(text) == 1 {
			t[text[0]] = token(tok) //nolint:gosec // there are under 256
		}
	}
	t['\n'], t['"'], t['\''], t['<'], t['>'], t['%'], t['&'], t['^'] = tNewline, tString, tString, tCompare, tCompare, tOperator, tOperator, tOperator
	return t
}()

// next moves to the next token of the logical line.
func (l *lexer) next() {
	src, i := l.src, l.pos
	for {
		var space int
		if src[i] == ' ' {
			space = 1
		}
		i += space
		c := src[i]
		tok := firstBytes[c]
		l.tok, l.start, l.pos = tok, i, i+1
		if tok == tName {
			l.name(i)
			return
		}
		switch tok {
		case tComma, tSemicolon, tTilde:
		case tOpenParen, tOpenSquare, tOpenBrace:
			l.open(i)
		case tCloseParen, tCloseSquare, tCloseBrace:
			l.depth = max(l.depth-1, 0)
		case tNewline:
			if l.depth > 0 {
				i = skipSpaces(src, i+1)
				continue
			}
		case tDot:
			if isDigit(src[i+1]) {
				l.number(i)
			} else if src[i+1] == '.' && src[i+2] == '.' {
				l.tok, l.pos = tEllipsis, i+3
			}
		case tString:
			l.quoted(i, tString, false)
		case tNumber:
			l.number(i)
		case tEnd:
			if c != 0 {
				i = l.skip(i)
				continue
			}
			l.pos = i
		default:
			if after := src[i+1]; after == '=' || after == c || after == '>' {
				l.operator(c, after)
			}
		}
		return
	}
}

func (l *lexer) open(at int) {
	if l.depth == maxBrackets {
		pastLimit(at, "brackets are nested over 200 deep")
	}
	l.opens[l.depth] = at
	l.depth++
}

// skip passes over what stands between tokens.
func (l *lexer) skip(i int) int {
	switch l.src[i] {
	case ' ', '\t', '\f':
		return skipSpaces(l.src, i+1)
	case '#':
		l.comment = i
		return i + bytes.IndexByte(l.src[i:], '\n')
	case '\\':
		l.continuation(i)
		return i + 2
	}
	fail(i, fmt.Sprintf("the character %+q is not allowed here", l.src[i]))
	return i
}

// operator extends the token, if its first two bytes make an operator.
func (l *lexer) operator(c, after byte) {
	switch {
	case after == '=' && c == ':':
		l.tok = tWalrus
	case after == '=' && (c == '=' || c == '!' || l.tok == tCompare), c == '<' && after == '>' && l.diamond:
		l.tok = tCompare
	case after == '=':
		l.tok = tAugmented
	case c == '-' && after == '>':
		l.tok = tArrow
	case after != c, c != '*' && c != '/' && l.tok != tCompare:
		return
	case l.src[l.pos+1] == '=':
		l.tok = tAugmented
		l.pos++
	case c == '*':
		l.tok = tPower
	default:
		l.tok = tOperator
	}
	l.pos++
}

func (l *lexer) name(start int) {
	src := l.src
	head := load(src, start)
	n := nameBytes(head)
	head &= 1<<(8*uint(n)) - 1 //nolint:gosec // n is from 0 to 8
	end := start + n
	for n == 8 {
		n = nameBytes(load(src, end))
		end += n
	}
	l.pos, l.word = end, wPlain
	if c := src[end]; c >= utf8.RuneSelf {
		l.unicodeName()
		return
	} else if (c == '"' || c == '\'') && l.prefixed(head|0x2020) {
		return
	}
	for i := slot(head); names.slots[i] != 0; i = (i + 1) % uint64(len(names.slots)) {
		if k := &names.known[names.slots[i]%128]; k.head == head && (end-start < 8 || k.text == string(src[start:end])) {
			l.tok, l.word = k.tok, k.word
			l.seen |= 1 << (k.word % 64)
			return
		}
	}
}

// unicodeName reads the rest of a name. It allows what a later Unicode than Go's may have made a letter.
func (l *lexer) unicodeName() {
	for firstBytes[l.src[l.pos]] == tName || isDigit(l.src[l.pos]) {
		r, size := utf8.DecodeRune(l.src[l.pos:])
		switch {
		case r == utf8.RuneError && size == 1:
			fail(l.pos, notUTF8)
		case size == 1, unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Cn):
		case l.pos > l.start && unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue):
		case l.pos > l.start && (r == 0x200c || r == 0x200d || r == 0x30fb || r == 0xff65): // since Unicode 15.1
		default:
			fail(l.pos, fmt.Sprintf("the character %U is not allowed here", r))
		}
		l.pos += size
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }

func digitValue(c byte) byte {
	switch {
	case isDigit(c):
		return c - '0'
	case c|0x20-'a' < 6:
		return c | 0x20 - 'a' + 10
	}
	return 16
}

// digits passes over digits, each of which may follow one underscore.
func (l *lexer) digits(i int, base byte) int {
	for from := i; ; i++ {
		if l.src[i] == '_' {
			i++
		} else if i > from && digitValue(l.src[i]) >= base {
			return i
		}
		if digitValue(l.src[i]) >= base {
			fail(i, "invalid number")
		}
	}
}

var bases = [256]byte{'x': 16, 'o': 8, 'b': 2}

// number reads a number. A keyword may follow it with no space between.
func (l *lexer) number(start int) {
	src, i := l.src, start
	l.tok = tNumber
	if base := bases[src[i+1]|0x20]; src[i] == '0' && base != 0 {
		l.pos = l.digits(i+2, base)
		return
	}
	if src[i] != '.' {
		i = l.digits(i, 10)
	}
	whole := i
	if src[i] == '.' {
		if i++; isDigit(src[i]) {
			i = l.digits(i, 10)
		}
	}
	if src[i]|0x20 == 'e' {
		if isDigit(src[i+1]) {
			i = l.digits(i+1, 10)
		} else if (src[i+1] == '+' || src[i+1] == '-') && isDigit(src[i+2]) {
			i = l.digits(i+2, 10)
		}
	}
	if src[i]|0x20 == 'j' {
		i++
	}
	// Older Pythons allow 01 if an "e" follows, as in "01else".
	if i == whole && src[start] == '0' && src[i] != 'e' && len(bytes.TrimLeft(src[start:i], "0_")) > 0 {
		fail(start, "a whole number cannot start with 0; an octal one starts with 0o")
	}
	l.pos = i
}

// peek returns the token after this one.
func (l *lexer) peek() token {
	here := l.cursor
	l.next()
	tok := l.tok
	l.cursor = here
	return tok
}

// texts returns the tokens of an expression that was already parsed, or nil if
// it has an f-string or over limit tokens.
func (l *lexer) texts(of span, limit int) (texts []string) {
	here := l.cursor
	defer func() { l.cursor = here }()
	l.pos, l.depth = of.from, 0
	for l.next(); l.start < of.to; l.next() {
		if l.tok >= tFormat || len(texts) == limit {
			return nil
		}
		texts = append(texts, string(l.src[l.start:l.pos]))
	}
	return texts
}
