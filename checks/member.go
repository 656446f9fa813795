package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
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
	if _, rest, ok := memberInData(name); ok && a.Kind == dist.Wheel {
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

// memberInData splits a name in a wheel's .data folder, whatever that is called, as pip does.
func memberInData(name string) (scheme, rest string, ok bool) {
	top, below, nested := strings.Cut(name, "/")
	if !nested || !strings.HasSuffix(top, ".data") {
		return "", "", false
	}
	scheme, rest, _ = strings.Cut(below, "/")
	return scheme, rest, true
}

// memberSitePath returns where in site-packages a wheel's member goes, if it goes there.
func memberSitePath(name string) (string, bool) {
	name = path.Clean(name)
	scheme, rest, ok := memberInData(name)
	if ok && rest != "" && (scheme == "purelib" || scheme == "platlib") {
		return rest, true
	}
	return name, !ok
}

func checkWheelData(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	seen := map[string]bool{}
	for _, m := range a.Members {
		scheme, rest, ok := memberInData(m.Name)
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
