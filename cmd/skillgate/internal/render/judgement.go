package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

const (
	// maxWaivedShown is how many of one waiver's findings are put into words.
	maxWaivedShown = 5
	// maxTopicLines is how many lines of one topic a terminal gets.
	maxTopicLines = 100
)

// A topic is one part of a judgement, in one line or more.
type topic struct {
	name  string
	lines []string
}

func (t *text) topics(all []topic) {
	for _, topic := range all {
		name := topic.name
		for _, line := range first(maxTopicLines, topic.lines) {
			t.fact(name, line)
			name = ""
		}
	}
}

func (m *markdown) topics(all []topic) {
	for _, topic := range all {
		if len(topic.lines) == 1 {
			m.fact(capital(topic.name), topic.lines[0])
			continue
		}
		m.printf("- **%s:**\n", capital(topic.name))
		each(m, topic.lines, "line", func(line string) { m.printf("  - %s\n", line) })
	}
}

// topicsOf puts a judgement into words for people. Every topic is always there,
// and says so if nothing was checked. The record's names go through quote and its
// sentences through sentence, which must make them safe to show.
func topicsOf(j *evidence.Judgement, quote, sentence func(string) string) []topic {
	w := wording{j, quote, sentence}
	return []topic{
		{"config", w.config()}, {"policy", w.policy()}, {"steps", w.steps()}, {"rules", w.rules()}, {"waivers", w.waivers()},
		{"approval", w.approval()}, {"source", w.source()}, {"version", w.version()}, {"deep", w.deep()}, {"changes", w.changes()},
	}
}

type wording struct {
	*evidence.Judgement
	quote, sentence func(string) string
}

func (w wording) list(names []string) string { return strings.Join(mapEach(names, w.quote), ", ") }

func (w wording) config() []string {
	line := "yes; the record holds its settings"
	if w.DefaultConfig {
		line = "none: the check had " + w.quote("--config none") + ", or found no settings"
	}
	if w.Strict {
		return []string{line, "strict: warnings blocked"}
	}
	return []string{line, "not strict: warnings did not block"}
}

func (w wording) policy() []string {
	if w.Policy == nil {
		return []string{"none"}
	}
	return []string{w.quote(w.Policy.Name) + ", " + w.quote(fmt.Sprintf("sha256:%.12s", w.Policy.SHA256))}
}

func (w wording) steps() []string {
	switch {
	case w.RulesOnly:
		return []string{"no helper ran: the check was made with " + w.quote("--rules-only")}
	case len(w.Steps) == 0:
		return []string{"no helper ran"}
	}
	return mapEach(w.Steps, func(s evidence.JudgedStep) string {
		line := w.quote(s.Name) + " " + w.sentence(string(s.Status)) + ": " + w.quote(s.Skill.Source)
		if s.Skill.Digest != "" {
			line += ", " + w.quote(fmt.Sprintf("%.19s", s.Skill.Digest))
		}
		for _, note := range []struct {
			applies bool
			text    string
		}{
			{s.Policy, "the policy's"},
			{s.OnlyWarns, "it could only warn"},
			{s.Permissions.Network, "it had the network"},
			{len(s.Permissions.Env) > 0, "it got " + w.list(s.Permissions.Env)},
			{len(s.Permissions.Read) > 0, "it could read " + w.list(s.Permissions.Read)},
		} {
			if note.applies {
				line += "; " + note.text
			}
		}
		return line
	})
}

func (w wording) rules() []string {
	lines := []string{fmt.Sprintf("%d ran", w.RulesRan)}
	if w.RulesRan == 0 {
		lines[0] = "which ran is not recorded"
	}
	if len(w.Lowered) == 0 {
		lines[0] += "; none was lowered or turned off"
	}
	for _, rule := range slices.Sorted(maps.Keys(w.Lowered)) {
		if level := w.Lowered[rule]; level == string(checks.Warning) {
			lines = append(lines, w.quote(rule)+" was lowered to a warning")
		} else {
			lines = append(lines, w.quote(rule)+" was turned "+w.sentence(level))
		}
	}
	if w.PrivateIndex {
		lines = append(lines, w.quote("index: private")+" lifted the rules that are only PyPI's")
	}
	for _, rule := range slices.Sorted(maps.Keys(w.Warnings)) {
		lines = append(lines, w.quote(rule)+" gave "+words.Count(w.Warnings[rule], "warning"))
	}
	return lines
}

func (w wording) waivers() (lines []string) {
	if len(w.Waivers) == 0 {
		return []string{"none"}
	}
	for _, waiver := range w.Waivers {
		line := w.quote(waiver.Rule) + " in " + cmp.Or(w.place(waiver.File, waiver.Member), "any file")
		if waiver.Policy {
			line += ", by the policy"
		}
		if waiver.Until == "" {
			line += ", though the record holds no such waiver"
		} else {
			line += ", until " + w.quote(waiver.Until) + ": " + w.sentence(waiver.Reason)
		}
		if len(waiver.Waived) == 0 {
			line += "; it waived nothing that the record lists"
		}
		lines = append(lines, line)
		shown := waiver.Waived[:min(len(waiver.Waived), maxWaivedShown)]
		for _, f := range shown {
			lines = append(lines, "waived in "+cmp.Or(w.place(f.File, f.Member), "the release")+": "+w.sentence(f.Message))
		}
		if more := len(waiver.Waived) - len(shown) + waiver.Omitted; more > 0 {
			lines = append(lines, "and "+words.Count(more, "more finding")+" of "+w.quote(waiver.Rule))
		}
	}
	return lines
}

func (w wording) place(file, member string) string {
	return w.list(nonEmpty(file, member))
}

func (w wording) approval() []string {
	switch {
	case w.Approval == nil:
		return []string{"none is recorded: the check was made without " + w.quote("--require-approval")}
	case len(w.Approval.Files) == 0:
		return []string{"required, but there was no config and no lock to approve"}
	}
	return mapEach(w.Approval.Files, func(f evidence.ApprovedFile) string {
		what := w.quote(f.Path)
		if f.Blob == "" {
			what = "the removal of " + what
		}
		return fmt.Sprintf("%s approved by %s in pull request %d of %s", what, w.list(f.Approvers), f.PullRequest, w.quote(w.Approval.Repository))
	})
}

func (w wording) source() []string {
	lines := []string{w.sentence(w.Comparison.Summary())}
	if len(w.Generated) > 0 {
		lines = append(lines, "left out by "+w.quote("source.generated")+": "+w.list(w.Generated))
	}
	return lines
}

func (w wording) version() []string {
	switch {
	case w.Expected.Version == "":
		return []string{"not checked: neither a tag nor " + w.quote("--release-version") + " gave one"}
	case w.Expected.From == "tag":
		return []string{w.quote(w.Expected.Version) + " was expected, from the tag"}
	}
	return []string{w.quote(w.Expected.Version) + " was expected, from " + w.quote("--"+w.Expected.From)}
}

func (w wording) deep() []string {
	if w.Deep == nil {
		return []string{"no: the check was made without " + w.quote("--deep")}
	}
	lines := []string{"yes, with no index"}
	if w.Deep.Index != "" {
		lines[0] = "yes, with the index " + w.quote(w.Deep.Index)
	}
	counts := map[string]int{}
	for _, c := range w.Deep.Checks {
		counts[c.Kind+" "+string(c.Status)]++
	}
	if len(counts) > 0 {
		lines = append(lines, strings.Join(mapEach(slices.Sorted(maps.Keys(counts)), func(outcome string) string {
			return fmt.Sprintf("%s (%d)", w.sentence(outcome), counts[outcome])
		}), ", "))
	}
	return lines
}

func (w wording) changes() []string {
	if len(w.Changes) == 0 {
		return []string{"not recorded"}
	}
	return mapEach(w.Changes, func(c checks.PackageChanges) string {
		return w.quote(c.Package) + " " + w.quote(c.To) + " was compared with " + w.quote(c.From)
	})
}
