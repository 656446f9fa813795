package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/doctor"
	"github.com/skillgate/skillgate/internal/words"
)

// Doctor writes doctor's report, with the verdict last.
func Doctor(w io.Writer, d *doctor.Report) {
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
	t.line("\n", doctorVerdict(d))
	fmt.Fprint(w, t.String())
}

func (t *text) interpreter(p doctor.PythonState) {
	if p.Problem != "" {
		t.line("  problem: ", field(p.Problem))
		return
	}
	t.line("  Python ", field(p.Version), " at ", field(p.Executable), ", with ", words.Count(len(p.Packages), "package"))
}

func (t *text) volume(v doctor.VolumeState) {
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

func doctorVerdict(d *doctor.Report) string {
	switch {
	case d.TempProblem != "":
		return "Not every helper can run here: " + d.TempProblem + "."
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
