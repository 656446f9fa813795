package step

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/words"
)

// nodeError matches the line that starts an error, such as "TypeError [CODE]: text".
var nodeError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\w*(Error|Exception)\b.*`) })

// headline picks from a helper's output the line that says why it failed.
func headline(output []byte) string {
	last := words.LastLine(output)
	if strings.HasPrefix(last, "Node.js v") {
		// Node prints the source line, a caret, what was thrown, its stack, and its own version.
		thrown := bytes.TrimSuffix(bytes.TrimSpace(output), []byte(last))
		if i := bytes.LastIndex(thrown, []byte("^\n")); i >= 0 {
			thrown = thrown[i+2:]
		}
		line := nodeError().Find(thrown)
		if line == nil {
			line, _, _ = bytes.Cut(bytes.TrimSpace(thrown), []byte("\n"))
		}
		return words.LastLine(line)
	}
	if bytes.Contains(output, []byte("\n    at ")) && (last == "}" || strings.HasPrefix(last, "at ")) { // console.error(error)
		if lines := nodeError().FindAll(tail(output), -1); lines != nil {
			return words.LastLine(lines[len(lines)-1])
		}
	}
	// Programs start an error with their own path, which is the host's.
	if program, rest, ok := strings.Cut(last, ": "); ok && path.IsAbs(program) && path.Base(path.Dir(program)) == "bin" {
		return path.Base(program) + ": " + rest
	}
	return last
}
