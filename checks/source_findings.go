package checks

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/sametext"
	"github.com/skillgate/skillgate/internal/secrets"
	"github.com/skillgate/skillgate/internal/sourcetree"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
)

func (p *sourceProject) findings(a *dist.Archive, files []*sourceFile) []Finding {
	var all findingList
	var extra []*sourceFile
	for _, f := range files {
		switch f.verdict {
		case differs, differsNotCode:
			all.add(p.differenceFinding(f))
		case unknownStartup:
			all.add(found("runs whenever Python starts, but commit %.12s neither holds it nor names it in its build files", p.Commit).
				under("source-startup").inMember(f.Name, 0).withHint("find out what added it before you publish; " + generatedHint("it", f.name)))
		case notInSource:
			extra = append(extra, f)
		default:
		}
	}
	all.add(p.extraFindings(a, extra)...)
	return all.list()
}

const generatedLine = "if the build writes %s, add to skillgate.yml: source: {generated: [%s]}"

func generatedHint(what, name string) string {
	return fmt.Sprintf(generatedLine, what, generatedGlob(name))
}

func generatedGlob(name string) string {
	return strconv.Quote(strings.NewReplacer(`\`, `\\`, "[", `\[`, "{", `\{`, "?", `\?`).Replace(name))
}

// maxExplained bounds the git processes that explain a project's differences.
const maxExplained = 10

func (p *sourceProject) differenceFinding(f *sourceFile) Finding {
	change := cmp.Or(f.change, fmt.Sprintf("it has %d bytes, the commit's %d", f.Size, f.trackedSize))
	why, fix := "", "build from a clean checkout of the commit"
	if p.explained++; p.explained <= maxExplained && f.id != "" {
		working, ok := p.Working(f.tracked.Origin())
		if commit := p.CommitWith(f.tracked.Origin(), f.id); commit != "" {
			why, fix = fmt.Sprintf("; it is the file of another commit, %.12s", commit), "check out the claimed commit, remove build/ and dist/, and build again"
		} else if ok && (p.Format.ID(working) == f.id || p.Format.ID(sametext.LF(working)) == f.id) {
			why, fix = "; it is an uncommitted edit in the checkout", "commit or undo the edit, and build again"
		} else if ok && p.Format.ID(working) == f.tracked.ID {
			why, fix = "; the checkout has the commit's file, so the build changed it or used a stale copy", "remove build/ and dist/, and build again"
		}
	}
	finding := found("differs from %s in commit %.12s: %s%s", text.Word(f.path), p.Commit, change, why).
		under("source-differs").inMember(f.Name, f.line).withHint(fix + "; " + generatedHint("it", f.name))
	if f.verdict == differsNotCode || f.change == "" && !isCodeOrScript(f.path) {
		return finding.asWarning()
	}
	return finding
}

// firstDifference returns the first line that differs, and says how. Both
// texts are masked whole, since a secret that was cut is no longer recognised.
func firstDifference(name string, built, source []byte) (line int, change string) {
	if bytes.IndexByte(built, 0) >= 0 || bytes.IndexByte(source, 0) >= 0 {
		return 0, fmt.Sprintf("it has %d bytes, the commit's %d", len(built), len(source))
	}
	line = 1 + bytes.Count(built[:commonPrefix(built, source)], []byte("\n"))
	built, source = secrets.MaskFile(name, built), secrets.MaskFile(name, source)
	if bytes.Equal(built, source) {
		return line, fmt.Sprintf("line %d differs in a masked secret", line)
	}
	at := commonPrefix(built, source)
	start := bytes.LastIndexByte(built[:at], '\n') + 1
	cut := ""
	if at-start > 100 {
		for start, cut = at-40, "..."; start < at && !utf8.RuneStart(built[start]); {
			start++
		}
	}
	show := func(data []byte) string {
		if start == len(data) {
			return "the end of the file"
		}
		rest, _, _ := bytes.Cut(data[start:], []byte("\n"))
		return cut + text.Quote(string(rest))
	}
	if show(built) == show(source) {
		return line, fmt.Sprintf("only one of them has a line end after line %d", line)
	}
	return line, fmt.Sprintf("line %d is %s, where the commit has %s", line, show(built), show(source))
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// extraFindings groups files by the outermost folder that the commit lacks, or else by their own.
func (p *sourceProject) extraFindings(a *dist.Archive, files []*sourceFile) (all []Finding) {
	if len(files) == 0 {
		return nil
	}
	status := p.Status(each.Map(files, func(f *sourceFile) string { return f.path }))
	groups, isNew := map[string][]*sourceFile{}, map[string]bool{}
	for _, f := range files {
		folder := site.Parent(f.name)
		for name, at := folder, site.Parent(f.path); name != "" && at != "" && len(p.Below(at)) == 0; name, at = site.Parent(name), site.Parent(at) {
			folder = name
		}
		groups[folder] = append(groups[folder], f)
		isNew[folder] = folder != "" && len(p.Below(site.Parent(f.path))) == 0
	}
	for _, folder := range slices.Sorted(maps.Keys(groups)) {
		group := groups[folder]
		hint := generatedHint("it", group[0].name)
		if len(group) > 1 && isNew[folder] {
			hint = generatedHint("them", folder+"/**")
		} else if len(group) > 1 {
			// A glob for the folder would cover its tracked code too.
			lists := each.Map(group[:min(len(group), 20)], func(f *sourceFile) string { return generatedGlob(f.name) })
			hint = fmt.Sprintf(generatedLine, "them", strings.Join(lists, ", "))
		}
		names := listOf(group, func(f *sourceFile) string {
			if s := status[f.path]; s != "" {
				return fmt.Sprintf("%s (%s in the checkout)", text.Word(f.name), map[sourcetree.Status]string{sourcetree.Untracked: "untracked", sourcetree.Ignored: "untracked and ignored"}[s])
			}
			return text.Word(f.name)
		})
		all = append(all, found("the %s has %s that commit %.12s lacks: %s", a.Kind, words.Count(len(group), "file"), p.Commit, names).
			under("source-extra").inMember(group[0].Name, 0).withHint("commit what belongs to the release, and build from a clean checkout; "+hint))
	}
	return all
}

// missing reports the tracked files of the project's packages that no archive has,
// except those that baseline-files reports.
func (p *sourceProject) missing(shipped map[string]bool, losses map[*dist.Archive]fileLoss) []Finding {
	if slices.ContainsFunc(p.build.archives, func(a *dist.Archive) bool { return a.Partial || len(a.Faults) > 0 }) {
		return nil
	}
	reported := map[string]bool{}
	for _, a := range p.build.archives {
		for _, name := range losses[a].files {
			reported[name] = true
		}
	}
	isReported := func(name string) bool {
		for more := true; more && !reported[name]; {
			_, name, more = strings.Cut(name, "/")
		}
		return reported[name]
	}
	var lost []string
	for _, folder := range slices.Sorted(maps.Keys(p.packages)) {
		if folder == p.Root || p.packages[site.Parent(folder)] && site.Parent(folder) != p.Root || site.IsTestOrDoc(path.Base(folder)) {
			continue
		}
		for _, f := range p.Below(folder) {
			if !shipped[f.Path] && f.Unknown == "" && isRuntimeSource(f.Path[len(folder)+1:]) && !isReported(f.Path) {
				lost = append(lost, f.Path)
			}
		}
	}
	slices.Sort(lost)
	lost = slices.Compact(lost)
	return findingIf(len(lost) > 0, found("no file of %s has %s of its package in commit %.12s: %s",
		showPackage(p.build.Package), words.Count(len(lost), "tracked file"), p.Commit, listOf(lost, text.Word)).under("source-missing"))
}

// isRuntimeSource reports whether a tracked file, by its path in a package, is likely needed once it is installed.
func isRuntimeSource(name string) bool {
	ext, base := strings.ToLower(path.Ext(name)), path.Base(name)
	if ext == ".pyi" && site.IsVendored(name) { // only for checking the types of the project itself
		return false
	}
	return !site.IsTestOrDoc(name) && !strings.Contains("/"+name, "/.") && !slices.Contains(compiledSources, ext) && !slices.Contains(buildScripts, base) &&
		!slices.Contains([]string{".md", ".rst", ".po", ".pot", ".in", ".tp", ".scss", ".less", ".cmake", ".pyc"}, ext) &&
		!slices.Contains([]string{"README", "README.txt", "Cargo.toml", "Cargo.lock", "BUILD", "BUILD.bazel", "ruff.toml"}, base)
}
