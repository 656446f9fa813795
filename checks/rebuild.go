package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

func rebuildRules() []Rule {
	skip := func(r *release) string { return skipIf(r.Rebuild == nil, "no rebuild was given") }
	return []Rule{{
		ID: "rebuild-files", Severity: Error,
		Summary: "A second build gives the same set of files",
		Doc:     "`--rebuild` must have every file of the release, and no other. An empty rebuild proves nothing, so it blocks.",
		Fix:     "run the same build command on the same commit, into an empty folder",
		check:   checkRebuildFiles, skip: skip,
	}, {
		ID: "rebuild-differs", Severity: Error,
		Summary: "A second build gives the same bytes",
		Doc: "Each file must be byte-identical in `--rebuild`. If it is not, the findings say which members differ and how: " +
			"in presence, content, mode, time or order. If none does, only the container differs.",
		Fix:   "pin the build tools, and keep times, paths and random values out of generated files",
		check: checkRebuildBytes, skip: skip,
	}}
}

func byFileName(archives []*dist.Archive) map[string]*dist.Archive {
	byName := map[string]*dist.Archive{}
	for _, a := range archives {
		byName[a.Name] = a
	}
	return byName
}

func checkRebuildFiles(r *release) []Finding {
	if len(r.Rebuild.Archives) == 0 {
		return []Finding{found("the rebuild has no distributions; expected the same files as the release")}
	}
	first, second := byFileName(r.Archives), byFileName(r.Rebuild.Archives)
	missing := each.FlatMap(r.Archives, func(a *dist.Archive) []Finding {
		return findingIf(second[a.Name] == nil, found("the file is not in the rebuild").inFile(a.Name, 0))
	})
	extra := each.FlatMap(r.Rebuild.Archives, func(a *dist.Archive) []Finding {
		return findingIf(first[a.Name] == nil, found("the rebuild has %s, which the release lacks", showArchive(a)))
	})
	return append(missing, extra...)
}

func checkRebuildBytes(r *release) []Finding {
	second := byFileName(r.Rebuild.Archives)
	return eachArchive(func(_ *release, a *dist.Archive) []Finding {
		b := second[a.Name]
		if b == nil || a.SHA256 == b.SHA256 {
			return nil
		}
		unread := func(m dist.Member) bool { return !m.Read && m.Type != dist.Directory }
		if a.Partial || b.Partial || slices.ContainsFunc(a.Members, unread) || slices.ContainsFunc(b.Members, unread) {
			return []Finding{found("the rebuild differs, and one of the two files cannot be read in full")}
		}
		if findings := append(rebuildMemberChanges(a, b), rebuildOrderChange(a, b)...); len(findings) > 0 {
			return findings
		}
		return []Finding{found("the rebuild differs only in its container: the members' content, mode, time and order are the same").
			withHint("look at the compressor and its level, the time in the gzip header, and the owners and fractions of seconds in a tar")}
	})(r)
}

// rebuildMemberChanges gives a finding for each way in which members differ.
func rebuildMemberChanges(a, b *dist.Archive) []Finding {
	var missing, content, mode, times []string
	stamp := func(m *dist.Member) string { return time.Unix(m.ModTime, 0).UTC().Format(time.RFC3339) }
	for _, entry := range a.Members {
		m, again, name := a.Member(entry.Name), b.Member(entry.Name), text.Word(entry.Name)
		if again == nil {
			missing = append(missing, name)
			continue
		}
		if m.Type != again.Type || m.Link != again.Link || m.SHA256 != again.SHA256 {
			content = append(content, name)
		}
		if m.Mode != again.Mode {
			mode = append(mode, fmt.Sprintf("%s (%04o, then %04o)", name, m.Mode, again.Mode))
		}
		if m.ModTime != again.ModTime {
			if len(times) == 0 {
				name += " (" + stamp(m) + ", then " + stamp(again) + ")"
			}
			times = append(times, name)
		}
	}
	extra := each.Map(each.Filter(memberNames(b), func(name string) bool { return a.Member(name) == nil }), text.Word)
	change := func(members []string, how, hint string) []Finding {
		return findingIf(len(members) > 0, found("the rebuild %s %s", how, listOf(members, strings.Clone)).withHint(hint))
	}
	return slices.Concat(
		change(missing, "lacks", "build from a clean checkout both times"),
		change(extra, "adds", "build from a clean checkout both times"),
		change(content, "differs in the content of", ""),
		change(mode, "differs in the mode of", "use the same umask for both checkouts and builds"),
		change(times, "differs in the time of", "set SOURCE_DATE_EPOCH to the commit's time, and use a build backend that supports it"),
	)
}

func memberNames(a *dist.Archive) []string {
	return each.Map(a.Members, func(m dist.Member) string { return m.Name })
}

func rebuildOrderChange(a, b *dist.Archive) []Finding {
	shared := func(these, those *dist.Archive) []string {
		return each.Filter(memberNames(these), func(name string) bool { return those.Member(name) != nil })
	}
	first, second := shared(a, b), shared(b, a)
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			return []Finding{found("the rebuild differs in order: it has %s where the release has %s", text.Word(second[i]), text.Word(first[i])).
				withHint("sort the files before they are packed")}
		}
	}
	return findingIf(len(first) != len(second), found("the rebuild differs in how often a name is repeated"))
}
