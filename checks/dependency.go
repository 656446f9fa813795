package checks

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/pep508"
	"github.com/skillgate/skillgate/internal/text"
)

func dependencyRules() []Rule {
	return []Rule{{
		ID: "dependency-invalid", Severity: Error,
		Summary: "Dependencies, extras and Python versions can be read",
		Doc: "`Requires-Dist` must be a PEP 508 requirement, `Requires-Python` a list of version specifiers, and `Provides-Extra` a name. " +
			"PyPI also wants requirements in `Provides-Dist` and `Obsoletes-Dist`, which installers ignore.",
		Fix:   "correct it in the project's metadata, and build again",
		check: eachArchive(checkDependencyForms), needs: needs(dependencyLines),
	}, {
		ID: "dependency-url", Severity: Error,
		Summary: "No dependency is given by URL",
		Doc:     "PyPI refuses a direct reference such as `name @ git+https://...`, in an extra too.",
		Fix:     "depend on a published version, or set index: private if this is not for PyPI",
		check:   eachArchive(checkDependencyURLs), needs: needs(dependencyLines), skip: onPrivateIndex,
	}, {
		ID: "dependency-mismatch", Severity: Error,
		Summary: "A package's files agree on its dependencies and Python versions",
		Doc: "Lock tools read one file of a release and assume that the rest say the same, so all wheels need the same `Requires-Dist` and `Requires-Python`. " +
			"So does the sdist, if its Metadata-Version is 2.2 or later and it does not list the field as `Dynamic`. Order and spelling do not count.",
		Fix:   "build every file from one commit, and state what differs by platform with markers, such as ; sys_platform == \"linux\"",
		check: checkDependenciesAgree, needs: needs(dependencyLines),
	}, {
		ID: "dependency-sibling", Severity: Error,
		Summary: "Packages that are released together can be installed together",
		Doc: "Where a package depends on another in the same release, or on itself, the version being released must fit. A pre-release comes before its final version, " +
			"so 2.0rc1 does not fit `>=2.0`. Of requirements on one package for different Pythons or platforms, one that fits is enough. " +
			"A requirement that only an extra asks for warns.",
		Fix:   "update the requirement to take the version being released, and build again",
		check: checkSiblingPins, needs: needs(dependencyLines),
	}}
}

// A dependencyLine is a field that holds a requirement, or should.
type dependencyLine struct {
	field dist.Field
	pep508.Requirement
	err error
}

// dependencyLines is each archive's requirements, parsed.
var dependencyLines = derive(func(r *release) map[*dist.Archive][]dependencyLine {
	lines := map[*dist.Archive][]dependencyLine{}
	for _, a := range r.Archives {
		for _, f := range statedFields(a, "Requires-Dist", "Provides-Dist", "Obsoletes-Dist") {
			req, err := pep508.ParseRequirement(f.Value)
			lines[a] = append(lines[a], dependencyLine{f, req, err})
		}
	}
	return lines
})

func (l dependencyLine) required() bool { return l.field.Name == "Requires-Dist" }

func checkDependencyForms(r *release, a *dist.Archive) []Finding {
	var findings []Finding
	refuse := func(f dist.Field, err error) {
		findings = append(findings, found("%s is %s: %v", f.Name, text.Quote(f.Value), err).atField(a, f))
	}
	for _, l := range dependencyLines.get(r)[a] {
		if l.err != nil && (l.required() || !r.PrivateIndex) {
			refuse(l.field, l.err)
		}
	}
	for _, f := range fieldsNamed(a.Metadata, "Requires-Dist") {
		if strings.TrimSpace(f.Value) == "" && fieldsReadable(a) { // PyPI drops it, but installers do not
			findings = append(findings, found("Requires-Dist is empty; expected a requirement").atField(a, f))
		}
	}
	for _, f := range statedFields(a, "Requires-Python") {
		if _, err := pep508.ParseSpecifiers(f.Value); err != nil {
			refuse(f, err)
		}
	}
	for _, f := range statedFields(a, "Provides-Extra") {
		if !pep440.ValidName(f.Value) {
			findings = append(findings, fieldExpected(a, f, "letters and digits, with . _ - between them")...)
		}
	}
	return findings
}

func checkDependencyURLs(r *release, a *dist.Archive) []Finding {
	direct := each.Filter(dependencyLines.get(r)[a], func(l dependencyLine) bool { return l.URL != "" })
	return each.Map(direct, func(l dependencyLine) Finding { // the URL is not shown, since it may hold a password
		return found("%s gives %s by a direct URL, which PyPI refuses; expected a name and versions", l.field.Name, text.Word(l.Name)).
			atField(a, l.field)
	})
}

func checkSiblingPins(r *release) []Finding {
	released := map[string]Package{}
	for _, p := range r.projects {
		if len(p.builds) == 1 && pep440.Valid(p.builds[0].Version) { // other rules refuse the rest
			released[p.key] = p.builds[0].Package
		}
	}
	var findings []Finding
	reported := map[[3]string]bool{}
	for _, a := range r.Archives {
		for _, l := range unmetPins(dependencyLines.get(r)[a], released) {
			name := pep440.NormalName(l.Name)
			who, severity := "it", Error
			if extras := onlyForExtras(l.Marker); extras != nil {
				who, severity = "its extra "+listOf(slices.Compact(slices.Sorted(slices.Values(extras))), text.Quote), Warning
			}
			if key := [3]string{identity(a).key().Name, who, name + " " + l.Specifiers.Key()}; !reported[key] {
				reported[key] = true
				f := found("%s requires %s, but this release has %s", who, text.Quote(l.Name+l.Specifiers.String()), showPackage(released[name]))
				f.Severity = severity
				findings = append(findings, f.inFile(a.Name, 0).atField(a, l.field))
			}
		}
	}
	return findings
}

func unmetPins(lines []dependencyLine, released map[string]Package) []dependencyLine {
	var unmet []dependencyLine
	metSomewhere := map[string]bool{}
	for _, l := range lines {
		name := pep440.NormalName(l.Name)
		sibling, ok := released[name]
		if !ok || !l.required() {
			continue
		}
		if v, _ := pep440.Parse(sibling.Version); !l.Specifiers.Contains(v) {
			unmet = append(unmet, l)
		} else if dependsOnEnvironment(l.Marker) {
			metSomewhere[name] = true
		}
	}
	// An older sibling for an older Python is a choice, not a stale pin.
	return slices.DeleteFunc(unmet, func(l dependencyLine) bool {
		return dependsOnEnvironment(l.Marker) && metSomewhere[pep440.NormalName(l.Name)]
	})
}

// onlyForExtras returns the extras that ask for a requirement, or nil if it can apply without any.
func onlyForExtras(m *pep508.Marker) (extras []string) {
	if m == nil {
		return nil
	}
	if name := m.Left.Value + m.Right.Value; m.Op == "==" && m.Left.Variable+m.Right.Variable == "extra" && name != "" {
		return []string{pep440.NormalName(name)}
	}
	for _, term := range m.Terms {
		names := onlyForExtras(term)
		if names == nil && m.Op == "or" {
			return nil
		}
		extras = append(extras, names...)
	}
	return extras
}

func dependsOnEnvironment(m *pep508.Marker) bool {
	if m == nil || m.Terms != nil {
		return m != nil && slices.ContainsFunc(m.Terms, dependsOnEnvironment)
	}
	return !strings.HasPrefix(m.Left.Variable+m.Right.Variable, "extra")
}

// A dependencyClaim is what one file says in one field: the lines that say each
// thing, by a key that does not depend on spelling.
type dependencyClaim struct {
	archive *dist.Archive
	says    map[string][]dist.Field
}

func checkDependenciesAgree(r *release) []Finding {
	builds := each.Filter(buildsOf(r.projects), func(b build) bool { return len(b.archives) > 1 })
	return each.FlatMap(builds, func(b build) []Finding {
		pythons := dependencyMismatches(r, b, "Requires-Python", statedPythonVersions)
		return append(pythons, dependencyMismatches(r, b, "Requires-Dist", statedDependencies)...)
	})
}

// dependencyMismatches compares each file with what most files say. The function
// said returns nil for a field that cannot be read.
func dependencyMismatches(r *release, b build, field string, said func(*release, *dist.Archive) map[string][]dist.Field) []Finding {
	var groups [][]dependencyClaim
	place := map[string]int{}
	for _, a := range b.archives {
		claim := dependencyClaim{a, said(r, a)}
		if claim.says == nil || !isFieldReliable(a, field) {
			continue
		}
		key := strings.Join(slices.Sorted(maps.Keys(claim.says)), "\n")
		if _, seen := place[key]; !seen {
			place[key], groups = len(groups), append(groups, nil)
		}
		groups[place[key]] = append(groups[place[key]], claim)
	}
	slices.SortStableFunc(groups, func(a, b []dependencyClaim) int { return cmp.Compare(len(b), len(a)) })
	return each.Map(slices.Concat(groups[min(1, len(groups)):]...), func(claim dependencyClaim) Finding {
		usual := groups[0][0]
		own, line := claim.missingFrom(usual)
		other, _ := usual.missingFrom(claim)
		return found("%s differs: this file has %s where %s has %s", field, own, showArchive(usual.archive), other).
			inFile(claim.archive.Name, 0).inMember(claim.archive.Metadata.Member, line)
	})
}

// isFieldReliable reports whether installers may rely on what the file says in a field.
func isFieldReliable(a *dist.Archive, field string) bool {
	dynamic := func(f dist.Field) bool { return strings.EqualFold(strings.TrimSpace(f.Value), field) }
	return fieldsReadable(a) && (a.Kind == dist.Wheel || metadataVersionFrom(a, "2.2") && !slices.ContainsFunc(statedFields(a, "Dynamic"), dynamic))
}

// missingFrom shows the values that other lacks, and gives the line of the first.
func (c dependencyClaim) missingFrom(other dependencyClaim) (shown string, line int) {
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

func statedPythonVersions(_ *release, a *dist.Archive) map[string][]dist.Field {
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

// statedDependencies merges the lines on one package under one condition, so that
// it does not matter how a build backend splits them.
func statedDependencies(r *release, a *dist.Archive) map[string][]dist.Field {
	type demand struct {
		specifiers pep508.Specifiers
		extras     []string // and any URL
		fields     []dist.Field
	}
	demands := map[[sha256.Size]byte]demand{}
	for _, l := range each.Filter(dependencyLines.get(r)[a], dependencyLine.required) {
		if l.err != nil {
			return nil
		}
		extras := each.Map(l.Extras, pep440.NormalName)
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
