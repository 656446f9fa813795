package render

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/words"
)

// maxChangedPackages is how many packages' changes are shown in a terminal.
const maxChangedPackages = 10

// changeLines gives a line for each topic. quote and sentence make a record's text safe.
func changeLines(p checks.PackageChanges, quote, sentence func(string) string) (lines []string) {
	for i, c := range p.Changes {
		examples := strings.Join(mapEach(c.Examples, quote), ", ")
		if c.Count > len(c.Examples) {
			examples += ", …"
		}
		part := fmt.Sprintf("%d %s (%s)", c.Count, sentence(c.How), examples)
		if i > 0 && p.Changes[i-1].Topic == c.Topic {
			lines[len(lines)-1] += "; " + part
		} else {
			lines = append(lines, sentence(c.Topic)+": "+part)
		}
	}
	if len(lines) == 0 {
		lines = append(lines, "no changes in what was compared")
	}
	sizes := mapEach(p.Sizes, func(s checks.SizeChange) string {
		files := words.Count(s.Count, sentence(string(s.Kind)))
		if size(s.From) == size(s.To) {
			return files + " still " + size(s.To)
		}
		return fmt.Sprintf("%s from %s to %s", files, size(s.From), size(s.To))
	})
	if len(sizes) > 0 {
		lines = append(lines, "sizes: "+strings.Join(sizes, "; "))
	}
	if len(p.NotCompared) > 0 {
		lines = append(lines, "not compared: "+strings.Join(mapEach(p.NotCompared, sentence), ", "))
	}
	return lines
}

func changesTitle(p checks.PackageChanges, quote func(string) string) string {
	return quote(p.Package) + " from " + quote(p.From) + " to " + quote(p.To)
}

func (t *text) whatChanged(all []checks.PackageChanges) {
	if len(all) == 0 {
		return
	}
	t.gap()
	t.line(t.paint(bold, "what changed"), ":")
	for _, p := range all[:min(len(all), maxChangedPackages)] {
		t.line("  ", changesTitle(p, field))
		for _, line := range changeLines(p, field, field) {
			t.line("    ", line)
		}
	}
	if more := len(all) - maxChangedPackages; more > 0 {
		t.line("  and ", words.Count(more, "more package"), " in gate.json")
	}
}

func (m *markdown) whatChanged(all []checks.PackageChanges) {
	if len(all) > 0 {
		m.printf("\n### What changed\n")
	}
	each(m, all, "package", func(p checks.PackageChanges) {
		m.printf("\n#### %s\n\n", changesTitle(p, code))
		for _, line := range changeLines(p, code, prose) {
			m.printf("- %s\n", line)
		}
	})
}
