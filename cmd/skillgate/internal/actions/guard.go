package actions

import (
	"io"
	"sync"
)

// The JSON escapes of the two characters that would complete a command's prefix.
const (
	colon   = `\u003a`
	bracket = `\u005b`
)

// Guard returns a writer whose output the runner never takes for a command.
//
// The runner acts on "::" at the start of a line, after any white space, and on
// "##[" anywhere. Guard writes the last character of either prefix as a JSON
// escape: `:\u003a` and `##\u005b`. In JSON those prefixes can occur only inside
// a string, where the escape means the same, so JSON keeps its meaning.
//
// It does not buffer, so it needs no flush, and is safe for concurrent use.
func Guard(w io.Writer) io.Writer { return guarded(w) }

func guarded(w io.Writer) *guard {
	if g, ok := w.(*guard); ok {
		return g
	}
	return &guard{w: w}
}

type guard struct {
	mu sync.Mutex
	w  io.Writer

	midLine  bool // the last byte written was not a line feed
	indented bool // nothing but possible white space is on this line
	colon    bool // the line so far is that, and one colon
	hashes   int  // how many "#" came last
}

func (g *guard) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// Another writer may have ended the line since the last call.
	g.indented = true
	out := make([]byte, 0, len(p))
	for _, b := range p {
		if escape := g.next(b); escape != "" {
			out = append(out, escape...)
		} else {
			out = append(out, b)
		}
	}
	if _, err := g.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// next takes one byte, and returns its escape if it needs one.
func (g *guard) next(b byte) (escape string) {
	g.midLine = b != '\n'
	switch {
	case b == '\n' || b == '\r':
		g.indented, g.colon, g.hashes = true, false, 0
		return ""
	case b == ' ':
		g.colon, g.hashes = false, 0
		return ""
	case b < ' ' || b > '~':
		// This may be part of a Unicode space, or of a character that .NET's
		// string comparison ignores. Either way it separates nothing.
		return ""
	case b == ':' && g.colon:
		escape = colon
	case b == '[' && g.hashes >= 2:
		escape = bracket
	}
	g.colon = b == ':' && g.indented && escape == ""
	g.indented = false
	if b == '#' {
		g.hashes++
	} else {
		g.hashes = 0
	}
	return escape
}

// command writes a real command, on a line of its own.
func (g *guard) command(line string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.midLine {
		line = "\n" + line
	}
	g.next('\n')
	// An annotation repeats what the log says; losing one changes no decision.
	_, _ = io.WriteString(g.w, line+"\n")
}
