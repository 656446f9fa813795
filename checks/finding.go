package checks

// A Severity says what a finding does to the decision.
type Severity string

// The severities. Anything that is not Warning or Waived blocks.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Waived  Severity = "waived"
)

// A Finding is one thing wrong with a release. It is a result, not an error:
// errors mean that the gate could not do its job.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// File is a distribution's file name, or the name of another input. It is
	// never a host path, and is empty if the finding concerns the whole release.
	File   string `json:"file,omitempty"`
	Member string `json:"member,omitempty"`
	// Line is in Member if there is one, and otherwise in File.
	Line int `json:"line,omitempty"`
	// Message says what was found and what was expected; Hint, what to do.
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Blocks reports whether the finding stands in the way of a release.
func (f Finding) Blocks() bool { return f.Severity != Warning && f.Severity != Waived }
