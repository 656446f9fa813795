package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/actions"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A console is where a command's output goes: a terminal, a log, or the runner.
type console struct {
	stdout, stderr io.Writer
	runner         *actions.Runner // nil outside Actions
	color          bool
}

func newConsole() *console {
	con := &console{stdout: os.Stdout, stderr: os.Stderr}
	con.color = isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	stdout := actions.Guard(os.Stdout)
	if con.runner = actions.New(os.Getenv, stdout); con.runner != nil {
		con.stdout, con.stderr = stdout, actions.Guard(os.Stderr)
	}
	return con
}

// reserveStdout moves the runner's commands to stderr, which it reads too, so
// that stdout holds one document and nothing else.
func (con *console) reserveStdout() { con.runner = actions.New(os.Getenv, con.stderr) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// say prints one line, with control characters escaped.
func (con *console) say(format string, args ...any) {
	fmt.Fprintln(con.stdout, render.Plain(fmt.Sprintf(format, args...)))
}

// notify prints a line about the work that is under way. It may quote a server.
func (con *console) notify(text string) {
	fmt.Fprintln(con.stderr, "skillgate:", render.Plain(string(secrets.Mask([]byte(text)))))
}

func (con *console) printJSON(document any) error {
	encoder := json.NewEncoder(con.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func (con *console) fail(err error) {
	lines := strings.Split(string(secrets.Mask([]byte(err.Error()))), "\n")
	for i, line := range lines {
		lines[i] = render.Plain(line)
		fmt.Fprintln(con.stderr, "skillgate:", lines[i])
	}
	con.runner.Annotate("error", "skillgate", "", 0, strings.Join(lines, "\n"))
}

// confirm asks a person, and returns nil only if they agree. If they do not,
// it prints declined. With no terminal there is nobody to ask.
func (con *console) confirm(ctx context.Context, question, declined string) error {
	if !isTerminal(os.Stdin) {
		return fault.Usagef("there is no terminal to ask on; read the above, then run again with --yes")
	}
	fmt.Fprintf(con.stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	}
	con.say("not approved: %s", declined)
	return exitBlocked
}

func (con *console) annotate(all []render.Annotation) {
	// GitHub knows a file by its path in the repository, wherever that is checked out.
	top := runCheckout()
	for _, a := range all {
		if path, inside := fsx.Within(top, a.File); inside && top != "" && a.File != "" {
			a.File = path
		}
		con.runner.Annotate(a.Level, a.Title, a.File, a.Line, a.Message)
	}
}

// saveSARIF writes the document to a new file of the job, and names that in the output sarif.
func (con *console) saveSARIF(document []byte) error {
	if con.runner.Temp() == "" {
		return nil
	}
	file, err := os.CreateTemp(con.runner.Temp(), "skillgate-*.sarif")
	if err == nil {
		_, err = file.Write(secrets.Mask(document))
		// A later step may run as another user, outside this one's container.
		err = errors.Join(err, file.Chmod(0o644), file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing the SARIF file: %w", err)
	}
	return con.runner.SetOutput("sarif", file.Name())
}

// outputs are the action's outputs.
type outputs struct {
	decision evidence.Decision
	digest   string
	evidence string
	packages []checks.Package
}

func (con *console) setOutputs(o outputs) error {
	packages, err := json.Marshal(append([]checks.Package{}, o.packages...))
	return errors.Join(err,
		con.runner.SetOutput("decision", string(o.decision)),
		con.runner.SetOutput("digest", o.digest),
		con.runner.SetOutput("evidence", o.evidence),
		con.runner.SetOutput("packages", string(packages)))
}

// progressDelay is how long a command runs before it shows progress.
const progressDelay = 500 * time.Millisecond

// A progressLine is one line of a terminal that is rewritten in place. It
// must be cleared before anything else is printed. A nil one shows nothing.
type progressLine struct {
	w     io.Writer
	width int
	from  time.Time

	mu    sync.Mutex
	shown string
}

// progress returns nil unless stderr is a terminal that a person watches.
func (con *console) progress() *progressLine {
	if con.runner != nil || !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width == 0 {
		width = 80
	}
	return &progressLine{w: con.stderr, width: width, from: time.Now().Add(progressDelay)}
}

func (l *progressLine) work(p gate.Progress) {
	if l == nil || time.Now().Before(l.from) {
		return
	}
	text := render.Plain(p.Task)
	if p.Total > 0 {
		text += fmt.Sprintf(" %3d%%", p.Done*100/p.Total)
	}
	if p.File != "" {
		text += " " + render.Plain(p.File)
	}
	// A line that wraps cannot be rewritten.
	l.set(fmt.Sprintf("%.*s", l.width-1, text))
}

func (l *progressLine) clear() {
	if l != nil {
		l.set("")
	}
}

func (l *progressLine) set(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text != l.shown {
		l.shown = text
		fmt.Fprint(l.w, "\r\x1b[K", text)
	}
}
