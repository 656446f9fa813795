package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/secrets"
	"github.com/skillgate/skillgate/internal/words"
)

const (
	// maxFoldsShown is how many folds there can be before one more fold hides them all.
	maxFoldsShown = 6
	// maxAlike is how many files of one group are named.
	maxAlike = 100
	// maxMetadataLines and maxPerField bound the metadata shown of one file.
	maxMetadataLines, maxPerField = 100, 25
)

// A fileGroup is files with the same memberNames and the same metadata.
type fileGroup struct {
	files []evidence.Distribution
	// archive is the first file's. It is nil for assets.
	archive *dist.Archive
}

func fileGroups(r *gate.Result) (all []*fileGroup) {
	archives := map[string]*dist.Archive{}
	for _, a := range r.Archives {
		archives[a.Name] = a
	}
	index := map[string]*fileGroup{}
	for _, f := range r.Record.Predicate.Files {
		key, a := "", archives[f.Name]
		if a != nil {
			sum := sha256.New()
			for _, name := range memberNames(a) {
				fmt.Fprintf(sum, "%d:%s", len(name), name)
			}
			fmt.Fprint(sum, a.Partial, headers(a))
			key = string(sum.Sum(nil))
		}
		if index[key] == nil {
			index[key] = &fileGroup{archive: a}
			all = append(all, index[key])
		}
		index[key].files = append(index[key].files, f)
	}
	return all
}

// files folds each group's tree and metadata. A later group of a package is
// shown by how it differs from the first.
func (m *markdown) files(r *gate.Result) {
	all := fileGroups(r)
	if len(all) == 0 {
		return
	}
	sums, firsts := checksums(&r.Record), map[string]*dist.Archive{}
	write := func() {
		each(m, all, "file tree", func(g *fileGroup) {
			m.fold(g.title(), func() {
				if a := g.archive; a != nil {
					like := a.Project + " " + string(a.Kind)
					m.contents(g, firsts[like])
					firsts[like] = cmp.Or(firsts[like], a)
				}
				m.alike(g.files, sums)
			})
		})
	}
	m.printf("\n### Files\n")
	if files := r.Record.Predicate.Files; len(all) > maxFoldsShown {
		m.fold(fmt.Sprintf("%s, %s in all", words.Count(len(files), "file"), size(totalSize(files))), write)
	} else {
		write()
	}
}

func (m *markdown) alike(files []evidence.Distribution, sums map[string]string) {
	if len(files) == 1 {
		m.printf("\n**SHA-256:** %s\n", code(sums[files[0].Name]))
		return
	}
	m.printf("\n| File | Size | SHA-256 begins |\n| --- | ---: | --- |\n")
	for _, f := range files[:min(len(files), maxAlike)] {
		m.row(code(f.Name), size(f.Size), code(fmt.Sprintf("%.16s", sums[f.Name])))
	}
	if more := len(files) - maxAlike; more > 0 {
		m.printf("\nAnd %s: see the evidence.\n", words.Count(more, "more file"))
	}
}

func checksums(r *evidence.Record) map[string]string {
	sums := map[string]string{}
	for _, s := range r.Subject {
		sums[s.Name] = s.Digest.SHA256
	}
	return sums
}

func totalSize(files []evidence.Distribution) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}

// title is HTML. GitHub links nothing inside <code>.
func (g *fileGroup) title() string {
	title := "<code>" + html.EscapeString(field(g.files[0].Name)) + "</code>"
	if more := len(g.files) - 1; more > 0 && g.archive == nil {
		title += " and " + words.Count(more, "more asset")
	} else if more > 0 {
		title += fmt.Sprintf(" and %d more like it", more)
	}
	return title + " · " + size(totalSize(g.files))
}

// contents shows a group's tree and metadata, or how they differ from those of earlier, which may be nil.
func (m *markdown) contents(g *fileGroup, earlier *dist.Archive) {
	a := g.archive
	names, note := memberNames(a), ""
	switch {
	case a.Partial:
		note = "; the archive could not be read to its end"
	case len(g.files) > 1:
		note = ", shown for the first; the others have the same names, apart from the build tags of compiled files"
	}
	m.printf("\n**Contents:** %s", words.Count(len(names), "file"))
	if changed := differences(names, earlier); earlier != nil && !a.Partial && !earlier.Partial && len(changed) <= min(len(names)/2, maxPerFolder) {
		m.printf(", named as in %s", code(earlier.Name))
		if len(changed) > 0 {
			m.printf(", with these differences")
		}
		m.printf(".\n")
		m.block("diff", changed)
	} else {
		m.printf("%s.\n", note)
		m.block("text", treeLines(a))
	}
	switch {
	case a.Metadata == nil:
		m.printf("\n**Metadata:** none could be read.\n")
	case earlier != nil && slices.Equal(headers(a), headers(earlier)):
		m.printf("\n**Metadata:** as in %s.\n", code(earlier.Name))
	default:
		m.printf("\n**Metadata**, without the description:\n")
		m.block("text", metadataLines(a.Metadata))
	}
}

// differences lists, as a diff does, the names that only one side has.
func differences(names []string, earlier *dist.Archive) (lines []string) {
	if earlier == nil {
		return nil
	}
	only := func(sign string, these, sorted []string) {
		for _, name := range these {
			if _, both := slices.BinarySearch(sorted, name); !both && len(lines) <= maxPerFolder {
				lines = append(lines, sign+excerpt(name))
			}
		}
	}
	before := memberNames(earlier)
	only("- ", before, names)
	only("+ ", names, before)
	return lines
}

func headers(a *dist.Archive) []string {
	if a.Metadata == nil {
		return nil
	}
	return mapEach(a.Metadata.Fields, func(f dist.Field) string { return f.Name + ": " + f.Value + "\n" })
}

func metadataLines(metadata *dist.Metadata) (lines []string) {
	seen, left := map[string]int{}, 0
	for _, f := range metadata.Fields {
		name := strings.ToLower(f.Name)
		switch seen[name]++; {
		case name == "description":
		case seen[name] > maxPerField || len(lines) == maxMetadataLines:
			left++
		default:
			lines = append(lines, excerpt(f.Name+": "+f.Value))
		}
	}
	if left > 0 {
		lines = append(lines, "… and "+words.Count(left, "more field"))
	}
	return lines
}

// excerpt returns the start of a candidate's text. That is in no record, so nothing has masked it yet.
func excerpt(s string) string {
	const limit = 160
	s, _, more := strings.Cut(string(secrets.Mask([]byte(s))), "\n")
	if s = field(s); len(s) > limit {
		s, more = strings.ToValidUTF8(s[:limit], ""), true
	}
	if more {
		s += "…"
	}
	return s
}
