// Package platform knows wheels' platform tags: which ones PyPI and installers
// take, and what machine code each needs.
package platform

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/suggest"
)

// A Verdict says what becomes of a wheel with some tag.
type Verdict uint8

// The verdicts.
const (
	Mistaken Verdict = iota // no installer will choose it
	Refused                 // it installs, but PyPI does not take it
	Unknown                 // it may be newer than this package
	Accepted
)

// A family is the tags that are a name, some numbers and an architecture.
type family struct {
	name    string
	numbers int
	arches  string
}

const linuxArches = "x86_64 i686 aarch64 armv7l ppc64le s390x riscv64"

var families = [...]family{
	{"any", 0, ""},
	{"win32", 0, ""},
	{"win", 0, "amd64 arm64 ia64"},
	{"linux", 0, "armv6l armv7l"},
	{"manylinux", 2, linuxArches + " ppc64"},
	{"manylinux1", 0, "x86_64 i686"},
	{"manylinux2014", 0, "x86_64 i686 aarch64 armv7l ppc64 ppc64le s390x"},
	{"manylinux2010", 0, "x86_64 i686"},
	{"musllinux", 2, linuxArches},
	{"macosx", 2, "x86_64 arm64 universal2 universal intel i386 ppc ppc64 fat fat3 fat64"},
	{"ios", 2, "arm64_iphoneos arm64_iphonesimulator x86_64_iphoneos x86_64_iphonesimulator"},
	{"android", 1, "armeabi_v7a arm64_v8a x86 x86_64"},
	{"pyemscripten", 2, "wasm32"},
}

// familyAliases are other names that people give to a family.
var familyAliases = map[string]string{"windows": "win", "osx": "macosx", "darwin": "macosx", "mac": "macosx"}

// refusedFamilies have had wheels for years, and PyPI has never taken them.
const refusedFamilies = "emscripten pyodide freebsd openbsd netbsd dragonfly solaris aix cygwin mingw msys"

// newestMacOS is the last major version that PyPI is known to take.
const newestMacOS = 26

// A tag is a platform tag in its parts.
type tag struct {
	family  string
	numbers []string
	arch    string
}

func split(s string) tag {
	parts := strings.Split(s, "_")
	end := 1
	for end < len(parts) && parts[end] != "" && strings.Trim(parts[end], "0123456789") == "" {
		end++
	}
	return tag{parts[0], parts[1:end], strings.Join(parts[end:], "_")}
}

func (t tag) String() string {
	return strings.TrimSuffix(strings.Join(slices.Concat([]string{t.family}, t.numbers, []string{t.arch}), "_"), "_")
}

// Judge returns the verdict on a lower-case tag, and the accepted tag that was
// probably meant, if there is one.
func Judge(s string) (v Verdict, meant string) {
	t := split(s)
	if v, meant = judge(t); v == Accepted && t.String() != s {
		return Mistaken, t.String()
	}
	for meant != "" { // each round corrects one part
		next := split(meant)
		again, better := judge(next)
		if again == Accepted {
			return v, next.String()
		}
		meant = better
	}
	return v, meant
}

func judge(t tag) (Verdict, string) {
	if i := slices.IndexFunc(families[:], func(f family) bool { return f.name == t.family }); i >= 0 {
		return families[i].judge(t)
	}
	near, ok := suggest.Nearest(t.family, each.Map(families[:], func(f family) string { return f.name }))
	switch {
	case t.family == "win64":
		return Mistaken, "win_amd64"
	case slices.Contains(strings.Fields(refusedFamilies), t.family):
		return Refused, ""
	case t.family == "none", t.family == "noarch", t.family == "all":
		return Mistaken, "any"
	case ok || familyAliases[t.family] != "":
		t.family = cmp.Or(familyAliases[t.family], near)
		return Mistaken, t.String()
	}
	return Unknown, ""
}

func (f family) judge(t tag) (Verdict, string) {
	if len(t.numbers) != f.numbers || (f.arches == "") != (t.arch == "") {
		return Mistaken, ""
	}
	if f.arches != "" && !slices.Contains(strings.Fields(f.arches), t.arch) {
		return f.judgeArch(t)
	}
	if f.name != "macosx" {
		return Accepted, ""
	}
	switch major, _ := strconv.Atoi(t.numbers[0]); {
	case major == 10:
	case major < 10:
		return Mistaken, ""
	case t.numbers[1] != "0": // since macOS 11, installers ask for minor version 0 only
		t.numbers = []string{t.numbers[0], "0"}
		return Mistaken, t.String()
	case major > newestMacOS:
		return Unknown, ""
	case major > 15 && major < 26: // Apple skipped these
		return Refused, ""
	}
	return Accepted, ""
}

// judgeArch judges an architecture that the family is not known to have.
func (f family) judgeArch(t tag) (Verdict, string) {
	arches := strings.Fields(f.arches)
	if f.name == "linux" {
		return Refused, ""
	}
	for _, arch := range arches {
		if m := machineOf(arch); m != "" && m == machineOf(t.arch) && t.arch != "armv6l" && t.arch != "armv8l" {
			t.arch = arch
			return Mistaken, t.String()
		}
	}
	if f.name == "win" && machineOf(t.arch) == "i686" {
		return Mistaken, "win32"
	}
	// These exist, and only look like typos.
	exists := slices.Contains(strings.Fields("armv6l armv8l arm64e ppc64 wasm64"), t.arch)
	if near, ok := suggest.Nearest(t.arch, arches); ok && !exists {
		t.arch = near
		return Mistaken, t.String()
	}
	if f.name != "manylinux" && strings.HasPrefix(f.name, "manylinux") || t.arch == "ppc64" {
		return Refused, "" // the lists of the older manylinux tags are closed
	}
	return Unknown, ""
}

var modernNames = map[string]string{"manylinux1": "manylinux_2_5", "manylinux2010": "manylinux_2_12", "manylinux2014": "manylinux_2_17"}

// Modern returns a tag with any older manylinux name replaced by its equal.
func Modern(s string) string {
	if name, arch, _ := strings.Cut(s, "_"); modernNames[name] != "" {
		return modernNames[name] + "_" + arch
	}
	return s
}
