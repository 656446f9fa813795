package render

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// perLevel is how many annotations of one level GitHub shows for a step.
const perLevel = 10

// An Annotation is a finding as a workflow run's page shows it.
type Annotation struct {
	// Level is "error", "warning" or "notice".
	Level string
	Title string
	// File is a path on this machine, and Line a line in it. Both are optional.
	File    string
	Line    int
	Message string
}

// Annotations returns at most ten annotations of each level, errors first.
// Every rule gets one before any gets a second, and if findings are left over,
// the last of the level counts them. Waived findings are notices. Under
// report-only, where nothing fails, errors are warnings.
func Annotations(r *gate.Result) []Annotation {
	p := &r.Record.Predicate
	byLevel := map[string][]*group{}
	for _, g := range groups(p.Findings, p.Omitted, perLevel) {
		level := "error"
		if g.severity == checks.Waived {
			level = "notice"
		} else if g.severity == checks.Warning || p.Decision == evidence.ReportOnly {
			level = "warning"
		}
		byLevel[level] = append(byLevel[level], g)
	}
	var all []Annotation
	for _, level := range []string{"error", "warning", "notice"} {
		all = append(all, annotateLevel(level, byLevel[level], r.Paths)...)
	}
	return all
}

// FindingAnnotations is Annotations for findings that are in no record.
func FindingAnnotations(findings []checks.Finding, paths map[string]string) []Annotation {
	return Annotations(&gate.Result{Record: evidence.Record{Predicate: evidence.Predicate{Findings: findings}}, Paths: paths})
}

func annotateLevel(level string, rules []*group, paths map[string]string) []Annotation {
	var list []Annotation
	for i := range perLevel {
		for _, g := range rules {
			if i < len(g.findings) && len(list) < perLevel {
				list = append(list, annotate(level, g.findings[i], paths))
			}
		}
	}
	total := 0
	for _, g := range rules {
		total += g.total
	}
	if total == len(list) {
		return list
	}
	list = list[:min(len(list), perLevel-1)]
	message := fmt.Sprintf("and %s: see the job summary and gate.json", words.Count(total-len(list), "more finding"))
	return append(list, Annotation{Level: level, Title: "skillgate", Message: message})
}

func annotate(level string, f checks.Finding, paths map[string]string) Annotation {
	a := Annotation{
		Level:   level,
		Title:   "skillgate: " + field(f.Rule),
		File:    Plain(paths[f.File]),
		Message: strings.Join(append(location(f, paths), field(f.Message)), ": "),
	}
	if a.File != "" && f.Member == "" {
		a.Line = f.Line
	}
	if f.Severity == checks.Waived {
		a.Title += " (waived)"
	}
	if f.Hint != "" {
		a.Message += "\nhint: " + field(f.Hint)
	}
	return a
}
