package exec

import "github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"

// The exit codes that are not the command's own, as timeout(1) has them.
const (
	ExitTimeout       = 124
	ExitSandboxFailed = 125
	ExitNotFound      = 127
)

// A Result is the result of exec. Its JSON form is a stable format.
type Result struct {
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
