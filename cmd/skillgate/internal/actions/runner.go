// Package actions implements the part of the GitHub Actions runner protocol that
// the gate needs, and keeps all other output from being read as a command.
package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// maxSummary is the size at which the runner drops a step's whole summary.
const maxSummary = 1 << 20

// A Runner is the runner that started this process. A nil Runner means there is
// none: its methods do nothing and return zero values.
type Runner struct {
	getenv func(string) string
	log    *guard
}

// New returns the runner, or nil outside Actions. Commands are written to log.
// If other output shares that stream, pass its Guard: a command then always
// starts a line of its own.
func New(getenv func(string) string, log io.Writer) *Runner {
	if getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	return &Runner{getenv: getenv, log: guarded(log)}
}

func (r *Runner) env(name string) string {
	if r == nil {
		return ""
	}
	return r.getenv(name)
}

// Tag returns the run's tag, without "refs/tags/", or "" if it has none.
func (r *Runner) Tag() string {
	if tag, ok := strings.CutPrefix(r.env("GITHUB_REF"), "refs/tags/"); ok {
		return tag
	}
	return ""
}

// SHA returns the commit that started the run.
func (r *Runner) SHA() string { return r.env("GITHUB_SHA") }

// Repository returns the repository, as OWNER/NAME.
func (r *Runner) Repository() string { return r.env("GITHUB_REPOSITORY") }

// Workspace returns the folder that holds the job's checkout, if it made one.
func (r *Runner) Workspace() string { return r.env("GITHUB_WORKSPACE") }

// Temp returns the folder that the runner empties after the job.
func (r *Runner) Temp() string { return r.env("RUNNER_TEMP") }

// Workflow returns the path that the running workflow has in the repository, or "" if unknown.
func (r *Runner) Workflow() string {
	path, ours := strings.CutPrefix(r.env("GITHUB_WORKFLOW_REF"), r.Repository()+"/")
	if !ours {
		return ""
	}
	path, _, _ = strings.Cut(path, "@")
	return path
}

// RunURL returns the address of this attempt at the run, or "" if unknown.
func (r *Runner) RunURL() string {
	server, id := r.env("GITHUB_SERVER_URL"), r.env("GITHUB_RUN_ID")
	if server == "" || r.Repository() == "" || id == "" {
		return ""
	}
	url := strings.TrimRight(server, "/") + "/" + r.Repository() + "/actions/runs/" + id
	if attempt := r.env("GITHUB_RUN_ATTEMPT"); attempt != "" {
		url += "/attempts/" + attempt
	}
	return url
}

// SetOutput sets an output of the step. It does nothing if the runner named no
// file for outputs, as in a container that was given only some variables.
func (r *Runner) SetOutput(name, value string) error {
	path := r.env("GITHUB_OUTPUT")
	if path == "" {
		return nil
	}
	if name == "" || strings.ContainsAny(name, "=<\r\n") {
		return fmt.Errorf("%q cannot name an output", name)
	}
	entry := name + "=" + value + "\n"
	if strings.ContainsAny(value, "\r\n") {
		end := rand.Text() // 128 random bits, drawn after the value was fixed
		entry = name + "<<" + end + "\n" + value + "\n" + end + "\n"
	}
	return appendFile(path, entry, "setting the output "+name)
}

// Summary adds Markdown to the step's summary. What would not fit is left out,
// by whole lines, so that no code span is left open.
func (r *Runner) Summary(markdown string) error {
	path := r.env("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	room := maxSummary - 1
	if info, err := os.Stat(path); err == nil {
		room -= int(min(info.Size(), maxSummary))
	}
	if !strings.HasSuffix(markdown, "\n") {
		markdown += "\n"
	}
	if len(markdown) > room {
		const note = "\nThe rest did not fit.\n"
		if room < len(note) {
			return errors.New("the step's summary is already full")
		}
		markdown = markdown[:strings.LastIndexByte(markdown[:room-len(note)], '\n')+1] + note
	}
	return appendFile(path, markdown, "writing the step's summary")
}

// Annotate shows a message on the run's page. The level is "error", "warning"
// or "notice"; any other counts as "error". Title, file and line are optional.
func (r *Runner) Annotate(level, title, file string, line int, message string) {
	if r == nil {
		return
	}
	if level != "warning" && level != "notice" {
		level = "error"
	}
	var properties []string
	if title != "" {
		properties = append(properties, "title="+escapeProperty(title))
	}
	if file = r.inWorkspace(file); file != "" {
		properties = append(properties, "file="+escapeProperty(file))
		if line > 0 {
			properties = append(properties, "line="+strconv.Itoa(line))
		}
	}
	if len(properties) > 0 {
		level += " " + strings.Join(properties, ",")
	}
	r.log.command("::" + level + "::" + escapeData(message))
}

// inWorkspace makes a path relative to the workspace, or returns "" for one that is
// outside the workspace and so cannot be shown.
func (r *Runner) inWorkspace(path string) string {
	if filepath.IsAbs(path) {
		relative, err := filepath.Rel(r.Workspace(), path)
		if err != nil {
			return ""
		}
		path = relative
	}
	if !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// escapeData also escapes the legacy form, which the runner would look for if
// another process's output had pushed the command off the start of its line.
func escapeData(s string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "##"+bracket).Replace(s)
}

func escapeProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(s))
}

func appendFile(path, text, doing string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
