package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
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
		Doc: "Each file must be byte-identical in `--rebuild`. If it is not, the findings say which members are missing, added or different. " +
			"If the contents are the same, one finding says so, and what differs: times, modes, order, or only the container.",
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
		if !readInFull(a) || !readInFull(b) {
			return []Finding{found("the rebuild differs, and one of the two files cannot be read in full")}
		}
		if findings := rebuildContentChanges(a, b); len(findings) > 0 {
			return findings
		}
		return []Finding{rebuildPackingChange(a, b, buildBackend(a, r.Archives))}
	})(r)
}

func readInFull(a *dist.Archive) bool {
	return !a.Partial && !slices.ContainsFunc(a.Members, func(m dist.Member) bool { return !m.Read && m.Type != dist.Directory })
}

// rebuildContentChanges gives a finding for each way in which the unpacked files differ.
func rebuildContentChanges(a, b *dist.Archive) []Finding {
	onlyIn := func(these, those *dist.Archive) []string {
		return each.Filter(memberNames(these), func(name string) bool { return those.Member(name) == nil })
	}
	content := each.Filter(memberNames(a), func(name string) bool {
		m, again := a.Member(name), b.Member(name)
		return again != nil && (m.Type != again.Type || m.Link != again.Link || m.SHA256 != again.SHA256 && !isReorderedRecord(a, m, again))
	})
	change := func(members []string, how, hint string) []Finding {
		return findingIf(len(members) > 0, found("the rebuild %s %s", how, listOf(members, text.Word)).withHint(hint))
	}
	findings := slices.Concat(
		change(onlyIn(a, b), "lacks", "build from a clean checkout both times"),
		change(onlyIn(b, a), "adds", "build from a clean checkout both times"),
		change(content, "differs in the content of", ""),
	)
	repeats := func(a *dist.Archive) bool {
		return len(slices.Compact(slices.Sorted(slices.Values(memberNames(a))))) < len(a.Members)
	}
	return append(findings, findingIf(len(findings) == 0 && (repeats(a) || repeats(b)),
		found("the rebuild differs, and a name is repeated in one of the two files, so not every member was compared"))...)
}

// isReorderedRecord reports whether a wheel's RECORD has the same rows, as it does if only the members' order differs.
func isReorderedRecord(a *dist.Archive, m, again *dist.Member) bool {
	rows := func(m *dist.Member) []string { return slices.Sorted(strings.Lines(string(m.Content))) }
	return a.Kind == dist.Wheel && m.Name == a.Root+"/RECORD" && len(m.Content) > 0 && slices.Equal(rows(m), rows(again))
}

// rebuildPackingChange says how two archives of the same files differ.
func rebuildPackingChange(a, b *dist.Archive, backend string) Finding {
	var ways, hints []string
	differ := func(what, hint string, show func(*dist.Member) string) {
		names := each.Filter(memberNames(a), func(name string) bool { return show(a.Member(name)) != show(b.Member(name)) })
		if len(names) > 0 {
			ways = append(ways, fmt.Sprintf("in the %s of %s, such as %s (%s, then %s)",
				what, words.Count(len(names), "member"), text.Word(names[0]), show(a.Member(names[0])), show(b.Member(names[0]))))
			hints = append(hints, hint)
		}
	}
	differ("time", timeHint(a.Kind, backend), func(m *dist.Member) string { return time.Unix(m.ModTime, 0).UTC().Format(time.RFC3339) })
	differ("mode", "use the same umask and executable bits for both checkouts and builds", func(m *dist.Member) string { return fmt.Sprintf("%04o", m.Mode) })
	for i, m := range a.Members {
		if other := b.Members[i].Name; other != m.Name {
			ways = append(ways, fmt.Sprintf("in order: it has %s where the release has %s", text.Word(other), text.Word(m.Name)))
			hints = append(hints, "sort the files before they are packed")
			break
		}
	}
	const same = "the rebuild has the same contents, and differs "
	switch {
	case len(ways) > 0:
		return found(same+"only %s", strings.Join(ways, "; and ")).withHint(strings.Join(hints, "; "))
	case a.Kind == dist.Sdist:
		return found(same + "only in its container: the compression, the gzip header, or the tar's owners or fractions of seconds").
			withHint(timeHint(a.Kind, backend) + "; build as the same user, with the same Python and zlib")
	}
	return found(same + "only in its container: the compression or the zip's headers").withHint("build with the same backend version, Python and zlib")
}

func memberNames(a *dist.Archive) []string {
	return each.Map(a.Members, func(m dist.Member) string { return m.Name })
}

// buildBackend returns the first word of the Generator of a wheel, or of an sdist's wheels, or "".
func buildBackend(a *dist.Archive, all []*dist.Archive) string {
	if a.Kind == dist.Sdist {
		// Another backend may pack a leftover egg-info folder, but setuptools also adds a setup.cfg.
		if a.Member(a.Root+"/setup.cfg") != nil && slices.ContainsFunc(a.Members, func(m dist.Member) bool { return strings.HasSuffix(m.Name, ".egg-info/SOURCES.txt") }) {
			return "setuptools"
		}
		i := slices.IndexFunc(all, func(w *dist.Archive) bool { return w.Kind == dist.Wheel && identity(w).key() == identity(a).key() })
		if i < 0 {
			return ""
		}
		a = all[i]
	}
	m := a.Member(a.Root + "/WHEEL")
	if m == nil {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimSpace(dist.ParseMetadata(m.Name, m.Content).Get("Generator")), " ")
	if name == "bdist_wheel" {
		return "setuptools"
	}
	return name
}

// timeHint says what makes a backend write the same times twice.
func timeHint(kind dist.Kind, backend string) string {
	const set = "set SOURCE_DATE_EPOCH to the commit's time for both builds"
	switch {
	case kind == dist.Sdist && (backend == "setuptools" || backend == "pdm-backend"):
		return "the sdists of " + backend + " differ even with SOURCE_DATE_EPOCH set: repack both with fixed times and owners and `gzip -n`, or waive rebuild-differs for the sdist"
	case backend == "setuptools", backend == "flit":
		return set + ": " + backend + " then writes that time"
	case backend == "hatchling", backend == "poetry-core", backend == "pdm-backend":
		return backend + " writes a fixed time unless SOURCE_DATE_EPOCH is set: give it one value for both builds, or unset it for both"
	}
	return set + ", and check that the build backend supports it"
}
