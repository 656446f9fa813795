package decide

import (
	"regexp"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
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
	type fault struct {
		checks.Finding
		nth int // two findings in one file are two faults
	}
	inFile := map[checks.Finding]int{}
	first, others := map[fault]int{}, map[int]int{} // to and from an index of merged
	for _, f := range findings {
		if seen[f] {
			continue
		}
		seen[f] = true
		if packageOf[f.File] != "" && !isAboutFile(f.Rule) {
			alike := withoutTags(f)
			inFile[alike]++
			key := fault{alike, inFile[alike]}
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

// buildTags matches what names a build: an extension's suffix, the hash in a
// bundled library's name, a platform tag, and a Python's tag or library.
var buildTags = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.(cp|pypy|graalpy|abi3)[\w-]*)?\.(so|pyd)\b|-[0-9a-f]{8,32}\b|\b((many|musl)linux|macosx_)\w*|\b(cp|pp|pypy|(lib)?python)3[\w.]*`)
})

// withoutTags drops from a finding about a binary what differs between builds of
// the same source, including what their tags expect.
func withoutTags(f checks.Finding) checks.Finding {
	if strings.HasPrefix(f.Rule, "native-") && ruleid.StepOf(f.Rule) == "" {
		found, _, _ := strings.Cut(f.Message, ", but ")
		f.Member, f.Message, f.Hint = buildTags().ReplaceAllString(f.Member, ""), buildTags().ReplaceAllString(found, ""), buildTags().ReplaceAllString(f.Hint, "")
	}
	return f
}

// isAboutFile reports whether a rule judges a file as such, and not what was built into it.
func isAboutFile(rule string) bool {
	if ruleid.StepOf(rule) != "" {
		return true // only the helper knows
	}
	family, _, _ := strings.Cut(rule, "-")
	return checks.Integrity(rule) || family == "filename" || family == "manifest" || family == "file"
}
