package step

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// machineFault returns the fault of TMPDIR that explains a failure, if one does.
// Each rests on what the gate measured. The helper's words only link it to the
// failure, and can at most turn a block into an unverified release.
func (o *outcome) machineFault() error {
	failed := slices.ContainsFunc(o.findings, func(f checks.Finding) bool {
		return f.Blocks() && f.Rule != ruleid.GateIncomplete
	})
	if !failed || o.Exceeded != "" || o.backend == tempdir.UnaffectedBackend {
		return nil
	}
	// A helper can fill a small disk and clean up between two samples.
	small := o.temp.Bytes < o.limits.Disk || o.temp.Files < o.limits.Disk/4096
	switch {
	case o.temp.Full():
		return tempdir.ErrFull
	case small && o.mentions("no space left on device", "enospc"):
		return fmt.Errorf("the temporary folder (TMPDIR) had room for only %s, where the step may write %s; the helper says: no space left on device",
			o.room(), config.Size(o.limits.Disk))
	case o.temp.NoExec && (o.ExitCode == 126 || o.mentions("permission denied", "eacces", "failed to map segment", "operation not permitted")):
		return tempdir.ErrNoExec
	}
	return nil
}

func (o *outcome) room() string {
	if o.temp.Bytes < o.limits.Disk {
		return config.Size(o.temp.Bytes &^ 1023).String()
	}
	return fmt.Sprintf("%d files", o.temp.Files)
}

// mentions looks for lower-case phrases in all that the helper said.
func (o *outcome) mentions(phrases ...string) bool {
	return slices.ContainsFunc([][]byte{o.Stderr, o.Stdout, o.report}, func(said []byte) bool {
		said = bytes.ToLower(said)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(said, []byte(phrase)) })
	})
}
