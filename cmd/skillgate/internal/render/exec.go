package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/exec"
	"github.com/skillgate/skillgate/internal/words"
)

// Exec writes the SANDBOX RESULT block. All that the command wrote is indented,
// so that none of it can be mistaken for a field.
func Exec(w io.Writer, e *exec.Result) {
	t := &text{}
	t.line("SANDBOX RESULT")
	code := fmt.Sprint(e.ExitCode)
	if e.Exceeded != "" {
		code += " (stopped at the " + e.Exceeded + " limit)"
	}
	t.line("Exit code: ", code)
	t.line("Command: ", field(strings.Join(mapEach(e.Command, shellQuote), " ")))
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
		t.line("  ", strings.Join(mapEach(cells, Plain), "\t"))
	}
}

func (t *text) filesMade(e *exec.Result) {
	const maxShown = 50
	if len(e.Files) == 0 {
		t.line("Files made: none")
		return
	}
	if e.Work == "" {
		t.line("Files made: (not kept; --work DIR keeps them)")
	} else {
		t.line("Files made: (in ", Plain(e.Work), ")")
	}
	for _, file := range e.Files[:min(len(e.Files), maxShown)] {
		t.line(fmt.Sprintf("  %s  %s  sha256:%s  %s", field(file.Path), words.Count(int(file.Size), "byte"), file.SHA256, file.MediaType))
	}
	if more := len(e.Files) - maxShown; more > 0 {
		t.line(fmt.Sprintf("  and %d more; --format json lists them all", more))
	}
}

// shellQuote quotes a word, if a POSIX shell would otherwise change it.
func shellQuote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"
	if word != "" && strings.Trim(word, safe) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
