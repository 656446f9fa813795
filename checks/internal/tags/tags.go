// Package tags finds the version in a Git tag, and the package that it names.
package tags

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/pep440"
)

// maxLength is far above what a file system lets Git use for a tag.
const maxLength = 1024

// A Package is one that the tag may be about.
type Package struct{ Name, Version string }

// A Tag is what a tag says about a release.
type Tag struct {
	Version string // as written, without a leading v; empty if the tag has none
	Package string // the normal name of the package that it names, if any
	// UnknownPackage is the NAME of a tag NAME==VERSION, if it fits no package.
	UnknownPackage string
	// Numbers is set if there is no Version, but the tag plainly has a release's
	// numbers: 1.2.3 for v1.2.3-python or release1.2.3.
	Numbers string
}

// Parse reads a tag: anything, then a separator, then a version. The packages
// settle what the text alone cannot, such as whether 24 is a version.
func Parse(tag string, packages []Package) Tag {
	tag = strings.TrimPrefix(tag, "refs/tags/")
	if len(tag) > maxLength {
		return Tag{}
	}
	names := each.Map(packages, func(p Package) string { return pep440.NormalName(p.Name) })
	slices.Sort(names)
	names = slices.Compact(names)
	var found Tag
	for i := range len(tag) {
		if !canStart(tag, i) {
			continue
		}
		prefix, written := strings.TrimRight(tag[:i], separators+"."), tag[i:]
		version := withoutV(written)
		v, ok := pep440.Parse(version)
		if !ok || !isDigit(version[0]) {
			continue
		}
		if len(v.Release) == 1 && version == written && !isCount(version, prefix, packages) {
			continue
		}
		name := namedPackage(prefix, names, "/-_")
		if strings.HasSuffix(tag[:i], "==") { // which follows a whole name
			name = cmp.Or(namedPackage(prefix, names, "/"), shortFor(prefix, names))
		}
		if name != "" {
			return Tag{Version: version, Package: name}
		}
		// In v1.2.3-cuda-12.1, the last number is not the release's.
		if found.Version == "" && !dotted.MatchString(tag[strings.LastIndex(tag[:i], "/")+1:i]) {
			found.Version = version
			if strings.HasSuffix(tag[:i], "==") && !abbreviates(prefix, names) {
				found.UnknownPackage = prefix
			}
		}
	}
	if found.Version == "" {
		folder, last := path.Split(tag)
		// In v1.2.3/pkg the folder is the version, but in v1.2/nightly it is a series.
		found.Numbers = numbers(last, names)
		if ofFolder := numbers(path.Base(folder), names); found.Numbers == "" && strings.Count(ofFolder, ".") > 1 {
			found.Numbers = ofFolder
		}
	}
	return found
}

// numbers returns the first dotted number, if it comes first or the word before
// it announces a version.
func numbers(s string, names []string) string {
	at := dotted.FindStringIndex(s)
	if at == nil {
		return ""
	}
	before, number := strings.TrimRight(s[:at[0]], separators+"."), s[at[0]:at[1]]
	word := strings.ToLower(before[strings.LastIndexAny(before, separators)+1:])
	announced := slices.Contains([]string{"", "v", "r", "rel", "release", "ver", "version"}, word) || slices.Contains(names, pep440.NormalName(before))
	if !announced || !pep440.Valid(number) {
		return ""
	}
	return number
}

var dotted = regexp.MustCompile(`\d+\.\d(?:[\d.]*\d)?`)

const separators = "/-_@=:"

func canStart(tag string, i int) bool {
	return i == 0 || strings.Contains(separators, tag[i-1:i]) || tag[i-1] == '.' && tag[i] == 'v'
}

func withoutV(s string) string {
	if s[0] == 'v' || s[0] == 'V' {
		return strings.TrimPrefix(s[1:], ".")
	}
	return s
}

// isCount decides whether a number with no dot and no v is a version. It is
// more often a date or a build number, unless a package is numbered that way.
func isCount(version, prefix string, packages []Package) bool {
	lastWord := prefix[strings.LastIndexAny(prefix, separators)+1:]
	if strings.Contains(version, "-") || lastWord != "" && isDigit(lastWord[0]) {
		return false // part of a date such as 2025-10-31
	}
	return slices.ContainsFunc(packages, func(p Package) bool {
		v, ok := pep440.Parse(p.Version)
		return ok && len(v.Release) == 1 || pep440.Equal(p.Version, version)
	})
}

// namedPackage looks for a name in the text before the version: the longest end
// of it that follows one of the breaks, as in acme/core and release-acme-core.
func namedPackage(prefix string, names []string, breaks string) string {
	for rest := strings.TrimPrefix(prefix, "@"); ; {
		if name := pep440.NormalName(strings.ReplaceAll(rest, "/", "-")); slices.Contains(names, name) {
			return name
		}
		i := strings.IndexAny(rest, breaks)
		if i < 0 {
			return ""
		}
		rest = rest[i+1:]
	}
}

// shortFor returns the one name that ends in these words, as acme-core does in core.
func shortFor(prefix string, names []string) string {
	fitting := each.Filter(names, func(name string) bool { return strings.HasSuffix(name, "-"+pep440.NormalName(path.Base(prefix))) })
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}

// abbreviates reports whether prefix is short for a name, as sdk is for acme-sdk.
func abbreviates(prefix string, names []string) bool {
	withoutDashes := func(s string) string { return strings.ReplaceAll(pep440.NormalName(s), "-", "") }
	short := withoutDashes(prefix[strings.LastIndex(prefix, "/")+1:])
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(withoutDashes(name), short) })
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
