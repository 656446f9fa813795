package gate

import "github.com/skillgate/skillgate/gate/evidence"

// A Result is the outcome of a check.
type Result struct {
	Record evidence.Record
	// JSON is gate.json, and Digest is "sha256:" and its checksum. Both are
	// empty if the record could not be written.
	JSON   []byte
	Digest string
	// Paths maps a finding's File to where it lies on this machine. The
	// record itself holds no host path.
	Paths map[string]string
	// Output holds the end of what each failed step printed, by step.
	Output map[string]string
	// Staged is the folder of accepted files, or empty if none was made.
	Staged string
}
