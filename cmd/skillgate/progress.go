package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
)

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
	text := fmt.Sprintf("%s %3d%%", p.Task, p.Done*100/max(p.Total, 1))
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
