package step

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/words"
)

// noteExhaustion finds the limits that do not kill a helper. One that asks for far
// too much at once only sees a call fail, and exits as if it had found a fault.
// The error says that the machine's own disk is full.
func (r *Runner) noteExhaustion(done *run) error {
	if done.ExitCode == 0 || done.Exceeded != "" {
		return nil
	}
	if done.Exceeded = exhaustedBy(done.Stderr); done.Exceeded != sandbox.LimitDisk {
		return nil
	}
	probe, err := os.CreateTemp(r.workspace.root, "probe-")
	if err != nil {
		return err
	}
	_, err = probe.Write(make([]byte, 64<<10))
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// exhaustedBy recognises the error messages of Python, Node and the C library.
func exhaustedBy(stderr []byte) sandbox.Limit {
	last := words.LastLine(stderr)
	for _, refusal := range []struct {
		limit      sandbox.Limit
		code, text string
	}{
		{sandbox.LimitMemory, "ENOMEM", "Cannot allocate memory"},
		{sandbox.LimitDisk, "EFBIG", "File too large"},
		{sandbox.LimitDisk, "ENOSPC", "No space left on device"},
		{sandbox.LimitProcesses, "EAGAIN", "Resource temporarily unavailable"},
	} {
		// A signal kills a C program whose file is too large, so that message is the helper's own.
		fromC := refusal.code != "EFBIG"
		if strings.Contains(last, "[Errno ") && strings.Contains(last, "] "+refusal.text) || fromC && strings.HasSuffix(last, ": "+refusal.text) ||
			strings.HasPrefix(last, "Node.js ") && bytes.Contains(tail(stderr), []byte("code: '"+refusal.code+"'")) {
			return refusal.limit
		}
	}
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(last, end) })
	}
	switch kind, _, _ := strings.Cut(last, ":"); {
	case strings.HasSuffix(kind, "MemoryError"), endsIn(": memory exhausted"):
		return sandbox.LimitMemory
	case endsIn(": can't start new thread", ": Cannot fork"):
		return sandbox.LimitProcesses
	}
	return ""
}
