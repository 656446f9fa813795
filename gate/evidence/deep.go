package evidence

// Deep describes the work of --deep.
type Deep struct {
	// Index is the address of the package index, without credentials, or empty if none was asked.
	Index  string      `json:"index,omitempty"`
	Checks []DeepCheck `json:"checks,omitempty"`
	// Fetched lists the wheels of dependencies and tools that were used.
	Fetched []Subject `json:"fetched,omitempty"`
}

// A DeepCheck is one thing that --deep tried, or could not.
type DeepCheck struct {
	// Kind is index, baseline, build, install or description.
	Kind string `json:"kind"`
	// Name is the package's or the file's.
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Detail says what was seen, or why nothing was.
	Detail string `json:"detail,omitempty"`
}
