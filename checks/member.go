package checks

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/text"
)

func memberRules() []Rule {
	return []Rule{{
		ID: "member-path", Severity: Error,
		Summary: "Every path stays inside the folder that it is unpacked to",
		Doc:     "A member's name is absolute, or has `..`, a drive letter or a backslash. Installers refuse it, or write outside their target.",
		Fix:     "include only files below the project's folder, named with forward slashes",
		check:   eachArchive(checkMemberPaths),
	}, {
		ID: "member-collision", Severity: Error,
		Summary: "No two members are unpacked to one place",
		Doc: "Two names differ only in letter case or Unicode form, which macOS or Windows ignores; a name is both a file and a folder; " +
			"a file in `.data/purelib` or `.data/platlib` lands on another; or an sdist has one name twice. " +
			"An exact repeat in an sdist warns, as do two folders that would merge.",
		Fix:   "rename or leave out one of the two, clear build/, and build again",
		check: eachArchive(checkMemberCollisions),
	}, {
		ID: "member-type", Severity: Error,
		Summary: "Members are files, folders, or links that stay inside an sdist",
		Doc: "An sdist may not hold a device or a pipe, or a link that leads outside its top folder. A symbolic link to nothing warns. " +
			"A wheel may hold no link: installers write it as a small file that holds the target's name.",
		Fix:   "pack the file itself in place of the link, or leave it out",
		check: eachArchive(checkMemberTypes),
	}, {
		ID: "wheel-data", Severity: Error,
		Summary: "A wheel's .data folder holds only folders that installers know",
		Doc:     "Each file in a top-level `.data` folder must be below `purelib`, `platlib`, `scripts`, `headers` or `data`. Otherwise pip refuses the wheel.",
		Fix:     "move the file below one of those folders, or into the package",
		check:   eachWheel(checkWheelData),
	}, {
		ID: "wheel-tags", Severity: Error,
		Summary: "A wheel's WHEEL file agrees with its file name",
		Doc: "The `Tag` lines must give the same tags as the file name, and `Root-Is-Purelib` must be `true` or `false`. " +
			"A difference usually means that the wheel was renamed to a platform that it was not built for. " +
			"Compressed lines and the older names of manylinux tags count for what they mean. A `Build` that differs warns.",
		Fix:   "do not rename a wheel; change its tags with python -m wheel tags or auditwheel repair",
		check: eachWheel(checkWheelTags),
	}}
}

func checkMemberPaths(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	for _, m := range a.Members {
		if why := memberPathFault(a, m.Name); why != "" {
			findings = append(findings, found("the path %s; expected a relative path with forward slashes", why).inMember(m.Name, 0))
		}
	}
	return findings
}

func memberPathFault(a *dist.Archive, name string) string {
	// Installers take off an sdist's top folder, or a wheel's .data/SCHEME.
	inner := name
	if _, rest, ok := site.SplitData(name); ok && a.Kind == dist.Wheel {
		inner = rest
	} else if a.Kind == dist.Sdist {
		_, inner, _ = strings.Cut(name, "/")
	}
	switch {
	case name == "":
		return "is empty"
	case name[0] == '/':
		return "is absolute"
	case memberHasDrive(name), memberHasDrive(inner):
		return "has a drive letter"
	case strings.Contains(name, `\`):
		return "has a backslash, which only Windows takes for a folder's end"
	case strings.Contains(name, "..") && slices.Contains(strings.Split(name, "/"), ".."):
		return "climbs with .."
	}
	return ""
}

func memberHasDrive(name string) bool {
	return len(name) > 1 && name[1] == ':' && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z'
}

func checkWheelData(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	seen := map[string]bool{}
	for _, m := range a.Members {
		scheme, rest, ok := site.SplitData(m.Name)
		if !ok || m.Type == dist.Directory || seen[scheme] || memberPathFault(a, m.Name) != "" {
			continue
		}
		if rest == "" || !slices.Contains([]string{"purelib", "platlib", "scripts", "headers", "data"}, scheme) {
			seen[scheme] = true
			findings = append(findings, found("the .data folder holds %s; expected only the folders purelib, platlib, scripts, headers and data", text.Quote(scheme)).inMember(m.Name, 0))
		}
	}
	return findings
}

// A memberPlace is a member and where it is unpacked.
type memberPlace struct {
	*dist.Member
	path string
	// key is equal for paths that some file system takes for one. It has NUL
	// for each slash, so that what is below a name sorts right after it.
	key string
}

// memberFold returns a path as a file system that ignores case and Unicode form sees it.
func memberFold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFD.String(name))
}

func memberPlaces(a *dist.Archive) []memberPlace {
	places := make([]memberPlace, 0, len(a.Members))
	for i, m := range a.Members {
		// Installers make no folder for a wheel's folder entry.
		if memberPathFault(a, m.Name) != "" || a.Kind == dist.Wheel && m.Type == dist.Directory {
			continue
		}
		at := path.Clean(m.Name)
		if a.Kind == dist.Wheel {
			at, _ = site.InstallPath(at)
		}
		places = append(places, memberPlace{&a.Members[i], at, strings.ReplaceAll(memberFold(at), "/", "\x00")})
	}
	slices.SortStableFunc(places, func(p, q memberPlace) int { return strings.Compare(p.key, q.key) })
	return places
}

func checkMemberCollisions(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	places, merged := memberPlaces(a), map[string]bool{}
	for i := 1; i < len(places); i++ {
		p, q := places[i-1], places[i]
		var f Finding
		switch same := p.key == q.key; {
		case same && p.Name == q.Name && a.Kind == dist.Wheel:
			continue // the archive rules report it
		case same && (p.Type == dist.Directory) != (q.Type == dist.Directory),
			p.Type != dist.Directory && strings.HasPrefix(q.key, p.key+"\x00"):
			f = found("this and %s need one name to be both a folder and a file or link", text.Quote(p.Name))
		case same && p.Type != dist.Directory:
			f = memberConflict(p, q)
		default:
			one, other := memberMergingFolders(p.path, q.path)
			if one == "" || merged[memberFold(one)] {
				continue
			}
			merged[memberFold(one)] = true
			f = found("the folders %s and %s become one on macOS or Windows", text.Quote(one), text.Quote(other)).asWarning()
		}
		findings = append(findings, f.inMember(q.Name, 0))
	}
	return findings
}

func memberConflict(p, q memberPlace) Finding {
	alike := p.Type == q.Type && p.Link == q.Link && p.SHA256 == q.SHA256 || q.Type == dist.Hardlink && q.Link == p.Name
	switch {
	case p.Name == q.Name && alike:
		return found("the name is in the archive twice, with the same content").asWarning()
	case p.Name == q.Name:
		return found("the name is in the archive twice, with different content")
	case p.path == q.path:
		return found("this and %s are both unpacked to %s", text.Quote(p.Name), text.Quote(p.path))
	case norm.NFC.String(p.path) == norm.NFC.String(q.path):
		return found("the name differs from %s only in Unicode form, so one replaces the other on macOS", text.Quote(p.Name))
	}
	return found("the name differs from %s only in letter case, so one replaces the other on macOS and Windows", text.Quote(p.Name))
}

// memberMergingFolders returns the folders where two paths part, if they fold to one.
func memberMergingFolders(p, q string) (string, string) {
	for at := 0; at <= len(p) && at <= len(q); {
		one, _, _ := strings.Cut(p[at:], "/")
		other, _, _ := strings.Cut(q[at:], "/")
		if one != other {
			if memberFold(one) == memberFold(other) {
				return p[:at] + one, q[:at] + other
			}
			break
		}
		at += len(one) + 1
	}
	return "", ""
}

// memberLinkSteps bounds the folders and links passed in following one link.
const memberLinkSteps = 128

func checkMemberTypes(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	var tree *memberTree
	for _, m := range a.Members {
		var f Finding
		switch {
		case m.Type == dist.Regular, m.Type == dist.Directory, memberPathFault(a, m.Name) != "":
		case m.Type == dist.Special:
			// A sparse file is a fault of the archive.
			if !slices.ContainsFunc(a.Faults, func(f dist.Fault) bool { return f.Member == m.Name }) {
				f = found("the member is a device, a pipe or the like; expected a file or a folder").withHint("leave it out")
			}
		case a.Kind == dist.Wheel:
			f = found("the member is a symbolic link, which installers turn into a file that holds the target's name")
		default:
			if tree == nil {
				tree = newMemberTree(a)
			}
			f = tree.checkLink(m)
		}
		if f.Message != "" {
			findings = append(findings, f.inMember(m.Name, 0))
		}
	}
	return findings
}

// A memberTree is an sdist as it lies once unpacked. Its paths are folded,
// since a link must stay inside on every file system.
type memberTree struct {
	partial bool
	paths   []string // sorted
	files   map[string]bool
	links   map[string]string
}

func newMemberTree(a *dist.Archive) *memberTree {
	t := &memberTree{partial: a.Partial, files: map[string]bool{}, links: map[string]string{}}
	for _, m := range a.Members {
		at := memberFold(path.Clean(m.Name))
		t.paths = append(t.paths, at+"/")
		if m.Type == dist.Symlink {
			t.links[at] = memberFold(m.Link)
		}
		if m.Type == dist.Regular {
			t.files[at] = true
		}
	}
	slices.Sort(t.paths)
	return t
}

func (t *memberTree) checkLink(m dist.Member) Finding {
	if m.Type == dist.Hardlink {
		if t.partial || t.files[memberFold(path.Clean(m.Link))] {
			return Finding{}
		}
		return found("the hard link is to %s; expected a file of the sdist", text.Quote(m.Link))
	}
	target, why := t.follow(memberFold(path.Clean(m.Name)))
	if why != "" {
		return found("the link to %s %s", text.Quote(m.Link), why)
	}
	if i, _ := slices.BinarySearch(t.paths, target+"/"); !t.partial && (i == len(t.paths) || !strings.HasPrefix(t.paths[i], target+"/")) {
		return found("the link is to %s, which is not in the sdist", text.Quote(m.Link)).asWarning()
	}
	return Finding{}
}

// follow resolves a path a step at a time, as the system does: after a link,
// ".." is the parent of its target.
func (t *memberTree) follow(rest string) (target, why string) {
	const leaves = "leads outside the sdist's top folder"
	for steps := 0; rest != ""; steps++ {
		if steps == memberLinkSteps {
			return "", "goes round in a loop, or through too many folders"
		}
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if part == ".." && !strings.Contains(target, "/") {
			return "", leaves
		}
		next := path.Join(target, part)
		link, isLink := t.links[next]
		switch {
		case !isLink:
			target = next
		case strings.HasPrefix(link, "/"), memberHasDrive(link), strings.Contains(link, `\`):
			return "", leaves
		default:
			rest = link + "/" + rest
		}
	}
	return target, ""
}

// maxWheelTags bounds what compressed tags may expand to. Real wheels have tens.
const maxWheelTags = 10_000

func checkWheelTags(_ *release, a *dist.Archive) []Finding {
	m := rootFile(a, "WHEEL")
	name, err := parseFilename(a)
	if m == nil || err != nil || isBroken(a) || !utf8.Valid(m.Content) || len(checkWheelVersion(m)) > 0 {
		return nil
	}
	file := dist.ParseMetadata(m.Name, m.Content)
	tags := compareWheelTags(name.Tags, fieldsNamed(file, "Tag"))
	pure, build := strings.TrimSpace(file.Get("Root-Is-Purelib")), strings.TrimSpace(file.Get("Build"))
	return slices.Concat(
		findingIf(tags.Message != "", tags.inMember(m.Name, tags.Line)),
		findingIf(!strings.EqualFold(pure, "true") && !strings.EqualFold(pure, "false"),
			found("Root-Is-Purelib is %s; expected true or false", text.Quote(pure)).inMember(m.Name, 0).
				withHint("build again with a current build backend")),
		findingIf(build != name.Build,
			found("Build is %s, but the file name's build tag is %s", text.Quote(build), text.Quote(name.Build)).inMember(m.Name, 0).asWarning()),
	)
}

func compareWheelTags(named distname.Tags, lines []dist.Field) Finding {
	if len(lines) == 0 {
		return found("WHEEL has no Tag; expected those of the file name")
	}
	var listed []distname.Tags
	count := named.Count()
	for _, line := range lines {
		tags, err := distname.ParseTags(strings.TrimSpace(line.Value))
		if err != nil {
			return found("%v", err).inMember("", line.Line)
		}
		listed, count = append(listed, tags), count+tags.Count()
		if count > maxWheelTags || len(line.Value) > dist.MaxNameLength {
			return found("the tags are past the limit of %d in all, or of %d bytes in a line", maxWheelTags, dist.MaxNameLength)
		}
	}
	inName, inFile := wheelTagSet(named), wheelTagSet(listed...)
	onlyName, onlyFile := wheelTagsMissingFrom(inName, inFile), wheelTagsMissingFrom(inFile, inName)
	switch {
	case onlyName != "" && onlyFile != "":
		return found("the file name says %s, but WHEEL says %s", onlyName, onlyFile)
	case onlyName != "":
		return found("the file name has %s, which WHEEL lacks", onlyName)
	case onlyFile != "":
		return found("WHEEL has %s, which the file name lacks", onlyFile)
	}
	return Finding{}
}

// wheelTagSet maps each tag, under its platform's modern name, to how it was written.
func wheelTagSet(sets ...distname.Tags) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		for _, tag := range set.Expand() {
			at := strings.LastIndexByte(tag, '-') + 1
			all[tag[:at]+platform.Modern(tag[at:])] = tag
		}
	}
	return all
}

func wheelTagsMissingFrom(these, those map[string]string) string {
	these = maps.Clone(these)
	maps.DeleteFunc(these, func(key, _ string) bool { return those[key] != "" })
	return listOf(slices.Sorted(maps.Values(these)), text.Word)
}
