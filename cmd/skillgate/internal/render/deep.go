package render

import (
	"maps"
	"slices"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// deepChecks returns what --deep tried. Past a few of one kind and status, one entry counts the rest.
func deepChecks(d *evidence.Deep) (shown []evidence.DeepCheck) {
	if d == nil {
		return nil
	}
	total, seen := map[evidence.DeepCheck]int{}, map[evidence.DeepCheck]int{}
	for _, c := range d.Checks {
		total[evidence.DeepCheck{Kind: c.Kind, Status: c.Status}]++
	}
	for _, c := range d.Checks {
		like := evidence.DeepCheck{Kind: c.Kind, Status: c.Status}
		switch seen[like]++; {
		case seen[like] < perRule || total[like] == perRule:
			shown = append(shown, c)
		case seen[like] == perRule:
			like.Name = words.Count(total[like]-perRule+1, "other")
			shown = append(shown, like)
		}
	}
	return shown
}

// deepOutputs returns what the failed tasks of --deep printed: all output that is no step's.
func deepOutputs(r *gate.Result) (all []stepOutput) {
	for _, task := range slices.Sorted(maps.Keys(r.Output)) {
		if !slices.ContainsFunc(r.Record.Predicate.Steps, func(s evidence.Step) bool { return s.Name == task }) {
			all = appendOutput(all, task, r.Output[task])
		}
	}
	return all
}

// deepSources says where --deep found packages.
func deepSources(d *evidence.Deep, show func(string) string) string {
	if d == nil {
		return ""
	}
	index := "no index"
	if d.Index != "" {
		index = show(d.Index)
	}
	return index + ", " + words.Count(len(d.Fetched), "wheel") + " fetched"
}

func (t *text) deep(d *evidence.Deep) {
	for _, c := range deepChecks(d) {
		detail := ""
		if c.Detail != "" {
			detail = " (" + field(c.Detail) + ")"
		}
		t.line("deep ", field(c.Kind), ", ", field(c.Name), ": ", t.paint(styleOf(c.Status), field(string(c.Status))), detail)
	}
}

func (m *markdown) deep(d *evidence.Deep) {
	m.printf("Index: %s.\n\n| Check | Of | Result | Details |\n| --- | --- | --- | --- |\n", deepSources(d, code))
	each(m, deepChecks(d), "check", func(c evidence.DeepCheck) {
		m.row(prose(c.Kind), code(c.Name), icon(c.Status)+" "+prose(string(c.Status)), prose(c.Detail))
	})
}
