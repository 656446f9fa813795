package checks

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep508"
	"github.com/skillgate/skillgate/internal/text"
)

// describedBy returns the archive whose metadata speaks for a build: a wheel if there is one, or nil.
func describedBy(b build) (best *dist.Archive) {
	for _, a := range b.archives {
		if a.Metadata != nil && (best == nil || best.Kind != dist.Wheel && a.Kind == dist.Wheel) {
			best = a
		}
	}
	return best
}

// lowestPython returns the first Python 3 that a Requires-Python admits, or -1.
func lowestPython(requires string) int {
	specifiers, err := pep508.ParseSpecifiers(requires)
	for minor := 0; minor < 32 && err == nil; minor++ {
		if specifiers.AdmitsPython(minor) {
			return minor
		}
	}
	return -1
}

func checkBaselinePython(before, now build) []Finding {
	a, b := describedBy(before), describedBy(now)
	if a == nil || b == nil {
		return nil
	}
	old, requires := header(a, "Requires-Python"), header(b, "Requires-Python")
	if old == "" && a.Kind == dist.Sdist { // it may leave the field to the build
		return nil
	}
	had := "had none"
	if old != "" {
		had = "had " + text.Quote(old)
	}
	return findingIf(lowestPython(old) >= 0 && lowestPython(requires) > lowestPython(old),
		found("%s raises Requires-Python to %s; %s %s", showPackage(now.Package), text.Quote(requires), text.Word(before.Version), had))
}

// A licence is what a release says of its terms.
type licence struct {
	shown string
	// versions maps each family, such as gpl, to its version, or to "" if that is not said.
	versions map[string]string
	// ids are those of an SPDX expression, sorted, with its operators.
	ids []string
}

// licenceFamilies has the spellings of each family. The first that matches is taken.
var licenceFamilies = [][]string{
	{"lgpl", "lesser general public", "library general public"}, {"agpl", "affero general public"}, {"gpl", "general public"},
	{"apache", "asl"}, {"mit", "expat"}, {"bsd", "0bsd"}, {"mpl", "mozilla"}, {"isc", "iscl"}, {"psf", "psfl", "python"},
	{"epl", "eclipse"}, {"eupl"}, {"zpl", "zope"}, {"zlib"}, {"hpnd", "historical permission"}, {"artistic"}, {"bsl", "boost"},
	{"unlicense", "cc0", "public domain"}, {"busl", "business source"}, {"elastic"}, {"sspl", "server side public"},
	{"proprietary", "commercial"},
}

var (
	licenceSeparator = regexp.MustCompile(`(?i) (and|or) |[,;/|]`)
	licenceVersion   = regexp.MustCompile(`[0-9]`)
	licenceNoise     = regexp.MustCompile(`v[0-9]|[^a-z0-9]+`)
)

// add notes the families that a name, or a list of names, mentions.
func (l *licence) add(names string) (known bool) {
	last := ""
	for _, name := range licenceSeparator.Split(names, -1) {
		words := " " + licenceNoise.ReplaceAllString(strings.ToLower(name), " ") + " "
		if at := slices.IndexFunc(licenceFamilies, func(spellings []string) bool {
			return slices.ContainsFunc(spellings, func(s string) bool { return strings.Contains(words, " "+s+" ") })
		}); at >= 0 {
			last = licenceFamilies[at][0]
		}
		if last != "" {
			l.versions[last] = cmp.Or(l.versions[last], licenceVersion.FindString(name))
		}
	}
	return last != ""
}

// licenceOf prefers License-Expression to License, and that to the classifiers.
func licenceOf(a *dist.Archive) licence {
	l := licence{versions: map[string]string{}}
	if l.shown = header(a, "License-Expression"); l.shown != "" {
		for id := range strings.FieldsSeq(strings.NewReplacer("(", " ", ")", " ", "-only", "", "+", "-or-later").Replace(strings.ToLower(l.shown))) {
			exception := len(l.ids) > 0 && l.ids[len(l.ids)-1] == "with"
			if l.ids = append(l.ids, id); id != "and" && id != "or" && id != "with" && !exception && !l.add(id) {
				l.versions[id] = ""
			}
		}
		l.ids = slices.Compact(slices.Sorted(slices.Values(l.ids)))
		return l
	}
	// The field may hold a whole text, in which only a title would name the licence.
	if l.shown, _, _ = strings.Cut(header(a, "License"), "\n"); len(l.shown) <= 100 && !strings.HasPrefix(l.shown, "Copyright") && l.add(l.shown) {
		return l
	}
	var names []string
	for _, classifier := range a.Metadata.All("Classifier") {
		if name := classifier[strings.LastIndexByte(classifier, ':')+1:]; strings.HasPrefix(classifier, "License ::") && l.add(name) {
			names = append(names, strings.TrimSpace(name))
		}
	}
	l.shown = strings.Join(names, ", ")
	return l
}

// differs is false where the two may be spellings of the same terms.
func (l licence) differs(other licence) bool {
	if l.ids != nil && other.ids != nil {
		return !slices.Equal(l.ids, other.ids)
	}
	return len(l.versions) > 0 && len(other.versions) > 0 &&
		!maps.EqualFunc(l.versions, other.versions, func(a, b string) bool { return a == b || a == "" || b == "" })
}

func checkBaselineLicence(before, now build) []Finding {
	a, b := describedBy(before), describedBy(now)
	if a == nil || b == nil {
		return nil
	}
	old, current := licenceOf(a), licenceOf(b)
	return findingIf(current.differs(old),
		found("%s has the licence %s, where %s had %s", showPackage(now.Package), text.Quote(current.shown), text.Word(before.Version), text.Quote(old.shown)))
}
