package pyscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// maxKept bounds what is remembered of one file, roughly in bytes.
const maxKept = 4 << 20

// A File is what a module's source says about importing.
type File struct {
	// Unsure says that the text is not Python, or is past a limit. Nothing
	// else but Limited is then set.
	Unsure bool
	// Limited says that the reason for Unsure is a limit.
	Limited bool
	Imports []Import
	// HooksFrom is the first line that changes sys.modules, a __path__ or the
	// finders, or 0.
	HooksFrom int
	// Extends says that it is a namespace package of the older sort, whose own
	// submodules may come from other projects.
	Extends bool
	// Patches says that it may set attributes whose names it computes.
	Patches bool
	// Assigned has b for each statement a.b = c, unless a is self or cls.
	Assigned []string
	// Names maps each word of the code to the first line that has it.
	Names map[string]int
	// OpenFrom is the first line that may define names which are not in Names,
	// or 0. It is set along with Names.
	OpenFrom int
	// Kept is roughly the memory that all this takes.
	Kept int
}

// An Import is one module of an import statement.
type Import struct {
	Module string   // less its leading dots
	Names  []string // what follows "from Module import"
	Level  int      // the number of leading dots
	Line   int      // where the logical line starts
	When   When
}

// When says under what condition an import runs.
type When uint8

// The conditions.
const (
	Always  When = iota // at the top level
	Guarded             // somewhere under a try, an if or a with
	Nested              // in any other block, such as a function
)

// wordBytes has a bit for each digit, letter, underscore and byte beyond ASCII.
var wordBytes = [4]uint64{0x3ff << '0', (1<<26-1)<<('A'-64) | 1<<('_'-64) | (1<<26-1)<<('a'-64), 1<<64 - 1, 1<<64 - 1}

func isWord(c byte) bool { return wordBytes[c/64]>>(c%64)&1 != 0 }

func trim(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t' || b[0] == '\f') {
		b = b[1:]
	}
	return b
}

// word returns the word that b starts with, if any, and what follows its spaces.
func word(b []byte) (first, rest []byte) {
	i := 0
	for i < len(b) && isWord(b[i]) {
		i++
	}
	return b[:i], trim(b[i:])
}

func has(b []byte, s string) bool    { return bytes.Contains(b, []byte(s)) }
func starts(b []byte, s string) bool { return len(b) >= len(s) && string(b[:len(s)]) == s }

// assigns reports whether b starts with an assignment's operator.
func assigns(b []byte) bool { return starts(b, "=") && !starts(b, "==") || starts(b, "+=") }

func (s *Scanner) spend(n int) {
	s.file.Kept += n + 24
	s.limit(s.file.Kept > maxKept)
}

func (s *Scanner) limit(passed bool) {
	if passed {
		s.file.Unsure, s.file.Limited = true, true
	}
}

// spaces counts the spaces that b starts with, eight at a time, so it may stop
// short near the end.
func spaces(b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		if other := binary.LittleEndian.Uint64(b[n:]) ^ 0x2020202020202020; other != 0 {
			return n + bits.TrailingZeros64(other)/8
		}
	}
	return n
}

// logicalLine looks at one line, which may have one of the hints only if hinted.
func (s *Scanner) logicalLine(line []byte, hinted bool) {
	plain := spaces(line)
	code := trim(line[plain:])
	if len(code) == 0 {
		return
	}
	indent := len(line) - len(code)
	if feed := bytes.LastIndexByte(line[plain:indent], '\f'); feed >= 0 {
		indent -= plain + feed + 1
	}
	if indent <= s.guard {
		s.guard = -1
	}
	first, rest := word(code)
	compound := true
	switch string(first) {
	case "if", "elif", "else", "try", "except", "finally", "with", "case":
		if s.guard < 0 && !forTypeChecker(rest) {
			s.guard = indent
		}
	case "def", "class", "for", "while", "async":
	default:
		compound = false
		s.attribute(first, rest)
	}
	if s.file.Names != nil {
		s.names(code, len(line) == maxLine)
	}
	if hinted {
		s.dynamic(code)
	}
	if string(first) != "import" && string(first) != "from" && (!hinted || !compound && bytes.IndexByte(code, ';') < 0 || !has(code, "import")) {
		return
	}
	when := Always
	if s.guard >= 0 {
		when = Guarded
	} else if compound || indent > 0 {
		when = Nested
	}
	for statement := range bytes.SplitSeq(code, []byte{';'}) {
		if compound {
			statement = statement[bytes.LastIndexByte(statement, ':')+1:]
		}
		s.statement(trim(statement), when)
	}
	// The end of the line was dropped, perhaps in the middle of a name.
	s.limit(len(line) == maxLine)
}

// forTypeChecker reports whether a condition is TYPE_CHECKING alone. What is
// imported under it is not thereby optional.
func forTypeChecker(condition []byte) bool {
	condition = bytes.TrimRight(condition, ": \t")
	return bytes.HasSuffix(condition, []byte("TYPE_CHECKING")) && !has(condition, " ")
}

func (s *Scanner) attribute(first, rest []byte) {
	if !starts(rest, ".") || string(first) == "self" || string(first) == "cls" {
		return
	}
	for starts(rest, ".") {
		first, rest = word(rest[1:])
	}
	if assigns(rest) {
		s.file.Assigned = append(s.file.Assigned, string(first))
		s.spend(len(first))
	}
}

func (s *Scanner) names(code []byte, cut bool) {
	open, previous := cut, []byte(nil)
	for len(code) > 0 {
		name, rest := word(code)
		if len(name) == 0 {
			code = code[1:]
			continue
		}
		switch string(name) {
		case "__getattr__", "globals", "locals", "vars", "exec", "setattr", "__dict__", "modules", "_getframe":
			open = true
		case "__name__": // whoever is given it can fill the module
			open = open || string(previous) != "getLogger" && string(previous) != "if" && string(previous) != "version"
		case "import":
			open = open || starts(rest, "*")
		}
		if s.file.Names[string(name)] == 0 && name[0]-'0' >= 10 {
			if s.file.Kept > maxKept/2 { // the rest of the room is for imports
				open = true
				break
			}
			s.file.Names[string(name)] = s.start
			s.spend(len(name) + 24)
		}
		previous, code = name, rest
	}
	if open && s.file.OpenFrom == 0 {
		s.file.OpenFrom = s.start
	}
}

// dotted reads a name such as a.b.c.
func dotted(b []byte) (name string, rest []byte) {
	if part, after := word(b); !starts(after, ".") {
		return string(part), after
	}
	var out strings.Builder
	out.Grow(min(len(b), 32))
	for {
		var part []byte
		part, b = word(b)
		out.Write(part)
		if len(part) == 0 {
			return "", b
		}
		if !starts(b, ".") {
			return out.String(), b
		}
		out.WriteByte('.')
		b = trim(b[1:])
	}
}

func (s *Scanner) statement(code []byte, when When) {
	imp := Import{Line: s.start, When: when}
	switch first, rest := word(code); string(first) {
	case "import":
		for _, imp.Module = range s.list(rest) {
			s.add(imp)
		}
	case "from":
		for ; starts(rest, "."); rest = trim(rest[1:]) {
			imp.Level++
		}
		if next, _ := word(rest); string(next) != "import" {
			imp.Module, rest = dotted(rest)
		}
		if first, rest = word(rest); string(first) != "import" || imp.Module == "" && imp.Level == 0 {
			s.file.Unsure = true
			return
		}
		if imp.Names = []string{"*"}; !starts(rest, "*") {
			imp.Names = s.list(bytes.Trim(rest, "() \t\f,"))
		}
		s.add(imp)
	}
}

// list reads "a.b as c, d", and returns a.b and d.
func (s *Scanner) list(code []byte) []string {
	names := make([]string, 0, min(bytes.Count(code, []byte{','})+1, 64))
	for item := range bytes.SplitSeq(code, []byte{','}) {
		name, rest := dotted(trim(item))
		if as, alias := word(rest); string(as) == "as" {
			_, rest = word(alias)
		}
		s.spend(len(name))
		if name == "" || len(rest) > 0 || s.file.Unsure {
			s.file.Unsure = true
			return nil
		}
		names = append(names, name)
	}
	return names
}

func (s *Scanner) add(imp Import) {
	s.imports = append(s.imports, imp)
	s.spend(len(imp.Module) + 48)
}
