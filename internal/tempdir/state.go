package tempdir

import (
	"errors"
	"math"
	"time"
)

// The faults of a temporary folder.
var (
	ErrFull   = errors.New("the temporary folder (TMPDIR) ran full: no space left on device")
	ErrNoExec = errors.New("the temporary folder (TMPDIR) is mounted noexec, so no script or extension module can run from it; set TMPDIR to another folder")
)

// UnaffectedBackend runs helpers on another machine's disk.
const UnaffectedBackend = "opensandbox"

// A State describes a folder's file system.
type State struct {
	// Bytes and Files are how many more fit, or the largest value if that is unknown.
	Bytes, Files int64
	NoExec       bool
}

var unknown = State{Bytes: math.MaxInt64, Files: math.MaxInt64}

// Full reports whether next to nothing fits.
func (s State) Full() bool { return s.Bytes < 64<<10 || s.Files == 0 }

// Watch samples a folder until worst is called, since a helper that fills a
// disk often removes its files before it exits.
func Watch(dir string) (worst func() State) {
	stop, result := make(chan struct{}), make(chan State)
	go func() {
		least := Measure(dir)
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for running := true; running; {
			select {
			case <-stop:
				running = false
			case <-ticker.C:
			}
			now := Measure(dir)
			least.Bytes, least.Files = min(least.Bytes, now.Bytes), min(least.Files, now.Files)
		}
		result <- least
	}()
	return func() State {
		close(stop)
		return <-result
	}
}
