package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"
	"github.com/skillgate/skillgate/internal/words"
)

// An Execution is the result of exec. Its JSON form is a lasting format.
type Execution struct {
	ExitCode int      `json:"exitCode"`
	Command  []string `json:"command"`
	// Exceeded is the limit that ended the command, and Error why the sandbox failed.
	Exceeded string `json:"exceeded,omitempty"`
	Error    string `json:"error,omitempty"`

	Sandbox     string            `json:"sandbox,omitempty"`
	Enforced    map[string]string `json:"enforced,omitempty"`
	Interpreter string            `json:"interpreter,omitempty"`
	DurationMS  int64             `json:"durationMs"`

	// StdoutFile and StderrFile hold the whole of a stream that was cut, or is not UTF-8.
	Stdout     string `json:"stdout"`
	StdoutFile string `json:"stdoutFile,omitempty"`
	Stderr     string `json:"stderr"`
	StderrFile string `json:"stderrFile,omitempty"`

	WriteBack WriteBack      `json:"writeBack"`
	Files     []scratch.File `json:"files"`
	// Work is the folder in which Files are kept, or empty if they were not.
	Work string `json:"work,omitempty"`
}

// WriteBack says what --write-back did.
type WriteBack struct {
	// Status is "not requested", "skipped", "done" or "incomplete".
	Status  string           `json:"status"`
	Changes []scratch.Change `json:"changes,omitempty"`
}

// Exec writes the SANDBOX RESULT block. All that the command wrote is indented,
// so that none of it can pass for a field.
func Exec(w io.Writer, e *Execution) {
	t := &text{}
	t.line("SANDBOX RESULT")
	code := fmt.Sprint(e.ExitCode)
	if e.Exceeded != "" {
		code += " (stopped at the " + e.Exceeded + " limit)"
	}
	t.line("Exit code: ", code)
	t.line("Command: ", field(ShellWords(e.Command)))
	if e.Sandbox != "" {
		t.line("Sandbox: ", strings.Join(nonEmpty(e.Sandbox, field(e.Interpreter), duration(e.DurationMS)), ", "))
	}
	if e.Error != "" {
		t.line("Error: ", Plain(e.Error))
	}
	t.stream("Stdout", e.Stdout, e.StdoutFile)
	t.stream("Stderr", e.Stderr, e.StderrFile)

	if e.WriteBack.Status == "skipped" {
		t.line("Write-back: skipped, as the command failed; nothing was changed")
	} else {
		t.line("Write-back: ", e.WriteBack.Status)
	}
	for _, change := range e.WriteBack.Changes {
		t.line("  ", string(change.Action), " ", strings.Join(nonEmpty(field(change.Path), field(change.Reason)), ": "))
	}
	t.filesMade(e)
	fmt.Fprint(w, t.String())
}

func (t *text) stream(name, content, file string) {
	switch {
	case content == "":
		t.line(name, ": (empty)")
		return
	case file != "":
		t.line(name, ": (cut; the whole is in ", Plain(file), ")")
	default:
		t.line(name, ":")
	}
	for line := range strings.Lines(content) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = Plain(cell)
		}
		t.line("  ", strings.Join(cells, "\t"))
	}
}

func (t *text) filesMade(e *Execution) {
	const most = 50
	if len(e.Files) == 0 {
		t.line("Files made: none")
		return
	}
	t.line("Files made: (", cmp.Or(prefixed("in ", Plain(e.Work)), "not kept; --work DIR keeps them"), ")")
	for _, file := range e.Files[:min(len(e.Files), most)] {
		t.line(fmt.Sprintf("  %s  %s  sha256:%s  %s", field(file.Path), words.Count(int(file.Size), "byte"), file.SHA256, file.MediaType))
	}
	if more := len(e.Files) - most; more > 0 {
		t.line(fmt.Sprintf("  and %d more; --format json lists them all", more))
	}
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func nonEmpty(parts ...string) (kept []string) {
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return kept
}

// ShellWords spells a command so that a POSIX shell reads the same words.
func ShellWords(argv []string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = word; word == "" || strings.Trim(word, safe) != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
