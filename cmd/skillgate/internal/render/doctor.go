package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/internal/words"
)

// A Diagnosis is the result of doctor. Its JSON form is a lasting format.
type Diagnosis struct {
	// Ready says that a sandbox works, and that Python runs in it.
	Ready    bool   `json:"ready"`
	Version  string `json:"version"`
	Platform string `json:"platform"`

	// Requested is the value of --sandbox, and Selected the back end that it
	// leads to, or empty.
	Requested string         `json:"requested"`
	Selected  string         `json:"selected"`
	Sandboxes []SandboxState `json:"sandboxes"`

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
	// Problem says why not, and how to mend it.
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

// Doctor writes a diagnosis, with the verdict last.
func Doctor(w io.Writer, d *Diagnosis) {
	t := &text{}
	t.line("skillgate ", field(d.Version), " on ", d.Platform)
	t.line("\nSandboxes")
	for _, s := range d.Sandboxes {
		status := strings.Join(nonEmpty(s.Status, field(s.Problem)), ": ")
		if s.Name == d.Selected && d.Requested == "auto" {
			status += "; auto takes it"
		}
		t.line(fmt.Sprintf("  %-12s ", s.Name), status)
	}
	t.line("\nDefault python3")
	t.interpreter(d.Python)
	for _, e := range d.Environments {
		t.line("\nEnvironment ", strings.Join(nonEmpty(field(e.Name), field(e.Description)), ": "))
		if e.Note != "" {
			t.line("  note: ", e.Note)
		}
		t.interpreter(e.Python)
		for _, p := range e.Python.Packages {
			t.line("    ", field(p.Name), " ", field(p.Version))
		}
	}
	for _, v := range d.Volumes {
		t.volume(v)
	}
	t.line("\n", d.verdict())
	fmt.Fprint(w, t.String())
}

func (t *text) interpreter(p PythonState) {
	if p.Problem != "" {
		t.line("  problem: ", field(p.Problem))
		return
	}
	t.line("  Python ", field(p.Version), " at ", field(p.Executable), ", with ", words.Count(len(p.Packages), "package"))
}

func (t *text) volume(v VolumeState) {
	t.line("\nVolume ", field(v.Name), ", read-only at ", field(v.Path))
	for _, f := range v.Files {
		line := field(f.Path)
		switch f.Type {
		case "file":
			line += "  " + size(f.Size)
		case "folder":
			line += "/"
		case "link":
			line += " -> " + field(f.Target)
		}
		if f.Problem != "" {
			line += "  (cannot be read: " + field(f.Problem) + ")"
		}
		t.line("  ", line)
	}
	switch {
	case v.Problem != "":
		t.line("  problem: ", field(v.Problem))
	case v.Truncated:
		t.line("  … and more; these are the ", fmt.Sprint(len(v.Files)), " nearest the top")
	case len(v.Files) == 0:
		t.line("  (empty)")
	}
}

func (d *Diagnosis) verdict() string {
	switch {
	case d.Selected == "":
		return "The gate cannot run here: it has no sandbox."
	case !d.Ready:
		return "The gate cannot run here: python3 did not run in the " + d.Selected + " sandbox."
	}
	verdict := "The gate can run here, in the " + d.Selected + " sandbox."
	for _, e := range d.Environments {
		if e.Python.Problem != "" {
			verdict += " A step in the environment " + field(e.Name) + " cannot."
		}
	}
	return verdict
}
