// Package pyscan finds the imports of Python source as it streams past, in
// bounded memory. It does not parse: it drops comments and the insides of
// strings, and looks at each logical line that is left.
package pyscan

import (
	"bytes"
	"errors"
	"sync"

	"github.com/skillgate/skillgate/internal/bytescan"
)

const (
	chunkSize  = 32 << 10
	headSize   = 512 // where an encoding is declared
	margin     = 3   // how far the lexer looks behind and ahead
	maxLine    = 128 << 10
	maxNesting = 200
)

var errUnsure = errors.New("not source that can be scanned")

type mode uint8

const (
	inCode   mode = iota
	inString      // the literal part of any string
	inField       // an f-string's {expression}
	inSpec        // what follows the colon in a field
)

// A frame is one level of code within string within code.
type frame struct {
	mode              mode
	quote             byte
	triple, formatted bool
	depth             int // open brackets
}

type buffers struct {
	input, line []byte
	stack       []frame
	imports     []Import // gathered here, so that a file keeps only the room it needs
}

var pool = sync.Pool{New: func() any { return new(buffers) }}

// A Scanner reads one file.
type Scanner struct {
	*buffers
	pos              int
	started, afterCR bool
	inComment        bool
	// hint is the next place in the input that has one of the hints, and carried
	// says that the logical line began in earlier input.
	hint          int
	carried       bool
	top           frame
	lineNo, start int    // the current line, and the logical line's first
	guard         int    // the indent of the outermost open try, if or with, or -1
	sysAlias      string // what follows "import sys as"
	file          File
}

// New returns a scanner. With names, it also fills File.Names.
func New(names bool) *Scanner {
	s := &Scanner{buffers: pool.Get().(*buffers), lineNo: 1, start: 1, guard: -1}
	s.input, s.line, s.stack, s.imports = s.input[:0], s.line[:0], s.stack[:0], s.imports[:0]
	if names {
		s.file.Names = map[string]int{}
	}
	return s
}

// Write scans more of the file. It fails once the rest cannot matter.
func (s *Scanner) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && !s.file.Unsure; {
		n := min(len(rest), chunkSize)
		s.take(rest[:n])
		rest = rest[n:]
		if s.started || len(s.input) >= headSize {
			s.lex()
		}
	}
	if s.file.Unsure {
		return len(p), errUnsure
	}
	return len(p), nil
}

// Finish returns what was found. The scanner cannot be used afterwards.
func (s *Scanner) Finish() File {
	s.input = append(s.input, "\n\n\n\n\n"...)
	s.lex()
	defer func() {
		pool.Put(s.buffers)
		s.buffers = nil
	}()
	if s.file.Unsure || len(s.stack) > 0 || s.top.depth != 0 {
		return File{Unsure: true, Limited: s.file.Limited}
	}
	s.file.Imports = append(s.file.Imports, s.imports...)
	return s.file
}

// take adds p to the input, with every line end as "\n".
func (s *Scanner) take(p []byte) {
	for len(p) > 0 {
		if s.afterCR && p[0] == '\n' {
			p = p[1:]
		}
		var before []byte
		before, p, s.afterCR = bytes.Cut(p, []byte{'\r'})
		s.input = append(s.input, before...)
		if s.afterCR {
			s.input = append(s.input, '\n')
		}
	}
}

func (s *Scanner) lex() {
	if !s.started {
		s.started = true
		if bytes.HasPrefix(s.input, []byte("\xef\xbb\xbf")) {
			s.input = append(s.input[:0], s.input[3:]...)
		}
		s.file.Unsure = !asciiSafe(s.input[:min(len(s.input), headSize-3)])
	}
	s.hint, s.carried = hints().Next(s.input, 0), true
	for end := len(s.input) - margin; s.pos < end && !s.file.Unsure; {
		switch {
		case s.inComment:
			if i := bytes.IndexByte(s.input[s.pos:end], '\n'); i >= 0 {
				s.pos, s.inComment = s.pos+i, false
			} else {
				s.pos = end
			}
		case s.top.mode == inCode:
			s.code(end)
		case s.top.mode == inField:
			s.field(end)
		default:
			s.literal(end)
		}
	}
	done := max(s.pos-margin, 0)
	s.input, s.pos = append(s.input[:0], s.input[done:]...), s.pos-done
}

// Index 0 is filled so that a zero byte is no stop.
var (
	endsCode    = bytescan.Stops{0: 0xff, '\n' & 15: '\n', '\\' & 15: '\\', '"' & 15: '"', '\'' & 15: '\'', '#' & 15: '#'}
	endsLiteral = bytescan.Stops{0: 0xff, '\n' & 15: '\n', '\\' & 15: '\\', '"' & 15: '"', '\'' & 15: '\'', '{' & 15: '{', '}' & 15: '}'}
)

// code reads lines, up to a comment or a string.
func (s *Scanner) code(end int) {
	for in := s.input[:end]; !s.file.Unsure; {
		n, opened := endsCode.Run(in[s.pos:])
		text := in[s.pos : s.pos+n]
		s.top.depth += opened
		if s.pos += n; s.pos == end {
			s.keep(text)
			return
		}
		c := in[s.pos]
		s.pos++
		switch {
		case s.top.depth < 0:
			s.file.Unsure = true
		case c == '"' || c == '\'':
			s.keepWith(text, '"')
			if !s.skipShortString(in, c) {
				s.openString(c)
				return
			}
		case c != '\n':
			s.keep(text)
			s.punctuation(c)
			return
		case s.top.depth > 0:
			s.keepWith(text, ' ')
			s.lineNo++
		default:
			s.endLine(text)
		}
	}
}

// endLine ends the logical line with text. Most lines have no more, and are not copied.
func (s *Scanner) endLine(text []byte) {
	if len(s.line) > 0 || len(text) > maxLine {
		s.keep(text)
		text = s.line
	}
	s.logicalLine(text, s.carried || s.hint < s.pos)
	if s.hint < s.pos {
		s.hint = hints().Next(s.input, s.pos)
	}
	s.lineNo++
	s.line, s.start, s.carried = s.line[:0], s.lineNo, false
}

// field reads an f-string's expression, up to a change of mode.
func (s *Scanner) field(end int) {
	for s.pos < end {
		c := s.input[s.pos]
		s.pos++
		switch {
		case c == '(' || c == '[' || c == '{':
			s.top.depth++
		case c == ')' || c == ']' || c == '}':
			if s.top.depth == 0 {
				s.punctuation(c)
				return
			}
			s.top.depth--
		case c == ':' && s.top.depth == 0, endsCode[c&15] == c:
			s.punctuation(c)
			return
		}
	}
}

func (s *Scanner) punctuation(c byte) {
	switch {
	case c == '#':
		s.inComment = true
	case c == '"' || c == '\'':
		s.openString(c)
	case c == '\\' && s.input[s.pos] == '\n':
		s.pos++
		s.lineNo++
		if len(s.line) > 0 {
			s.keep([]byte{' '})
		}
	case c == '\n':
		s.lineNo++
	case c == ':':
		s.top.mode = inSpec
	case c == '}' && s.top.mode == inField:
		s.pop()
	default:
		s.file.Unsure = true
	}
}

func (s *Scanner) openString(quote byte) {
	f := frame{mode: inString, quote: quote, formatted: formatPrefix(s.input[:s.pos-1])}
	if f.triple = s.input[s.pos] == quote && s.input[s.pos+1] == quote; f.triple {
		s.pos += 2
	}
	s.push(f)
}

// skipShortString passes over the commonest sort of string, which has nothing
// between its quotes that needs a closer look.
func (s *Scanner) skipShortString(in []byte, quote byte) bool {
	n, _ := endsLiteral.Run(in[s.pos:])
	if end := s.pos + n; n == 0 || end == len(in) || in[end] != quote {
		return false
	}
	s.pos += n + 1
	return true
}

// literal reads text up to a change of mode.
func (s *Scanner) literal(end int) {
	in, f := s.input, s.top
	for s.pos < end {
		n, _ := endsLiteral.Run(in[s.pos:end])
		if s.pos += n; s.pos == end {
			return
		}
		c, next := in[s.pos], in[s.pos+1]
		s.pos++
		switch {
		case c == '\n':
			s.lineNo++
			if f.mode == inString && !f.triple {
				s.file.Unsure = true
				return
			}
		case c == '\\' && next != '{' && next != '}':
			s.pos++
			if next == '\n' {
				s.lineNo++
			}
		case c == '{' && f.formatted && next == '{':
			s.pos++
		case c == '{' && (f.formatted || f.mode == inSpec):
			// \N{NAME} passes for a field too, which does no harm.
			s.push(frame{mode: inField})
			return
		case c == '}' && f.mode == inSpec, c == f.quote && !f.triple:
			s.pop()
			return
		case c == f.quote && next == c && in[s.pos+1] == c:
			s.pos += 2
			s.pop()
			return
		}
	}
}

// keep adds code to the logical line, of which only the start is needed.
func (s *Scanner) keep(code []byte) {
	if s.top.mode == inCode {
		s.line = append(s.line, code[:min(len(code), maxLine-len(s.line))]...)
	}
}

func (s *Scanner) keepWith(code []byte, last byte) {
	if s.keep(code); len(s.line) < maxLine {
		s.line = append(s.line, last)
	}
}

func (s *Scanner) push(f frame) {
	s.stack, s.top = append(s.stack, s.top), f
	s.file.Unsure = s.file.Unsure || len(s.stack) > maxNesting
}

func (s *Scanner) pop() {
	last := len(s.stack) - 1
	s.top, s.stack = s.stack[last], s.stack[:last]
}

// formatPrefix reports whether the text before a quote makes an f- or t-string.
func formatPrefix(before []byte) bool {
	n, formatted := 0, false
	for ; n < min(len(before), margin) && isWord(before[len(before)-1-n]); n++ {
		switch before[len(before)-1-n] | 0x20 {
		case 'f', 't':
			formatted = true
		case 'r':
		default:
			return false
		}
	}
	return formatted && n < margin
}

// asciiSafe reports whether a file that starts so is in an encoding where a
// byte such as a backslash is never half of another character.
func asciiSafe(head []byte) bool {
	for range 2 {
		var line []byte
		line, head, _ = bytes.Cut(head, []byte{'\n'})
		_, name, declared := bytes.Cut(line, []byte("coding"))
		if !declared || !bytes.HasPrefix(bytes.TrimSpace(line), []byte{'#'}) || bytes.IndexAny(name, ":=") != 0 {
			continue
		}
		name = bytes.ToLower(bytes.TrimSpace(name[1:]))
		for _, safe := range []string{"utf-8", "utf8", "utf_8", "latin", "iso-8859", "iso8859", "ascii", "us-ascii", "cp125", "windows-125", "koi8", "euc"} {
			if bytes.HasPrefix(name, []byte(safe)) {
				return true
			}
		}
		return false
	}
	return true
}
