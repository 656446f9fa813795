package step

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// The most characters that are kept of a helper's message, hint or path, and of its rule.
const (
	maxText = 1000
	maxRule = 200
)

// readFindings returns the findings that a report lists, as the gate shows
// them, and the finding against the report if it is not whole.
func (r *Runner) readFindings(j job, done *run, value any) (listed, faults []checks.Finding) {
	format := report.FormatOf(j.step.Step)
	listed, err := format.Read(value)
	if errors.Is(err, report.ErrUnfinished) {
		faults = append(faults, finding.Newf(ruleid.HelperExit, "", "%.*s", maxText, r.mask.text(err.Error())))
	} else if err != nil {
		f := finding.Newf(ruleid.ReportInvalid, "", "%v", err)
		f.Hint = fmt.Sprintf("correct the helper, or the step's `report: %s`", j.step.Report)
		faults = append(faults, f)
	}

	portable := done.placeholders()
	clean := func(text string) string { return fmt.Sprintf("%.*s", maxText, r.mask.text(portable.Replace(text))) }
	for i, f := range listed {
		file, member := done.place(j.step, f.File, f.Member)
		listed[i] = checks.Finding{
			Rule:     ruleid.OfStep(j.step.OwnName(), fmt.Sprintf("%.*s", maxRule, cmp.Or(r.mask.text(f.Rule), "finding"))),
			Severity: f.Severity, Message: clean(f.Message), Hint: clean(f.Hint),
			File: fmt.Sprintf("%.*s", maxText, r.mask.text(file)), Member: fmt.Sprintf("%.*s", maxText, r.mask.text(member)),
		}
		if file != "" && (member != "" || f.Member == "") || member != "" {
			listed[i].Line = f.Line
		}
		if id, ok := format.Builtin[f.Rule]; ok {
			listed[i] = finding.Newf(id, listed[i].File, "step %s: %s", j.step.Name, listed[i].Message)
		}
	}
	return listed, faults
}

// place makes a helper's path relative to the release or the source. It
// returns nothing for a path that leads elsewhere.
func (r *run) place(step *plan.Step, file, member string) (string, string) {
	if member = path.Clean(member); !isLocal(member) {
		member = ""
	}
	if file == "" {
		return "", member
	}
	if u, err := url.Parse(file); err == nil && u.Scheme == "file" && u.Host == "" {
		file = u.Path
	}
	if dir, rest := locate(r.inside, step.Cwd); !path.IsAbs(file) && (dir == r.inside.Volumes["source"] || dir == r.inside.Volumes["unpacked"]) {
		file = path.Join(dir, rest, file)
	}
	file = path.Clean(file)
	for _, dirs := range []sandbox.Dirs{r.inside, r.host} {
		// {work} is where the repository's granted files appear.
		for _, dir := range []string{dirs.Volumes["source"], dirs.Volumes["dist"], dirs.Volumes["assets"], dirs.Volumes["unpacked"], dirs.Work} {
			if rest, ok := strings.CutPrefix(file, dir+"/"); ok && dir != "" {
				if file = rest; dir == dirs.Volumes["unpacked"] {
					file, member, _ = strings.Cut(rest, "/")
				}
				break
			}
		}
	}
	if !isLocal(file) {
		return "", ""
	}
	return file, member
}

// isLocal reports whether a clean path names something below its folder, on every system.
func isLocal(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first != "" && first != "." && first != ".." && !strings.HasSuffix(first, ":") && !strings.Contains(name, `\`)
}
