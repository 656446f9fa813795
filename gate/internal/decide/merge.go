package decide

import (
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/words"
)

// mergeAcrossFiles makes one finding of those that differ only in which of a
// package's files they are in. Levels and waivers, which can differ by file,
// must already be applied.
func mergeAcrossFiles(findings []checks.Finding, files []evidence.Distribution) []checks.Finding {
	packageOf := map[string]string{}
	for _, file := range files {
		packageOf[file.Name] = pep440.NormalName(file.Package)
	}
	var merged []checks.Finding
	seen := map[checks.Finding]bool{}
	first, others := map[checks.Finding]int{}, map[int]int{} // to and from an index of merged
	for _, f := range findings {
		if seen[f] {
			continue
		}
		seen[f] = true
		if key := f; packageOf[f.File] != "" && !isAboutFile(f.Rule) {
			key.File = packageOf[f.File]
			if i, ok := first[key]; ok {
				others[i]++
				continue
			}
			first[key] = len(merged)
		}
		merged = append(merged, f)
	}
	for i, n := range others {
		merged[i].Message += " (also in " + words.Count(n, "other file") + ")"
	}
	return merged
}

// isAboutFile reports whether a rule judges a file as such, and not what was built into it.
func isAboutFile(rule string) bool {
	family, _, _ := strings.Cut(rule, "-")
	return checks.Integrity(rule) || family == "filename" || family == "manifest" || family == "file"
}
