package scaffold

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks/dist"
)

const (
	configHead = `# The release gate. "skillgate explain" lists its rules.
version: 1

`
	requireHead = "# Each glob must match a file, so that a leg of the build cannot go missing.\n"
	configTail  = `
# To add a check of your own: skillgate new NAME
`
)

// localBuild reports whether a wheel is tagged for the machine that built it, as none on PyPI is.
func localBuild(name string) bool { return strings.Contains(name, "-linux_") }

func (p *Proposal) proposeConfig(built []string) {
	if i := slices.IndexFunc(built, localBuild); i >= 0 {
		p.notef("%s is a local build, which check will report (filename-platform). For a true picture, download a CI run's files and give init and check that folder.", built[i])
	}
	if p.InParts != "" {
		p.Config = configHead + "# There is no require.files, since one check may see only a part of a release.\n" + configTail
		return
	}
	var globs []string
	versions := map[string]string{}
	for _, name := range built {
		_, project, version := dist.ParseName(name)
		if other := versions[project]; other != "" && other != version {
			p.notef("The build holds %s %s and %s. Drop from require.files what only the older one has.", project, other, version)
		}
		versions[project] = version
		globs = append(globs, globFor(name, built))
	}
	if len(globs) == 0 {
		p.Config = configHead + requireHead + "# require:\n#   files: [\"*.tar.gz\", \"*.whl\"]\n" + configTail
		return
	}
	slices.Sort(globs)
	p.Require = "require:\n  files:\n"
	for _, glob := range slices.Compact(globs) {
		p.Require += "    - " + strconv.QuoteToASCII(glob) + "\n"
	}
	p.Config = configHead + requireHead + p.Require + configTail
}

// globFor matches a distribution and its counterparts in later releases, but no file
// that another leg of the build made.
func globFor(name string, built []string) string {
	kind, project, _ := dist.ParseName(name)
	if project == "" {
		return escapeGlob(name)
	}
	// The digit keeps demo from matching demo-extra-1.0.tar.gz.
	start := escapeGlob(project) + "-[0-9]*"
	if !doublestar.MatchUnvalidated(start, name) {
		start = escapeGlob(project) + "-*"
	}
	if kind == dist.Sdist {
		return start + ".tar.gz"
	}
	if localBuild(name) {
		return start + ".whl" // the workflow's wheels will have other tags
	}
	tags := tagsOf(name)
	start += "-" + escapeGlob(tags[0]) + "-" + escapeGlob(tags[1]) + "-"
	loose := start + platformGlob(tags[2]) + ".whl"
	for _, other := range built {
		if doublestar.MatchUnvalidated(loose, other) && tagsOf(other)[2] != tags[2] {
			return start + escapeGlob(tags[2]) + ".whl"
		}
	}
	return loose
}

// tagsOf returns a wheel's Python, ABI and platform tags.
func tagsOf(name string) []string {
	parts := strings.Split(strings.TrimSuffix(name, ".whl"), "-")
	return parts[len(parts)-3:]
}

// platformGlob leaves out the versions of the C library and of macOS, which
// move with the build's image.
func platformGlob(platform string) string {
	last := platform[strings.LastIndexByte(platform, '.')+1:]
	words := strings.Split(last, "_")[1:]
	for len(words) > 0 && strings.Trim(words[0], "0123456789") == "" {
		words = words[1:]
	}
	for _, family := range []string{"manylinux", "musllinux", "macosx"} {
		if strings.HasPrefix(platform, family) && len(words) > 0 {
			return family + "*_" + escapeGlob(strings.Join(words, "_"))
		}
	}
	return escapeGlob(platform)
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace
