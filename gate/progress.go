package gate

import (
	"io"
	"sync"
)

// Progress is how far a long task has come, in bytes. Within a task Done never
// falls, and calls that report it come one at a time.
type Progress struct {
	// Task says what is being done, in a few words such as "reading archives".
	Task string
	// File is set where the task is done a file at a time. The counts are then its own.
	File        string
	Done, Total int64
}

// A meter reports one task's progress to a caller who may not have asked for it.
type meter struct {
	report func(Progress) // or nil

	mu  sync.Mutex
	now Progress
}

func newMeter(report func(Progress), task string, files heldFiles) *meter {
	return &meter{report: report, now: Progress{Task: task, Total: files.size()}}
}

// Write counts p as done.
func (m *meter) Write(p []byte) (int, error) {
	if m.report != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.now.Done = min(m.now.Done+int64(len(p)), m.now.Total) // a file may have grown
		m.report(m.now)
	}
	return len(p), nil
}

func (m *meter) watch(r io.Reader) io.Reader { return io.TeeReader(r, m) }

// reading adapts report to dist.Options.
func reading(report func(Progress), what string) func(done, total int64) {
	if report == nil {
		return nil
	}
	return func(done, total int64) { report(Progress{Task: "reading " + what, Done: done, Total: total}) }
}
