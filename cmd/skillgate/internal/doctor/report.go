package doctor

// A Report is the result of doctor. Its JSON form is a stable format.
type Report struct {
	// Ready says that a sandbox works, that Python runs in it, and that TMPDIR is fit for helpers.
	Ready    bool   `json:"ready"`
	Version  string `json:"version"`
	Platform string `json:"platform"`

	// Requested is the value of --sandbox, and Selected the back end that it
	// leads to, or empty.
	Requested string         `json:"requested"`
	Selected  string         `json:"selected"`
	Sandboxes []SandboxState `json:"sandboxes"`

	// TempProblem says why helpers cannot work in TMPDIR.
	TempProblem string `json:"temp_problem,omitempty"`

	Python       PythonState        `json:"python"`
	Environments []EnvironmentState `json:"environments"`
	Volumes      []VolumeState      `json:"volumes"`
}

// The values of a SandboxState's Status.
const (
	Works         = "works"
	Unavailable   = "unavailable"
	NotConfigured = "not configured"
)

// A SandboxState says whether a back end works here.
type SandboxState struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Problem says why not, and how to fix it.
	Problem string `json:"problem,omitempty"`
}

// A PythonState is what an interpreter said in the sandbox, or why it did not.
type PythonState struct {
	Version    string      `json:"version,omitempty"`
	Executable string      `json:"executable,omitempty"`
	Packages   []Installed `json:"packages"`
	Problem    string      `json:"problem,omitempty"`
}

// Installed is a package that an interpreter has.
type Installed struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// An EnvironmentState is a named environment of the configuration.
type EnvironmentState struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Note        string      `json:"note,omitempty"`
	Python      PythonState `json:"python"`
}

// A VolumeState is a volume as the sandbox sees it.
type VolumeState struct {
	Name      string       `json:"name"`
	Path      string       `json:"path"`
	Files     []VolumeFile `json:"files"`
	Truncated bool         `json:"truncated"`
	Problem   string       `json:"problem,omitempty"`
}

// A VolumeFile is one entry of a volume.
type VolumeFile struct {
	Path string `json:"path"`
	// Type is "file", "folder", "link" or "other".
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	Target string `json:"target,omitempty"`
	// Problem is why the sandbox cannot read it.
	Problem string `json:"problem,omitempty"`
}
