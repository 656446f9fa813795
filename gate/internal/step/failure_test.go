package step

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
)

func TestExhaustedBy(t *testing.T) {
	for said, want := range map[string]sandbox.Limit{
		"Traceback:\nMemoryError\n":                                     sandbox.LimitMemory,
		"numpy.core._ArrayMemoryError: Unable to allocate 8 GiB":        sandbox.LimitMemory,
		"OSError: [Errno 27] File too large":                            sandbox.LimitDisk,
		"cp: error writing 'a': No space left on device":                sandbox.LimitDisk,
		"Error: EFBIG\n  code: 'EFBIG',\n}\n\nNode.js v20.1.0":          sandbox.LimitDisk,
		"BlockingIOError: [Errno 11] Resource temporarily unavailable":  sandbox.LimitProcesses,
		"RuntimeError: can't start new thread":                          sandbox.LimitProcesses,
		"error: demo.whl: File too large":                               "",
		"ValueError: demo/core.py catches MemoryError":                  "",
		"MemoryError\nrow 1: version is missing":                        "",
		"FileNotFoundError: [Errno 2] No such file or directory: 'a.b'": "",
	} {
		if got := exhaustedBy([]byte(said)); got != want {
			t.Errorf("%q: got %q, want %q", said, got, want)
		}
	}
}

func TestAFileMissingFromTheSourceShouldBeCommitted(t *testing.T) {
	stderr := []byte("FileNotFoundError: [Errno 2] No such file or directory: 'NEWS.md'\n")
	for arg, want := range map[string]string{"{source}/NEWS.md": "commit the file", "NEWS.md": "sees only its inputs"} {
		step := &plan.Step{Step: config.Step{Name: "news", Run: []string{"python3", "check.py", arg}}}
		if got := advice(step, stderr); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
}
