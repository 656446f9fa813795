package checks

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pep508"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// A dependencyClaim is what one file says in one field: the lines that say each
// thing, by a key that does not depend on spelling.
type dependencyClaim struct {
	archive *dist.Archive
	says    map[string][]dist.Field
}

func checkDependenciesAgree(r *release) []Finding {
	var findings []Finding
	for _, p := range r.projects {
		for _, b := range p.builds {
			if len(b.archives) > 1 {
				findings = append(findings, dependencyDissent(r, b, "Requires-Python", pythonVersionsSaid)...)
				findings = append(findings, dependencyDissent(r, b, "Requires-Dist", dependenciesSaid)...)
			}
		}
	}
	return findings
}

// dependencyDissent holds each file against what most files say. The function
// said returns nil for a field that cannot be read.
func dependencyDissent(r *release, b build, field string, said func(*release, *dist.Archive) map[string][]dist.Field) []Finding {
	var groups [][]dependencyClaim
	place := map[string]int{}
	for _, a := range b.archives {
		claim := dependencyClaim{a, said(r, a)}
		if claim.says == nil || !bindsField(a, field) {
			continue
		}
		key := strings.Join(slices.Sorted(maps.Keys(claim.says)), "\n")
		if _, seen := place[key]; !seen {
			place[key], groups = len(groups), append(groups, nil)
		}
		groups[place[key]] = append(groups[place[key]], claim)
	}
	slices.SortStableFunc(groups, func(a, b []dependencyClaim) int { return cmp.Compare(len(b), len(a)) })
	var findings []Finding
	for _, group := range groups[min(1, len(groups)):] {
		for _, claim := range group {
			usual := groups[0][0]
			own, line := claim.beyond(usual)
			other, _ := usual.beyond(claim)
			findings = append(findings, found("%s differs: this file has %s where %s has %s", field, own, text.Word(usual.archive.Name), other).
				inFile(claim.archive.Name, 0).inMember(claim.archive.Metadata.Member, line))
		}
	}
	return findings
}

// bindsField reports whether installers may rely on what the file says in a field.
func bindsField(a *dist.Archive, field string) bool {
	dynamic := func(f dist.Field) bool { return strings.EqualFold(strings.TrimSpace(f.Value), field) }
	return fieldsReadable(a) && (a.Kind == dist.Wheel || metadataVersionFrom(a, "2.2") && !slices.ContainsFunc(statedFields(a, "Dynamic"), dynamic))
}

// beyond shows the values that other lacks, and gives the line of the first.
func (c dependencyClaim) beyond(other dependencyClaim) (shown string, line int) {
	var fields []dist.Field
	for key, lines := range c.says {
		if other.says[key] == nil {
			fields = append(fields, lines...)
		}
	}
	if len(fields) == 0 {
		return "nothing", 0
	}
	slices.SortFunc(fields, func(a, b dist.Field) int { return cmp.Compare(a.Line, b.Line) })
	return listOf(slices.Compact(fields), func(f dist.Field) string { return text.Quote(f.Value) }), fields[0].Line
}

func pythonVersionsSaid(_ *release, a *dist.Archive) map[string][]dist.Field {
	says := map[string][]dist.Field{}
	for _, f := range statedFields(a, "Requires-Python") {
		specifiers, err := pep508.ParseSpecifiers(f.Value)
		if err != nil {
			return nil
		}
		says[specifiers.Key()] = []dist.Field{f}
	}
	return says
}

// dependenciesSaid merges the lines on one package under one condition, so that
// it does not matter how a build backend splits them.
func dependenciesSaid(r *release, a *dist.Archive) map[string][]dist.Field {
	type demand struct {
		specifiers pep508.Specifiers
		extras     []string // and any URL
		fields     []dist.Field
	}
	demands := map[[sha256.Size]byte]demand{}
	for _, l := range dependencyLines(r, a) {
		if !l.required() {
			continue
		}
		if l.err != nil {
			return nil
		}
		var extras []string
		for _, extra := range l.Extras {
			extras = append(extras, pep440.NormalName(extra))
		}
		if l.URL != "" {
			extras, l.field.Value = append(extras, "@"+l.URL), l.Name+" @ ..." // it may hold a password
		}
		for _, condition := range l.Marker.Cases() {
			key := sha256.Sum256([]byte(pep440.NormalName(l.Name) + ";" + condition))
			d := demands[key]
			demands[key] = demand{append(d.specifiers, l.Specifiers...), append(d.extras, extras...), append(d.fields, l.field)}
		}
	}
	says := map[string][]dist.Field{}
	for key, d := range demands {
		slices.Sort(d.extras)
		sum := sha256.Sum256([]byte(d.specifiers.Key() + " " + strings.Join(slices.Compact(d.extras), " ")))
		says[string(key[:])+string(sum[:])] = d.fields
	}
	return says
}
